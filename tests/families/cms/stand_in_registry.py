"""The part of hipBLASLt's CustomSchedule.py that a pasted function meets."""

from collections import namedtuple
from types import SimpleNamespace

TileConfig = namedtuple("TileConfig", "mt0 mt1 depth pgr plr dtl dplb separate_a separate_b")
TILE_KEYS = (
    *("MacroTile0", "MacroTile1", "DepthU", "PrefetchGlobalRead", "PrefetchLocalRead", "DirectToLds"),
    *("DtlPlusLdsBuf", "WaveSeparateGlobalReadA", "WaveSeparateGlobalReadB"),
)
WIDTH_KEYS = ("GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "LocalReadVectorWidthA")
LAYOUTS = {"TN": (True, False), "NN": (False, False), "NT": (False, True), "TT": (True, True)}


class SBarrier:
    def __init__(self, comment):
        self.comment = comment


def schedule_info(numCodePaths, numMfma, optSchedule, syncCode, nglshift, nllshift, **keywords):
    assert keywords.keys() <= {"nllZeroDscnt", "mfmaReorder", "snopCode"}
    counts = {"numCodePaths": numCodePaths, "numMfma": numMfma, "nglshift": nglshift, "nllshift": nllshift}
    return SimpleNamespace(optSchedule=optSchedule, syncCode=syncCode, **counts, **keywords)


def has_layout(transposes):
    return lambda kernel: (kernel["ProblemType"]["TransposeA"], kernel["ProblemType"]["TransposeB"]) == transposes


def has_type(*letters):
    return lambda kernel: kernel["ProblemType"]["DataType"] in letters


class Registry:
    def __init__(self, *sources):
        self.entries = []
        names = {f"is{layout}": has_layout(transposes) for layout, transposes in LAYOUTS.items()}
        names |= {"is16bit": has_type("B", "H"), "is8bit": has_type("F8", "I8"), "isTF32": has_type("S")}
        names |= {"SWaitCnt": SimpleNamespace, "SNop": SimpleNamespace, "SBarrier": SBarrier}
        names |= {"RegisterSchedule": self.register, "TileConfig": TileConfig, "ScheduleInfo": schedule_info}
        for source in sources:
            exec(source, names)

    def register(self, *, tile_config, dtype_predicate, vector_widths, matrix_inst, mfma_wave_group):
        def matches(kernel):
            return (
                dtype_predicate(kernel)
                and tuple(kernel[key] for key in TILE_KEYS) == tile_config
                and [kernel[key] for key in WIDTH_KEYS] == vector_widths
                and (kernel["MatrixInstruction"], kernel["MIWaveGroup"]) == (matrix_inst, mfma_wave_group)
            )

        def decorate(function):
            for a, b in LAYOUTS.values():
                for transposing in (False, True):
                    for tlds in (0, 1):
                        stub = {"ProblemType": {"TransposeA": a, "TransposeB": b}, "Use64bShadowLimit": 1}
                        function(stub | {"VectorWidthA": 1, "VectorWidthB": 1}, transposing, tlds)
            self.entries.append((matches, function))
            return function

        return decorate

    def lookup(self, kernel):
        """The first registration that matches decides, also when it declines."""
        for matches, function in self.entries:
            if matches(kernel):
                return function(kernel, kernel["LDSTrInst"], kernel["TransposeLDS"])
        return False, None
