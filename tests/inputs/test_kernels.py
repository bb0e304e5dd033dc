import json
import re
import shlex

import pytest

from synth.errors import InputError
from synth.families.cms.benchmark_yaml import benchmark_yaml
from synth.families.cms.catalogue import known_kernels
from synth.families.cms.kernel import CmsKernel
from synth.families.subtile.tiles import kernel_from_tile
from synth.inputs.kernels import each_kernel, read_kernel
from synth.inputs.options import KernelOptions, parse_partition, parse_tile
from tests.inputs.samples import EXAMPLES, read_kernels

BENCHMARK = (EXAMPLES / "benchmark.yaml").read_text()
NAME = (
    "Cijk_Alik_Bljk_BBS_BH_Bias_UserArgs_MT256x240x64_MI16x16x1_SN_LDSB0_DTLA1_DTLB1_GRVWA8_GRVWB2_GSU0_GSUAMB_"
    "ISA950_LDSTI0_LRVW8_MIWT4_15_NEPBSn1_PGR2_PLR1_SPO0_TLDS1_VWA4_VWB1_WS64_WG64_4_1"
)


def kernel(spec, **options):
    return read_kernel(spec, KernelOptions(**options)).kernel


@pytest.mark.parametrize("text", ["256x256x64", "256X256x64", "MT256x256x64", " 256 x 256 x 64 "])
@pytest.mark.parametrize("dtype", [None, "BF16", "b"])
def test_a_bare_tile_is_subtile(text, dtype):
    assert kernel(text, dtype=dtype, wave_group="[2, 2]") == kernel_from_tile(256, 256, 64)


def test_a_layout_or_a_type_can_mean_cms():
    assert kernel("256x256x64", layout="nn", dtype="half") == CmsKernel.from_tile((256, 256, 64), "fp16", "NN")
    found = read_kernel("128x128x32", KernelOptions(dtype="xf32"))
    assert found.kernel.is_tf32 and "TN is assumed" in found.assumptions[0]


def test_tiles_and_partitions():
    assert parse_tile("256x128") == (256, 128)
    assert {parse_partition(text) for text in ("8x3,5", "8 X 3+5", "(8, [3, 5])")} == {(8, (3, 5))}
    assert read_kernel("256x256x64", KernelOptions(partition="0x2")).partition_given
    assert not read_kernel("320x320x64").partition_given


@pytest.mark.parametrize(
    ("spec", "options", "cause"),
    [
        ("256x256", {}, "synth search"),
        ("256x256x64", {"family": "cms", "pgr": 1}, "--pgr 1"),
        ("256x256x64", {"layout": "NN", "partition": "4x4"}, "--partition"),
        ("256x256x64", {"family": "subtile", "layout": "NN"}, "--layout NN"),
        ("256x256x64", {"dtype": "bf61"}, "did you mean bf16"),
        (NAME, {"layout": "NN"}, "contradicts"),
        (NAME, {"wave_group": "2x2"}, "contradicts"),
        (NAME.replace("PGR2", "PGR1"), {}, "PrefetchGlobalRead"),
        (NAME.replace("DTLA1", "DTLA0"), {}, "DirectToLdsA"),
        (NAME.replace("ISA950", "ISA942"), {}, "gfx942"),
        (NAME.replace("WG64_4_1", "WG64_2_2"), {}, "LocalSplitU"),
        (NAME.replace("MI16x16x1", "TT8_8"), {}, "MatrixInstruction"),
        (NAME.replace("_Bias", "_SPA"), {}, "Sparse"),
        (NAME.replace("BBS_BH", "DB"), {}, "DataType"),
        (NAME.replace("BBS", "F8H_HHS"), {}, "mixed input types"),
        (NAME.replace("BBS_BH", "S_B"), {}, "TF32"),
        ({"tile": "256x256x64", "dtpye": "b"}, {}, "did you mean dtype"),
        ("absent.json", {}, "cannot read absent.json"),
        (BENCHMARK, {}, "4 kernels.*synth sweep"),
        ("[" * 5000, {}, "nested"),
        ("[" * 200 + "]" * 200, {}, "nested"),
        (BENCHMARK.replace("[64]", str(list(range(3000)))), {}, "10,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_refusal_names_its_cause(spec, options, cause):
    with pytest.raises(InputError, match=cause):
        kernel(spec, **options)


def test_a_name_may_be_cut_anywhere_after_its_tile():
    whole = read_kernel(NAME)
    assert (whole.kernel.wave_group, whole.kernel.global_read_vector_width_b, whole.assumptions) == ((4, 1), 2, ())
    for length in range(NAME.index("x64"), len(NAME)):
        for ending in ("", "..."):
            assert kernel(NAME[:length] + ending) == whole.kernel
    assert "GlobalReadVectorWidthB 2" in read_kernel(NAME[:60]).assumptions[-1]


def test_options_override_a_config_or_must_agree():
    record = kernel_from_tile(256, 256, 64).record()
    changed = kernel_from_tile(256, 256, 64, pgr=1, partition=(4, 4), lds_buffers=3)
    assert kernel(record, pgr="1", partition=(4, 4), lds_buffers=3) == changed
    assert kernel(record["config"], dtype="f16").kernel.dtype == "fp16"
    assert kernel(record | {"LdsLayoutB": "row*64+col"}).kernel.LdsLayoutB == "row*64+col"
    with pytest.raises(InputError, match="--dtype fp8 contradicts"):
        kernel(record, dtype="fp8")


def test_the_examples():
    assert read_kernel(EXAMPLES / "pinned.toml").pins == {"LRA0": (0, 10), "GRA[3]": (30, 30)}
    assert len(read_kernels(str(EXAMPLES / "tiles.txt"))) == 4
    forks = [(found.kernel.macro_tile_0, found.kernel.lds_buffers) for found in read_kernels(BENCHMARK)]
    assert forks == [(128, 2), (128, 3), (256, 2), (256, 3)]


def test_one_kernel_of_a_file_is_picked_as_the_refusal_says():
    for file in (EXAMPLES / name for name in ("benchmark.yaml", "profile.csv", "tiles.txt")):
        with pytest.raises(InputError) as refusal:
            read_kernel(file)
        (selection,) = shlex.split(re.search("pick one as (.*), or solve", str(refusal.value))[1])
        assert read_kernel(selection.replace("FILE", str(file), 1)) == next(each_kernel(file))
    with pytest.raises(InputError, match="line 4: DirectToLdsA is 0"):
        read_kernel(f"{EXAMPLES / 'profile.csv'}::line 4")
    with pytest.raises(InputError, match="no kernel by the name"):
        read_kernel(f"{EXAMPLES / 'profile.csv'}::line 3")


def test_a_file_copied_from_a_page_reads_the_same():
    copied = f"```yaml\n{BENCHMARK}```".replace(": ", ":\N{NO-BREAK SPACE}").replace("\n", "\r\n")
    assert read_kernels(copied) == read_kernels(BENCHMARK)


def test_groups_fork_together_and_a_bad_fork_stops_no_other():
    groups = "- Groups: [[{DirectToLds: 0}, {DirectToLds: 1, SwapGlobalReadOrder: 1}]]"
    found = list(each_kernel(BENCHMARK.replace("- DtlPlusLdsBuf: [0, 1]", groups)))
    assert all(re.search("problem 1.*DirectToLds is 0", str(error)) for error in found[::2])
    assert [entry.kernel.swap_global_read_order for entry in found[1::2]] == [True, True]


def test_what_we_write_is_read_back():
    for name, known in list(known_kernels().items())[::5]:
        result = json.dumps({"format_version": 1, "schedule": {"kernel": known.record()}})
        assert kernel(name) == kernel(known) == kernel(known.record()) == kernel(result) == known
        assert kernel(benchmark_yaml(known)).name == known.name
