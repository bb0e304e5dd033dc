"""The registry, the emitter, and two schedules: one written out, and its mirror image."""

from dataclasses import astuple, dataclass, replace
from itertools import product
from types import SimpleNamespace

from Tensile.Common import IsaVersion
from Tensile.rocisa import SBarrier, SNop, SWaitCnt  # noqa: F401

REGISTRY = []
# The layouts that each function was seen to take when it was registered.
LAYOUTS = {}
TILE_KEYS = (
    *("MacroTile0", "MacroTile1", "DepthU", "PrefetchGlobalRead", "PrefetchLocalRead", "DirectToLds"),
    *("DtlPlusLdsBuf", "WaveSeparateGlobalReadA", "WaveSeparateGlobalReadB"),
)
WIDTH_KEYS = ("GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "LocalReadVectorWidthA", "LocalReadVectorWidthB")
STUB_TYPE = SimpleNamespace(isHalf=bool, isBFloat16=bool, isInt8=bool, is8bitFloat=bool, numBytes=lambda: 2)
STUB_FLAGS = (
    *("UnrollLoopSwapGlobalReadOrder", "ForceUnrollSubIter", "SwapGlobalReadOrder", "UsePLRPack"),
    *("UseF32XEmulation", "UseDirect32XEmulation", "MfmaInitCVgprs"),
)


class ScheduleInfo:
    def __init__(
        self,
        numCodePaths,
        numMfma,
        optSchedule,
        syncCode,
        nglshift,
        nllshift,
        nllZeroDscnt=False,
        mfmaReorder=(),
        snopCode=(),
    ):
        self.numCodePaths, self.numMfma, self.optSchedule, self.syncCode = numCodePaths, numMfma, optSchedule, syncCode
        self.nglshift, self.nllshift, self.nllZeroDscnt = nglshift, nllshift, nllZeroDscnt
        self.mfmaReorder, self.snopCode = mfmaReorder, snopCode


def switch_A_B_schedule(optSchedule):
    return {key.replace("A", "_").replace("B", "A").replace("_", "B"): lists for key, lists in optSchedule.items()}


def customMainLoopSchedule(kernel, streams, path, useGR=1, usePLR=1, useGRInc=1, useLoop=1):
    """One expansion of the loop's macro: each instruction, with the key and the index that it came from."""
    _, info = hasCustomSchedule(kernel)
    assert info.numMfma == len(streams["MFMA"])
    streams = streams | {"SYNC": info.syncCode, "SNOP": info.snopCode}
    last = 3 if kernel["ForceUnrollSubIter"] else 1
    switches = dict.fromkeys(("GRA", "GRB", "LWSA", "LWSB"), useGR) | dict.fromkeys(("GRIncA", "GRIncB"), useGRInc)
    switches |= dict.fromkeys((f"LRA{last}", f"LRB{last}", "LRSA", "LRSB"), usePLR) | {"LCC": useLoop}
    listed = {key: lists for key, lists in info.optSchedule.items() if switches.get(key, 1)}
    assert all(len(lists[0]) == len(streams[key]) for key, lists in listed.items())
    macro = []

    def emit(key, slots, slot):
        for index, instruction in enumerate(streams[key]):
            if slots[index] != slot:
                continue
            if isinstance(instruction, SWaitCnt) and not useGR:
                if instruction.vlcnt != -1:
                    shift = info.nglshift if usePLR else info.nllshift
                    instruction = replace(instruction, vlcnt=max(0, instruction.vlcnt - shift))
                if instruction.dscnt != -1 and info.nllZeroDscnt and not usePLR:
                    instruction = replace(instruction, dscnt=0)
            macro.append((key, index, instruction))

    for slot in range(-1, info.numMfma):
        if slot >= 0:
            macro.append(("MFMA", slot, streams["MFMA"][info.mfmaReorder[slot] if info.mfmaReorder else slot]))
        for key, lists in listed.items():
            emit(key, lists[0] if len(lists) == 1 else lists[path], slot)
    return macro


def hasCustomSchedule(kernel):
    problem = kernel["ProblemType"]
    if not (kernel["UseCustomMainLoopSchedule"] and kernel["EnableMatrixInstruction"]):
        return False, None
    if kernel["ISA"] != IsaVersion(9, 5, 0) or problem["DataTypeA"].numBytes() != problem["DataTypeB"].numBytes():
        return False, None
    for registration, function in REGISTRY:
        if registration.matches(kernel):
            # The search ends here, also if the function declines.
            return function(kernel, kernel["LDSTrInst"], kernel["TransposeLDS"])
    return False, None


def layout_of(kernel):
    return "".join("T" if kernel["ProblemType"][key] else "N" for key in ("TransposeA", "TransposeB"))


def isTN(kernel):
    return layout_of(kernel) == "TN"


def isNN(kernel):
    return layout_of(kernel) == "NN"


def isNT(kernel):
    return layout_of(kernel) == "NT"


def isTT(kernel):
    return layout_of(kernel) == "TT"


def is16bit(kernel):
    return kernel["ProblemType"]["DataType"].isHalf() or kernel["ProblemType"]["DataType"].isBFloat16()


def is8bit(kernel):
    return kernel["ProblemType"]["DataType"].isInt8() or kernel["ProblemType"]["DataType"].is8bitFloat()


def isTF32(kernel):
    return kernel["UseF32XEmulation"]


@dataclass(frozen=True)
class TileConfig:
    macro_tile_size_0: int
    macro_tile_size_1: int
    depth_u: int
    prefetch_global_read: int
    prefetch_local_read: int
    direct_to_lds: int
    dtl_plus_lds_buf: bool
    wave_separate_global_read_a: int
    wave_separate_global_read_b: int


@dataclass
class RegisterSchedule:
    tile_config: TileConfig
    dtype_predicate: object
    vector_widths: list
    matrix_inst: list
    mfma_wave_group: list

    def matches(self, kernel):
        return (
            not kernel["UnrollLoopSwapGlobalReadOrder"]
            and self.dtype_predicate(kernel)
            and TileConfig(*(kernel[key] for key in TILE_KEYS)) == self.tile_config
            and [kernel[key] for key in WIDTH_KEYS] == [*self.vector_widths, self.vector_widths[2]]
            and (kernel["MatrixInstruction"], kernel["MIWaveGroup"]) == (self.matrix_inst, self.mfma_wave_group)
        )

    def stubs(self):
        """They have no TLUA or TLUB, no DtlPlusLdsBuf, and one LocalReadVectorWidth for both sides."""
        shared = dict(zip(TILE_KEYS, astuple(self.tile_config), strict=True))
        del shared["DtlPlusLdsBuf"]
        shared |= dict(zip((*WIDTH_KEYS[:2], "LocalReadVectorWidth"), self.vector_widths, strict=True))
        shared |= {"MatrixInstruction": self.matrix_inst, "MIWaveGroup": self.mfma_wave_group, "Use64bShadowLimit": 1}
        shared |= dict.fromkeys(STUB_FLAGS, False)
        flags, widths = (True, False), (1, 2, 3, 4, 6, 8)
        for a, b, transposing, tlds, width_a, width_b in product(flags, flags, flags, (1, 0), widths, widths):
            problem = {"DataType": STUB_TYPE, "TransposeA": a, "TransposeB": b}
            own = {"LDSTrInst": transposing, "TransposeLDS": tlds, "VectorWidthA": width_a, "VectorWidthB": width_b}
            yield shared | own | {"ProblemType": problem}

    def __call__(self, function):
        REGISTRY.append((self, function))
        for stub in self.stubs():
            if function(stub, stub["LDSTrInst"], stub["TransposeLDS"])[0]:
                LAYOUTS.setdefault(function.__name__, set()).add(layout_of(stub))
        return function


@RegisterSchedule(
    tile_config=TileConfig(64, 32, 64, 2, 1, 1, False, 0, 0),
    dtype_predicate=is16bit,
    vector_widths=[8, 8, 8],
    matrix_inst=[16, 16, 32, 1],
    mfma_wave_group=[2, 2],
)
def _get_schedule_64x32x64_16bit(kernel, useLDSTr, TLDS):
    # Only TN has been tuned.
    if not (isTN(kernel) and TLDS == 1):
        return False, None
    # fmt: off
    syncTable = [
        -1, SWaitCnt(dscnt=0, comment="for LRA1 and LRB1"),
         1, SWaitCnt(dscnt=0, comment="for LRA0 and LRB0"),
         1, SBarrier(),
         2, SWaitCnt(vlcnt=2+1, comment="for the loads of the last iteration"),
         2, SBarrier(),
    ]
    optSchedule = {
        "SYNC":   [syncTable[::2]],
        "LRA0":   [[0, 0]],
        "LRB0":   [[0]],
        "GRIncA": [[0] * 9],
        "GRIncB": [[0] * 9],
        "GRA":    [[1,1, 1,1]],  # as soon as the buffer is free
        "GRB":    [[1,1]],
        "LRSA":   [[1]],
        "LRSB":   [[1]],
        "LRA1":   [[2, 2]],
        "LRB1":   [[2]],
        "LWSA":   [[3]],
        "LWSB":   [[3]],
        "LCC":    [[3, 3]],
    }
    # fmt: on
    return True, ScheduleInfo(1, 4, optSchedule, syncTable[1::2], 3, 3)


@RegisterSchedule(
    tile_config=TileConfig(32, 64, 64, 2, 1, 1, False, 0, 0),
    dtype_predicate=is16bit,
    vector_widths=[8, 8, 8],
    matrix_inst=[16, 16, 32, 1],
    mfma_wave_group=[2, 2],
)
def _get_schedule_32x64x64_16bit(kernel, useLDSTr, TLDS):
    found, info = _get_schedule_64x32x64_16bit(kernel, useLDSTr, TLDS)
    if not found:
        return False, None
    return True, ScheduleInfo(1, 4, switch_A_B_schedule(info.optSchedule), info.syncCode, 3, 3)
