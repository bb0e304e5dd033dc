from collections import UserDict, namedtuple

import pytest

from synth.errors import InputError
from synth.families.cms.kernel import CmsKernel
from tests.reference import needs_reference, records

BASE = {"ProblemType": {"DataType": "B", "TransposeA": 1, "TransposeB": 0}, "MacroTile0": 256, "MacroTile1": 256}


class LiveHalf:
    def isHalf(self):
        return True

    def numBytes(self):
        return 2


def problem(**changes):
    return {"ProblemType": BASE["ProblemType"] | changes}


@pytest.mark.parametrize(
    ("tile", "dtype", "layout", "expected"),
    [
        ((256, 256, 64), "bf16", "TN", {"wave_group": (2, 2), "vector_width_a": 8, "lds_tr_inst": False}),
        ((240, 256, 64), "fp16", "nn", {"wave_group": (1, 4), "global_read_vector_width_a": 2, "lds_tr_inst": True}),
        ((256, 208, 64), "bf16", "NT", {"wave_group": (4, 1), "transpose_lds": 0, "vector_width_a": 1}),
        ((256, 256, 128), "fp8", "TN", {"force_unroll_sub_iter": True, "prefetch_local_read": 0}),
        ((256, 256, 128), "int8", "TN", {"matrix_instruction": (16, 16, 64), "force_unroll_sub_iter": False}),
        ((192, 256, 32), "tf32", "NN", {"vector_width_a": 1, "use_plr_pack": True, "use_mfma_f32x_emulation": True}),
        ((192, 64, 64), "tf32", "NN", {"vector_width_a": 2, "use_mfma_f32x_emulation": False}),
        ((64, 64, 32), "bf16", "TT", {"matrix_instruction": (32, 32, 16), "k_steps": 2}),
    ],
)
def test_defaults_and_round_trip(tile, dtype, layout, expected):
    kernel = CmsKernel.from_tile(tile, dtype, layout)
    assert {name: getattr(kernel, name) for name in expected} == expected
    assert (kernel.macro_tile_0, kernel.macro_tile_1, kernel.depth_u) == tile
    assert kernel.layout == layout.upper()
    assert len({kernel, CmsKernel.from_tensile(kernel.record())}) == 1


def test_a_live_kernel_equals_its_tile():
    live = UserDict(
        ISA=namedtuple("Isa", "major minor patch")(9, 5, 0),
        ProblemType=UserDict(DataType=LiveHalf(), DataTypeA=LiveHalf(), TransposeA=False, TransposeB="false"),
        MatrixInstruction=[16, 16, 32, 1, 1, 7, 8, 2, 2],
        DepthU=64,
        DirectToLds=True,
        LDSTrInst=True,
        VectorWidthA=-1,
        LocalReadVectorWidth=8,
        StaggerU=object(),
    )
    kernel = CmsKernel.from_tensile(live)
    assert kernel == CmsKernel.from_tile((224, 256, 64), "fp16", "NN")
    assert (kernel.name, kernel.arch) == ("224x256x64_16bit_NN", "gfx950")


def test_lds_layouts_are_carried_only_when_set():
    assert "LdsLayoutA" not in CmsKernel.from_tensile(BASE).record()
    assert CmsKernel.from_tensile(BASE | {"LdsLayoutA": "row*64+col"}).record()["LdsLayoutA"] == "row*64+col"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"PrefetchGlobalRead": 1}, "PrefetchGlobalRead is 1"),
        ({"DirectToLds": False}, "DirectToLds is 0"),
        ({"DepthU": 128}, "DepthU 128 makes 4 K steps"),
        ({"DepthU": 48}, "DepthU 48 is no whole number"),
        ({"DepthU": 32, "MatrixInstruction": [16, 16, 32, 1], "ForceUnrollSubIter": 0}, "needs ForceUnrollSubIter"),
        ({"ForceUnrollSubIter": 1}, "needs DepthU 32"),
        ({"ISA": [9, 4, 2]}, "ISA is gfx942"),
        ({"LocalSplitU": 2}, "LocalSplitU is 2"),
        ({"MIWaveGroup": [4, 2]}, "four waves"),
        ({"WaveSeparateGlobalReadB": 1}, "WaveSeparateGlobalReadB"),
        ({"MacroTile0": 250}, "nearest valid tile is 256x256x64"),
        ({"MIWaveTileA": 7, "MIWaveTileB": 8}, "nearest valid tile is 224x256x64"),
        ({"MacroTile0": 8192, "MacroTile1": 8192}, "limit of 20,000"),
        ({"MacroTile0": 0}, "at least 1"),
        ({"MacroTile0": None}, "MacroTile0 is missing"),
        ({"DepthU": "deep"}, "DepthU must be a whole number"),
        ({"DepthU": float("nan")}, "DepthU must be a whole number"),
        ({"MatrixInstruction": [16, 16, 16, 1]}, "use .16, 16, 32, 1."),
        ({"GlobalReadVectorWidthA": 4}, "use 8 or 2"),
        ({"LocalReadVectorWidth": 4}, "use 8"),
        ({"PrefetchLocalRead": 2}, "PrefetchLocalRead 2"),
        ({"TransposeLDS": 0}, "TransposeLDS 0"),
        (problem(Sparse=1), "Sparse"),
        (problem(DataTypeB="F8"), "mixed input types"),
        (problem(DataType="s"), "F32XdlMathOp"),
        (problem(DataType="D"), "DataType D has no custom schedules"),
        (problem(TLUA=True), "TLUA contradicts"),
        (problem(TransposeA=0) | {"LDSTrInst": 0, "VectorWidthA": 3}, "VectorWidthA 3"),
        (problem(DataType="tf32", TransposeA=0) | {"DepthU": 64, "UseMFMAF32XEmulation": 1}, "register swaps"),
    ],
)
def test_what_cannot_be_modelled_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        CmsKernel.from_tensile(BASE | changes)


@pytest.mark.parametrize("options", [{"layout": "XY"}, {"lds_buffers": 4}, {"dtype": "fp4"}, {"wave_group": (1, 1)}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        CmsKernel.from_tile((256, 256, 64), **options)


@needs_reference
def test_every_shipped_kernel_keeps_its_parameters():
    for record in records("cms/expert/*.json"):
        kernel = CmsKernel.from_tensile(record["kernel"])
        assert record["kernel"].items() <= kernel.record().items()
        assert record["name"].startswith(kernel.name)
