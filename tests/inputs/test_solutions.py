"""Names, benchmark files, logic files and logs give the kernel that Tensile would build, with all its parameters."""

import json
import random
import re
import shlex
from functools import cache

import pytest
import yaml

import synth
from synth.errors import InputError
from synth.families import kernel_from_record, kernel_record
from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.tensile.parameters import table, typed
from synth.inputs.kernels import each_kernel, read_kernel
from synth.inputs.options import KernelOptions
from tests.inputs.samples import EXAMPLES, read_kernels

NAME = (
    "Cijk_Ailk_Bljk_BBS_BH_Bias_HA_S_SAV_UserArgs_MT128x64x64_MI16x16x1_SN_LDSB0_AFEM2_AFEM8_DTLA1_DTLB1_GRPM0p50_"
    "GRVWA8_GRVWB8_GSUAMBSK_ISA950_K1_LDSTI0_LBSPPB1024_LPB32_MIWT4_2_NTn1_PGR2_PLR1_SK3_TIN0_TLDS1_ULSGRO0_USL1_"
    "VWA4_VWB2_WS64_WG32_8_1"
)
TN = {"OperationType": "GEMM", "DataType": "b", "TransposeA": 1, "TransposeB": 0}
FORKS = {"MatrixInstruction": [16, 16, 32, 1, 1, 4, 2, 2, 2], "DepthU": 64, "PrefetchGlobalRead": 2, "DirectToLds": 1}
SOLUTION = FORKS | {"MatrixInstruction": [16, 16, 32, 1], "MIWaveTile": [4, 2], "MIWaveGroup": [2, 2], "StreamK": 3}


def kernel(spec, **options):
    return read_kernel(spec, KernelOptions(**options)).kernel


@cache
def solved(arguments):
    tile, *flags = shlex.split(arguments)
    options = {flag[2:]: value for flag, value in zip(flags[::2], flags[1::2], strict=True)}
    return synth.solve(tile, time_limit=0.01, **options)


def benchmark(problem=(), **forks):
    group = {"ForkParameters": [{key: [value]} for key, value in (FORKS | forks).items() if value is not None]}
    group["BenchmarkFinalParameters"] = [{"ProblemSizes": [{"Exact": [512, 256, 1, 64]}, {"Range": [[8], 0, 0]}]}]
    return yaml.safe_dump({"BenchmarkProblems": [[TN | dict(problem), group]]})


def logic(*solutions, arch="gfx950", **problem):
    header = [{"MinimumRequiredVersion": "5.0.0"}, arch, arch, ["Device 0"], TN | {"DataType": 7} | problem]
    return yaml.safe_dump([*header, list(solutions), [2, 3, 0, 1], [[[64, 32, 1, 128], [0, 0.0]]], None])


@pytest.mark.parametrize(
    ("spec", "transposing", "width"),
    [
        (benchmark({"TransposeA": 0}), False, 4),
        (benchmark({"TransposeA": 0}, LDSTrInst=True, VectorWidthA=4), True, 1),
        (logic(SOLUTION, TransposeA=False), False, 4),
        (NAME.replace("_LDSTI0", ""), False, 4),
        (NAME.replace("_LDSTI0", "").replace("VWA4", "VWA1"), False, 1),
        (NAME.replace("LDSTI0", "LDSTI1"), False, 4),
        (NAME.replace("LDSTI0", "LDSTI1").replace("VWA4", "VWA1"), True, 1),
    ],
    ids=range(7),
)
def test_reads_transpose_only_where_tensile_would_make_them(spec, transposing, width):
    found = kernel(spec)
    assert (found.lds_tr_inst, found.vector_width_a) == (transposing, width)
    assert ("PackA0" in streams.stream_lengths(found)) != transposing


def test_a_bare_tile_keeps_its_defaults_and_names_those_that_matter():
    found = read_kernel("128x64x64", KernelOptions(layout="NN"))
    assert found.kernel.lds_tr_inst and not found.kernel.origin
    assert re.search("LDSTrInst True.*default differs for.*LDSTrInst", found.assumptions[0])
    assert "LDSTrInst" not in read_kernel("128x64x64", KernelOptions(layout="TN")).assumptions[0]


def test_what_tensile_derives_overrides_the_file():
    assert kernel(benchmark(ExpandPointerSwap=True)) == kernel(benchmark())
    tf32 = {"DataType": "s", "F32XdlMathOp": "x", "TransposeA": 0}
    square = [16, 16, 32, 1, 1, 4, 4, 2, 2]
    assert kernel(benchmark(tf32, MatrixInstruction=square, DepthU=32, VectorWidthA=4)).vector_width_a == 2
    assert kernel(benchmark(MatrixInstruction=square, DepthU=32)).prefetch_local_read == 1
    assert "TailloopInNll must be switched off" in read_kernel(NAME.replace("TIN0", "TIN1")).assumptions[0]


@pytest.mark.parametrize(
    ("dtype", "depth", "tiles", "lengths"),
    [("b", 32, (3, 2), (1, 2, 1, 1)), ("f8", 128, (3, 5), (3, 3, 5, 5)), ("i8", 64, (2, 7), (1, 1, 3, 4))],
)
def test_one_k_step_without_sub_iterations_cuts_the_reads_in_two(dtype, depth, tiles, lengths):
    instruction = [16, 16, depth, 1, 1, *tiles, 2, 2]
    found = kernel(benchmark({"DataType": dtype}, MatrixInstruction=instruction, DepthU=depth))
    assert (found.force_unroll_sub_iter, found.prefetch_local_read) == (False, 0)
    assert tuple(streams.stream_lengths(found)[key] for key in ("LRA1", "LRA0", "LRB1", "LRB0")) == lengths
    schedule = synth.solve(found, time_limit=0.01).schedule
    assert synth.check(schedule).valid and not schedule.mfma_reorder
    # A has one set of registers, and the last row of MFMAs still uses its first tile.
    early = schedule.record()
    early["optSchedule"]["LRA1"] = [[found.num_mfma - tiles[0] - 1] * lengths[0]]
    assert "register-overwrite" in {violation.kind for violation in synth.check(early).violations}


def test_a_short_shadow_limit_shortens_the_increments():
    assert streams.stream_lengths(kernel(NAME.replace("USL1", "USL0_USLMX1")))["GRIncA"] == 6


REFUSED = [
    (NAME.replace("ULSGRO0", "ULSGRO1"), "UnrollLoopSwapGlobalReadOrder", "must be 0 .or the function is never called"),
    (NAME.replace("DTLA1", "DTLA0"), "DirectToLds", "DirectToLdsA is 0"),
    (NAME.replace("ISA950", "ISA942"), "ISA", "gfx942"),
    (NAME.replace("ISA950", "ISA90a"), "ISA", "gfx90a"),
    (NAME.replace("_ISA950", "") + "_gfx942", "ISA", "gfx942"),
    ("Custom_" + NAME, "CustomKernelName", "no CMS or Subtile schedule changes"),
    (NAME.replace("x64_MI", "x128_MI"), "K steps", "4 K steps"),
    (NAME.replace("x64_MI", "x32_MI"), "K steps", "one K step"),
    (NAME.replace("BBS", "F8BS").replace("x64_MI", "x256_MI").replace("A8_GRVWB8", "A16"), "8-bit packs", "layout TN"),
    (NAME.replace("_Bias", "_STA"), "SwizzleTensor", "SwizzleTensorA"),
    (logic(SOLUTION, arch="gfx942"), "ISA", "gfx942"),
    (logic(SOLUTION | {"CustomKernelName": "mine", "MacroTile0": 128, "MacroTile1": 64}), "CustomKernelName", "hand"),
    (logic({"MatrixInstruction": FORKS["MatrixInstruction"]}), "PrefetchGlobalRead", "PrefetchGlobalRead is 1"),
    ("GlobalParameters: {ISA: [[9, 4, 2]]}\n" + benchmark(), "ISA", "gfx942"),
    (benchmark(WorkGroup=[16, 16, 2]), "LocalSplitU", "LocalSplitU is 2"),
    (benchmark({"TransposeB": 1}, UseSubtileImpl=True), "layout", "only for fp4"),
]


@pytest.mark.parametrize(("spec", "cause", "words"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_has_a_cause_and_names_a_command_that_works(spec, cause, words):
    (error,) = each_kernel(spec)
    assert error.cause.replace("ForceUnrollSubIter", "K steps") == cause
    assert re.search(words, str(error))
    assert ("kernel.s" in str(error)) == ("gfx90a" not in words)
    if command := re.search(r"`synth solve ([0-9].*)`", str(error)):
        assert ("for gfx950" in str(error).rpartition("`")[2]) == (cause == "ISA")
        assert solved(command[1]).schedule
    assert command or cause == "ISA"


def test_the_tile_that_a_refusal_offers_fits_the_machine():
    deep = benchmark(MatrixInstruction=[16, 16, 32, 1, 1, 8, 8, 2, 2], DepthU=128, UseSubtileImpl=True, LocalSplitU=2)
    assert "`synth solve 256x256x64 --family subtile" in str(next(each_kernel(deep)))
    huge = benchmark(MatrixInstruction=[16, 16, 32, 1, 1, 16, 16, 2, 2], DirectToLds=0)
    assert "its tile" not in str(next(each_kernel(huge)))


@pytest.mark.parametrize("layout", ["NN", "NT", "TT"])
def test_transposed_bytes_have_packs_and_are_not_solved(layout):
    stored = CmsKernel.from_tile((128, 128, 128), "int8", layout)
    lengths = streams.stream_lengths(CmsKernel.from_tensile(stored.record()))
    # Four tiles of four registers, each packed by three instructions.
    assert (lengths.get("PackA0"), lengths.get("PackB1")) == tuple(
        48 if tlu else None for tlu in (stored.tlu_a, stored.tlu_b)
    )
    for spec, options in ((stored, {}), ("128x128x128", {"dtype": "int8", "layout": layout})):
        with pytest.raises(InputError, match="8-bit data"):
            kernel(spec, **options)


def test_int8_gets_no_float_instruction():
    with pytest.raises(InputError, match="no int8 MFMA has a K of 128"):
        kernel("128x128x256", dtype="int8")


@pytest.mark.parametrize(
    ("spec", "meant"),
    [
        (benchmark(LDSTrinst=True), "LDSTrInst"),
        (benchmark({"TransposeB": None, "Transposeb": 0}).replace("    TransposeB: null\n", ""), "TransposeB"),
        (benchmark(UseSubtileImpl=True, PrefetchGlobalRead=None, PrefetchGlobalReads=0), "PrefetchGlobalRead"),
        ({"kernel": FORKS | {"ProblemType": TN, "SwapGlobalReadOder": 1}}, "SwapGlobalReadOrder"),
        (
            {
                "config": {"numMFMATilesM": 2, "numMFMATilesN": 2, "numSubIterK": 2, "PGR": 1}
                | {key: {"mn": 1, "k": 2} for key in ("grA", "grB")}
            },
            "pgr",
        ),
    ],
    ids=range(5),
)
def test_a_misspelt_key_never_leaves_its_default_in_force(spec, meant):
    with pytest.raises(InputError, match=f"did you mean {meant}"):
        kernel(spec)


def test_a_name_keeps_every_field():
    origin = kernel(NAME).origin
    expected = {"AssertFree0ElementMultiple": 2, "AssertFree1ElementMultiple": 8, "GlobalReadPerMfma": 0.5}
    expected |= {"GlobalSplitUAlgorithm": "MultipleBufferSingleKernel", "NonTemporal": -1, "LdsPadB": 32, "StreamK": 3}
    assert (expected | FORKS).items() <= origin.parameters.items()
    assert origin.parameters["Use64bShadowLimit"] is True
    problem = {"UseBias": 1, "ActivationType": "hipblaslt_all", "UseScaleAlphaVec": 1, "DestDataType": "B"}
    assert problem.items() <= origin.problem.items()
    assert "ZZ7" in read_kernel(NAME.replace("_WS64", "_YY0_ZZ7_WS64")).assumptions[0]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("BBS_BH_BiasSB_HAS_SAV", {"BiasDataTypeList": ["S", "B"], "ActivationComputeDataType": "S"}),
        ("HSS_BH_Bias_S_FDN_AuxH_A_S", {"BiasDataTypeList": ["S"], "UseBias": 2, "UseE": True, "DataTypeE": "H"}),
        ("BBS_H_Bias_D_GradB", {"UseBeta": False, "BiasSrc": "D", "Gradient": True}),
        ("S_MX_B_SABV", {"DataType": "S", "F32XdlMathOp": "X", "UseBeta": True, "UseScaleAB": "Vector"}),
    ],
)
def test_the_words_of_a_problem_type(words, expected):
    found = read_kernel(f"Cijk_Alik_Bljk_{words}_MT64x64x64_")
    assert expected.items() <= found.kernel.origin.problem.items()
    assert not any("not known" in note for note in found.assumptions)


def test_random_parameters_come_back_from_their_name():
    generator = random.Random(1)
    free = [key for key, kind in table().solution.items() if kind == "integer" and re.match("Non|St|Lds|Temp", key)]
    for _ in range(20):
        chosen = {key: generator.choice([-1, 0, 1, 128]) for key in sorted(generator.sample(free, 8))}
        fields = ("".join(filter(str.isupper, key)) + str(value).replace("-", "n") for key, value in chosen.items())
        origin = kernel(f"Cijk_Alik_Bljk_BBS_BH_MT64x64x64_{'_'.join(fields)}_").origin
        assert chosen.items() <= origin.parameters.items()


@pytest.mark.parametrize("subtile", [False, True])
def test_the_origin_is_stored_and_has_no_part_in_equality(subtile):
    plain = kernel("128x64x64", family="subtile" if subtile else "cms")
    text = benchmark({"UseBias": 1, "Novel": 2}, StreamK=3, SourceSwap=1, Newer="x", UseSubtileImpl=subtile)
    found = kernel(text)
    assert (found, hash(found)) == (plain, hash(plain))
    assert "origin" not in json.dumps(kernel_record(plain))
    record = json.loads(json.dumps(kernel_record(found)))
    for again in (kernel_from_record(record), kernel(record, lds_buffers=3, lds_layout="pad:8"), kernel(found)):
        assert {"StreamK": 3, "SourceSwap": True, "Newer": "x"}.items() <= again.origin.parameters.items()
        assert (again.origin.problem["Novel"], again.origin.problem["TransposeA"]) == (2, True)
        assert again.origin.sizes == ((512, 256, 1, 64),)


def test_values_get_the_types_that_tensile_demands():
    given = {"SourceSwap": 0, "DirectToLds": True, "GlobalReadPerMfma": 1, "LocalWritePerMfma": -1, "DataType": 15}
    assert [repr(typed(*item)) for item in given.items()] == ["False", "1", "1.0", "-1", "'F8'"]
    assert (typed("StreamK", "3"), typed("WorkGroup", ["32", "8", 1])) == (3, [32, 8, 1])


def test_a_fork_that_leaves_the_loop_alone_keeps_its_first_value():
    found = read_kernel(benchmark(StreamK=3).replace("      - 3\n", "      - 3\n      - 0\n"))
    assert found.kernel.origin.parameters["StreamK"] == 3
    assert "first value: StreamK" in found.assumptions[0]


@pytest.mark.parametrize(
    ("spec", "tile", "options"),
    [
        (benchmark(UseSubtileImpl=True), "128x64x64", {}),
        (benchmark(UseSubtileImpl=True, PrefetchGlobalRead=None, DepthU=-1), "128x64x64", {"pgr": 1}),
        (logic(SOLUTION | {"UseSubtileImpl": True, "MIWaveGroup": [1, 1]}), "64x32x64", {"wave_group": "1x1"}),
        ("F4BS_MXAE8B32_MXBE8B32_BH_MT128x128x256_MI16x16x1_MIWT4_4_PGR2_USI1", "128x128x256", {"dtype": "fp4"}),
        ("F8BS_MXAE8B32_MXBE8B32_BH_MT128x128x256_MI16x16x1_MIWT4_4_PGR2_USI1", "128x128x256", {"dtype": "mxfp8"}),
        ("F8B8BS_BH_MT128x64x128_MI16x16x1_MIWT2_4_PGR2_USI1", "128x64x128", {"dtype": "fp8", "wave_group": "4x1"}),
        ("F4BS_MXA32_MXB32_BH_MT64x64x256_MI16x16x1_MIWT2_2_MXSFHPS_PGR2_USI1", "64x64x256", {"dtype": "f4_r"}),
        ("B8F8BS_BH_MT128x128x128_MI16x16x1_SN_", "128x128x128", {"dtype": "bf8_fp8"}),
    ],
    ids=range(8),
)
def test_subtile_and_mixed_floats(spec, tile, options):
    assert kernel(spec if "\n" in spec else f"Cijk_Alik_Bljk_{spec}") == kernel(tile, **options)


@pytest.mark.parametrize("layout", ["TN", "NN", "NT", "TT"])
def test_fp4_is_subtile_in_every_layout_and_on_one_to_four_waves(layout):
    problem = {"DataType": "F4", "MXBlockA": 32, "MXBlockB": 32}
    problem |= {"TransposeA": layout[0] == "T", "TransposeB": layout[1] == "T"}
    for m, n, *waves in ((2, 2, 1, 1), (2, 6, 2, 1), (6, 2, 1, 2), (4, 4, 2, 2)):
        forks = {"MatrixInstruction": [16, 16, 128, 1, 1, m, n, *waves], "DepthU": 256, "UseSubtileImpl": True}
        tile = f"{16 * m * waves[0]}x{16 * n * waves[1]}x256"
        assert kernel(benchmark(problem, **forks)) == kernel(tile, dtype="fp4", layout=layout, wave_group=waves)


def test_options_of_two_families_are_refused_together():
    with pytest.raises(InputError, match=r"--pgr 1 does not apply to a CMS kernel: drop one"):
        kernel("128x128x64", layout="NT", pgr=1)


def test_a_logic_file_may_be_large_or_a_map_with_defaults():
    padding = "".join(f"# {'x' * 200}\n" for _ in range(11_000))
    found = kernel(padding + logic(SOLUTION, SOLUTION | {"StreamK": 0}, Index0=0))
    assert (found, found.origin.sizes) == (kernel("128x64x64", family="cms"), ((64, 32, 1, 128),))
    assert "Index0" not in found.origin.problem
    problem = TN | {"DataType": 17, "DataTypeA": 15, "DataTypeB": 16}
    solution = {"MatrixInstruction": [16, 16, 128, 1, 1, 4, 4, 2, 2], "DepthU": 128}
    document = {"ArchitectureName": "gfx950", "ProblemType": problem, "DefaultSolution": FORKS, "Solutions": [solution]}
    assert kernel(yaml.safe_dump(document)).data_type == "F8B8"


RUN = "[0]:transA,transB,batch_count,m,n,k,us\n  N,N,2,96,64,128,{}\n"
RUN += f"  --Solution name: {NAME}_WGM8\n  --kernel name: {NAME}\n"
CLIENT = f"""loading config file /x/Cijk_Alik_Bljk_BBS_BH_00/ClientParameters.ini
run,problem-progress,solution-progress,operation,problem-sizes,solution,validation,time-us,gflops
0,0/1,0/0,Contraction_l_Alik_Bljk_Cijk_Dijk,"(96,64,2,128)",{NAME},PASSED,1500,1
0,1/1,0/0,Contraction_l_Alik_Bljk_Cijk_Dijk,"(96,64,2,128)",{NAME},NO_CHECK,-nan,1
# ExactWinners of Cijk_Alik_Bljk_BBS_BH_00
"""
TUNED = f"[0]:transA,transB,us,kernel_name\n  N,N,1500,{NAME}\n"
EVENTS = [{"cat": "cpu_op", "name": NAME, "dur": 9}, 7, *[{"cat": "kernel", "name": NAME, "dur": 750}] * 2]
TABLES = [
    "hipBLASLt version: 1\n" + RUN.format(1000) + RUN.format(500) + "Winner:\n" + RUN.format(500),
    RUN.format("1.5e+03"),
    RUN.format("\x1b[1m1500\x1b[0m"),
    f'"Name","Calls","TotalDurationNs"\n"f(int, int)",1,9\n"{NAME}.kd",3,1500000\n"Cijk_BS_PostGSU4",1,9\n',
    f"Kernels\nName;Calls;TotalDurationNs\n{NAME};3;1500000,0\n;;\n",
    f'Kind,Kernel_Name,Start_Timestamp,End_Timestamp\nK,"{NAME}",5,1000005\nK,"{NAME}",0,500000\n',
    f"| NAME | CALLS | DURATION (nsec) |\n|---|---|---|\n| {NAME} | 3 | 1,500,000 |\n",
    f"   Name    Self CPU    Self CUDA %    Self CUDA\n-----\n{NAME[:-30]}...     2us    9.00%    1.500ms\n",
    CLIENT,
    TUNED,
    TUNED + f"  --Solution index: 1\n  --Solution name: {NAME}_WGM8\n  --kernel name: {NAME}\n",
    "Winner:\n" + RUN.format(1000) + "Winner:\n" + RUN.format(500),
    "".join(map(RUN.format, ("-nan", 1500, "inf", -1))),
    f"Name,TotalDurationNs\n{NAME},N/A\n{NAME},1500000\n{NAME},-\n",
    f"| # | kernel | calls | total |\n|---|---|---|---|\n| 1 | `{NAME}` | 3 | 1.50 ms |\n",
    f"Name,TotalCalls,TotalDuration,Ave,Percentage\n{NAME},3,1500,500,100\n",
    f"name | cpu_time_us | cuda_time_us\n====\nModel | 1.00 | 9000.00\n|-- {NAME} | 0.00 | 1500.00\n",
    f"Kind,Name,Time,Total,Total (us)\nkernel,softmax,10:00:00,1,9\nkernel,{NAME},10:00:01,3,1500\n",
    "Dispatch_Id,Kernel_Name,Counter_Name,Start_Timestamp,End_Timestamp\n"
    + "".join(f"{dispatch},{NAME},{counter},0,750000\n" for dispatch in (1, 2) for counter in "AB"),
    json.dumps({"traceEvents": EVENTS}),
]


@pytest.mark.parametrize("text", TABLES, ids=range(len(TABLES)))
def test_a_log_or_table_gives_its_kernels_and_their_time(text):
    found = read_kernel(text)
    assert (found.kernel, found.microseconds) == (kernel(NAME), pytest.approx(1500))


@pytest.mark.parametrize("tag", ["[2026-01-01T10:00:00Z] ", "2026-01-01T10:00:00.1234567Z ", "[10:00:00][rank0]: "])
@pytest.mark.parametrize("text", [TABLES[0], TABLES[7], CLIENT], ids=["bench", "torch", "client"])
def test_tags_before_each_line_change_nothing(tag, text):
    assert read_kernel("".join(tag + line for line in text.splitlines(keepends=True))) == read_kernel(text)


def test_a_time_without_a_unit_is_not_guessed():
    assert read_kernel(f"Name,Calls,TotalDuration\n{NAME},3,1500\n").microseconds is None


@pytest.mark.parametrize("events", [EVENTS[:2], None])
def test_a_trace_without_kernels_names_the_next_step(events):
    with pytest.raises(InputError, match="record the GPU's activity"):
        kernel({"traceEvents": events})


def test_a_log_gives_its_sizes_and_its_gpu():
    assert kernel(TABLES[0]).origin.sizes == kernel(CLIENT).origin.sizes == ((96, 64, 2, 128),)
    with pytest.raises(InputError, match="ISA is gfx942"):
        kernel("Device ID 0 : A GPU gfx942:xnack-\n" + TABLES[0].replace("_ISA950", ""))
    with pytest.raises(InputError, match="--print_kernel_info"):
        kernel(RUN.format(1).split("  --")[0])
    with pytest.raises(InputError, match=r"line 3: cannot read '1\.0\.0' as a time"):
        kernel(RUN.format("1.0.0"))


def test_the_librarys_own_logs_give_their_kernels_or_say_how_to_get_them(tmp_path):
    profile = tmp_path / "profile.yaml"
    profile.write_text(f"- {{ function: matmul, M: 64, N: 64, K: 8, kernel_name: {NAME}, call_count: 2 }}\n")
    assert kernel(profile) == kernel(NAME)
    for text in ("hipblaslt-bench --api_method c -m 64 -n 64 -k 8\n", "- { function: matmul, M: 64, N: 64, K: 8 }\n"):
        with pytest.raises(InputError, match="--print_kernel_info"):
            kernel(text)


def test_a_list_of_names_still_reports_a_line_that_is_no_kernel():
    with pytest.raises(InputError, match="line 2"):
        read_kernels(f"{NAME}\n128xx64\n")
    assert len(list(each_kernel(EXAMPLES / "profile.csv"))) == 3
