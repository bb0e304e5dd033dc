import pytest
import yaml

import synth
from synth.families.cms.benchmark_yaml import benchmark_yaml
from synth.families.cms.catalogue import known_kernels
from synth.families.cms.kernel import CmsKernel
from synth.inputs.kernels import read_kernel
from tests.stand_in.Tensile.BenchmarkProblems import kernels

PROBLEM = {
    **{"OperationType": "GEMM", "DataType": "B", "DestDataType": "S", "TransposeA": True, "TransposeB": False},
    **{"UseBias": 1, "BiasDataTypeList": ["B", "S"], "Activation": True, "ActivationType": "hipblaslt_all"},
}
PARAMETERS = {
    **{"MatrixInstruction": [16, 16, 32, 1, 1, 2, 2, 2, 2], "DepthU": 64, "PrefetchGlobalRead": 2, "DirectToLds": 1},
    **{"StreamK": 4, "LdsPadA": 8, "LdsPadB": -1, "WorkGroupMapping": 16, "SourceSwap": True, "VectorWidthA": -1},
}
SIZE = [4096, 512, 3, 7168]


def users_file(**more):
    group = {
        "ForkParameters": [{key: [value]} for key, value in (PARAMETERS | more).items()],
        "BenchmarkFinalParameters": [{"ProblemSizes": [{"Exact": SIZE}]}, {"BiasTypeArgs": ["b"]}],
    }
    return yaml.safe_dump({"BenchmarkProblems": [[PROBLEM, group]]})


def built(text):
    return list(kernels(yaml.safe_load(text)))


def differences(control, candidate):
    return {key: value for key, value in candidate.items() if control[key] != value}


def test_the_benchmark_pins_the_kernel_and_forks_on_the_schedule():
    for kernel in list(known_kernels().values())[::3]:
        control, candidate = built(benchmark_yaml(kernel))
        assert differences(control, candidate) == {"UseCustomMainLoopSchedule": 1}
        set_by_the_function = ("use_mfma_f32x_emulation", "swap_global_read_order", "use_plr_pack")
        pinned = CmsKernel.from_tensile(candidate)
        assert pinned.replace(**{name: getattr(kernel, name) for name in set_by_the_function}) == kernel


def test_the_stand_in_refuses_a_number_for_a_boolean():
    with pytest.raises(TypeError, match="ExpandPointerSwap"):
        built(users_file(ExpandPointerSwap=0))


def test_the_benchmark_validates_short_loops_and_a_tail():
    control, _ = built(benchmark_yaml(known_kernels()["256x256x64_16bit_TN"]))
    assert [k for *_, k in control["Sizes"][:5]] == [64, 128, 192, 256, 288]


@pytest.mark.parametrize("more", [{"UseSubtileImpl": True}, {"SwapGlobalReadOrder": 1}])
def test_the_control_is_the_users_kernel_also_after_storing_the_result(more):
    stored = synth.solve(users_file(**more), time_limit=0.02).record()
    control, *others = built(synth.Result.from_record(stored).text("tensile-yaml"))
    assert (PARAMETERS | more).items() <= control.items()
    assert PROBLEM.items() <= control["ProblemType"].items()
    assert SIZE in control["Sizes"]
    expected = [] if "UseSubtileImpl" in more else [{"UseCustomMainLoopSchedule": 1}]
    assert [differences(control, other) for other in others] == expected


def test_what_only_the_schedule_needs_stays_out_of_the_control():
    kernel = read_kernel(users_file(DtlPlusLdsBuf=0, TailloopInNll=True)).kernel
    control, candidate = built(benchmark_yaml(kernel.replace(dtl_plus_lds_buf=True, swap_global_read_order=True)))
    changes = {"DtlPlusLdsBuf": 1, "TailloopInNll": False, "UseCustomMainLoopSchedule": 1}
    assert differences(control, candidate) == changes
    assert "SwapGlobalReadOrder" not in control


@pytest.mark.parametrize("options", [{}, {"dtype": "fp4"}, {"dtype": "mxfp8"}])
def test_a_subtile_benchmark_is_read_back_as_its_kernel(options):
    result = synth.baseline("64x128x256", family="subtile", **options)
    text = result.text("tensile-yaml")
    assert len(built(text)) == 1
    assert read_kernel(text).kernel == result.kernel


def test_what_no_patch_can_build_has_no_benchmark():
    with pytest.raises(synth.InputError, match="TensileLite cannot build"):
        synth.baseline("64x64x64", arch="gfx1250").text("tensile-yaml")


@pytest.mark.parametrize(
    ("arguments", "is_subtile"),
    [("64x64x64", False), ("64x64x64 --family subtile", True), ("64x64x64 --pgr 1", True), ("{file}", True)],
)
def test_a_bare_tiles_benchmark_is_for_cms_unless_something_says_otherwise(run, tmp_path, arguments, is_subtile):
    (tmp_path / "kernel.yaml").write_text(users_file(UseSubtileImpl=True))
    given = arguments.format(file=tmp_path / "kernel.yaml").split()
    ran = run("solve", *given, "--format", "tensile-yaml", "--time-limit", 0.02)
    assert built(ran.out)[0].get("UseSubtileImpl", False) == is_subtile
