"""TensileLite finds these custom main-loop schedules, and its validator accepts them. Written by `synth golden`.

The function that each test expects is in data/, beside this file.
"""

import copy

import pytest
from Tensile.Common import IsaVersion
from Tensile.Components.CMSValidator import isValid
from Tensile.Components.CustomSchedule import hasCustomSchedule

# `waits` has (dscnt, vlcnt) for each wait of syncCode, and None for each barrier.
CASES = {
    "64x128x64_16bit_TN-6ec499": {
        "kernel":
            {'ISA': [9, 5, 0],
             'WavefrontSize': 64,
             'ProblemType': {'DataType': 'B',
                             'TransposeA': True,
                             'TransposeB': False,
                             'TLUA': False,
                             'TLUB': False},
             'MacroTile0': 64,
             'MacroTile1': 128,
             'DepthU': 64,
             'PrefetchGlobalRead': 2,
             'PrefetchLocalRead': 1,
             'DirectToLds': 1,
             'DtlPlusLdsBuf': False,
             'GlobalReadVectorWidthA': 8,
             'GlobalReadVectorWidthB': 8,
             'LocalReadVectorWidthA': 8,
             'LocalReadVectorWidthB': 8,
             'WaveSeparateGlobalReadA': 0,
             'WaveSeparateGlobalReadB': 0,
             'Use64bShadowLimit': 1,
             'MatrixInstruction': [16, 16, 32, 1],
             'MIWaveGroup': [2, 2],
             'MIWaveTileA': 2,
             'MIWaveTileB': 4,
             'LDSTrInst': False,
             'TransposeLDS': 1,
             'ForceUnrollSubIter': False,
             'SwapGlobalReadOrder': False,
             'UsePLRPack': False,
             'UseF32XEmulation': False,
             'UseDirect32XEmulation': False,
             'VectorWidthA': 2,
             'VectorWidthB': 4,
             'MfmaInitCVgprs': True},
        "optSchedule":
            {'SYNC': [[-1, 1, 4, 4, 6, 6, 11, 11, 15, 15]],
             'GRIncA': [[-1, -1, -1, -1, -1, -1, -1, -1, -1]],
             'GRA': [[-1, 4, 4, 5]],
             'GRIncB': [[5, 5, 5, 5, 5, 5, 5, 5, 5]],
             'GRB': [[5, 6, 6, 7, 7, 13, 13, 15], [5, 7, 7, 8, 8, 14, 14, 15]],
             'LWSA': [[8]],
             'LWSB': [[8]],
             'LCC': [[14, 14]],
             'LRA0': [[-1, -1], [0, 0]],
             'LRB0': [[-1, 0, 1, 2], [0, 0, 2, 3]],
             'LRSA': [[3]],
             'LRSB': [[3]],
             'LRA1': [[12, 13], [13, 14]],
             'LRB1': [[15, 15, 15, 15]]},
        "mfmaReorder":
            [],
        "waits":
            [(3, -1), (5, -1), (4, -1), None, (0, -1), None, (-1, 8), None, (-1, 5), None],
    },
}

pytestmark = pytest.mark.parametrize("name", CASES)


class DataType:
    """What the schedules and the validator ask of a data type."""

    def __init__(self, letter):
        self.letter = letter

    def isHalf(self):
        return self.letter == "H"

    def isBFloat16(self):
        return self.letter == "B"

    def isInt8(self):
        return self.letter == "I8"

    def is8bitFloat(self):
        return self.letter in ("F8", "B8")

    def numBytes(self):
        return {"S": 4, "H": 2, "B": 2}.get(self.letter, 1)


def look_up(name):
    kernel = copy.deepcopy(CASES[name]["kernel"])
    kernel.update(UseCustomMainLoopSchedule=True, EnableMatrixInstruction=True, ISA=IsaVersion(*kernel["ISA"]))
    kernel["LocalReadVectorWidth"] = kernel["LocalReadVectorWidthA"]
    problem = kernel["ProblemType"]
    problem.update(dict.fromkeys(("DataType", "DataTypeA", "DataTypeB"), DataType(problem["DataType"])))
    found, info = hasCustomSchedule(kernel)
    assert found, f"no schedule is registered for this kernel: add the one in data/{name}.txt"
    return kernel, info


def test_schedule_is_found_and_valid(name):
    kernel, info = look_up(name)
    valid, message = isValid(info, {"kernel": kernel})
    assert valid, message


def test_index_lists_are_the_expected_ones(name):
    _, info = look_up(name)
    expected = CASES[name]
    assert {key: [list(slots) for slots in lists] for key, lists in info.optSchedule.items()} == expected["optSchedule"]
    assert list(info.optSchedule) == list(expected["optSchedule"]), "the keys' order is the order inside a slot"
    assert list(info.mfmaReorder or []) == expected["mfmaReorder"]


def test_wait_counts_are_the_expected_ones(name):
    _, info = look_up(name)
    waits = [(sync.dscnt, sync.vlcnt) if hasattr(sync, "dscnt") else None for sync in info.syncCode]
    assert waits == CASES[name]["waits"]
