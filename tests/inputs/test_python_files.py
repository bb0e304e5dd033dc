"""Whole CustomSchedule.py files: a verdict for each function and branch."""

import json
import textwrap

import pytest

from synth.errors import InputError
from synth.inputs.options import KernelOptions
from synth.inputs.schedules import read_schedule, read_schedules
from tests.inputs.samples import FUNCTION
from tests.reference import SHARED, needs_reference

DECORATOR = FUNCTION[FUNCTION.index("@RegisterSchedule") : FUNCTION.index("def _get")]
PLAIN = read_schedule(FUNCTION).schedule

# Shaped like the top of hipBLASLt's file: imports, tables, classes and predicates, of which some cannot be followed.
HEAD = """\
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Callable, Optional
from rocisa.instruction import SBarrier, SWaitCnt, VMovB32
from Tensile.Utilities.Decorators.Shared import CallableGuard
import Tensile.Components.CMSValidator as cmsv

class Outcome(Enum):
    FOUND = auto()

_ALL = []
_TITLES: dict[Callable, str] = {}
LAST = 7

def title(predicate, text):
    _TITLES[predicate] = text

@CallableGuard
def is16bit(kernel):
    kind = kernel["ProblemType"]["DataType"]
    return kind.isBFloat16() or kind.isHalf()
title(is16bit, "two bytes")

class ScheduleInfo:
    def __init__(self, numCodePaths, numMfma, optSchedule, syncCode, nglshift, nllshift, mfmaReorder=[]):
        self.numCodePaths, self.numMfma, self.optSchedule = numCodePaths, numMfma, optSchedule
        self.syncCode, self.nglshift, self.nllshift = syncCode, nglshift, nllshift
        self.mfmaReorder = mfmaReorder
        self._disabledPasses: dict[cmsv.ValidatorPass, str] = {}

    def disableValidationPass(self, rule, why):
        if not isinstance(rule, cmsv.ValidatorPass):
            raise TypeError(type(rule).__name__)
        self._disabledPasses[rule] = why

class RegisterSchedule:
    def __call__(self, function):
        with probing():
            _ALL.append(function)

def lists():
    fences = SyncSchedule()
    fences.add(-1, dscnt=0)
    fences.add(2, dscnt=0, barrier=True)
    loads = duplicate_list_items([3, 3], 2), create_range(4, 2, max_val=4)
    fences.add(5, vlcnt=sum(inflight(side[1::2], 5) for side in loads), barrier=True)
    table = {"SYNC": [fences.get_indicies()]}
    for side, first in zip("AB", (0, 1)):
        table[f"LR{side}0"] = [[first] * 2]
    table |= {"GRIncA": [[0] * 3 + [1] * 6], "GRIncB": [[2] * 9], "GRA": [loads[0]], "GRB": [loads[1]]}
    table.update({"LRS%s" % side: [[3]] for side in "AB"}, LRA1=[[5, 5]], LRB1=[[6, 6]], LWSA=[[6]], LWSB=[[6]])
    table["LCC"] = [[LAST, LAST]]
    return ScheduleInfo(1, 8, table, fences.get_code(), len(loads[0]) / 2 + len(loads[1]) / 2, 4)
"""


def function(body, name="f", decorator=DECORATOR):
    return f"{decorator}def _get_schedule_{name}(kernel, useLDSTr, TLDS):\n{textwrap.indent(body, '    ')}\n"


def read(text, **options):
    refusals = []
    return list(read_schedules(text, None, KernelOptions(**options), refusals.append)), list(map(str, refusals))


def lists_of(schedule):
    counts = [(sync.op, getattr(sync, "dscnt", 0), getattr(sync, "vlcnt", 0)) for sync in schedule.sync_code]
    return list(schedule.opt_schedule.items()), counts, schedule.nglshift


def test_other_revisions_of_tile_config():
    fields = "macro_tile_size_0 macro_tile_size_1 depth_u prefetch_global_read prefetch_local_read direct_to_lds "
    fields += "wave_separate_global_read_a wave_separate_global_read_b"
    earlier = "@dataclass\nclass TileConfig:\n" + "".join(f"    {name}: int\n" for name in fields.split())
    assert read_schedule(earlier + FUNCTION.replace("2, 1, 1, False", "2, 1, True")).schedule == PLAIN
    imports = "from ..dispatch import RegisterSchedule\nfrom ..shared import ScheduleInfo, TileConfig, is16bit, isTN\n"
    later = imports + FUNCTION.replace("False, 0, 0)", "False, 0, 0, isa=(9, 5, 0))")
    assert "isa=" in later and read_schedule(later).schedule == PLAIN
    with pytest.raises(InputError, match="no CMS kernel with this isa"):
        read_schedule(later.replace("(9, 5, 0)", "(11, 5, 1)"))


def test_each_function_and_branch_gets_its_verdict(tmp_path, run):
    branches = """\
info = lists()
if isTN(kernel) and useLDSTr:
    return True, info
if isTN(kernel):
    info.optSchedule["GRA"][0][:2] = [0, 0]
    return True, info
if isNN(kernel):
    return True, tuned_elsewhere(info)
return False, None"""
    mirror = """\
found, info = _get_schedule_first(kernel, useLDSTr, TLDS) if isTN(kernel) and useLDSTr else (False, None)
if found:
    info.optSchedule = switch_A_B_schedule(info.optSchedule)
    kernel["SwapGlobalReadOrder"] = True
return found, info"""
    other = DECORATOR.replace("64, 2, 1, 1, False", "64, 2, 1, 1, True")
    broken = function("return True, lists()", "broken", DECORATOR.replace("is16bit", "unheard_of"))
    (path := tmp_path / "CustomSchedule.py").write_text(
        HEAD + function(branches, "first") + broken + function(mirror, "mirror", other)
    )
    outcome = run("check", path, "--json")
    verdicts = [(one["function"], one["branch"], one["valid"]) for one in map(json.loads, outcome.out.splitlines())]
    assert verdicts[:2] == [
        ("_get_schedule_first", "TN, LDSTrInst True", True),
        ("_get_schedule_first", "TN, LDSTrInst False", False),
    ]
    assert [verdict[0] for verdict in verdicts[2:]] == ["_get_schedule_mirror"]
    assert outcome.status == 2 and "tuned_elsewhere is not defined" in outcome.err and "unheard_of" in outcome.err
    assert lists_of(read_schedule(f"{path}::_get_schedule_first#1").schedule) == lists_of(PLAIN)
    assert read_schedule(f"{path}::_get_schedule_mirror").schedule.opt_schedule["LRB0"] == ((0, 0),)
    with pytest.raises(InputError, match=r"2 schedules.*FILE::_get_schedule_first#1"):
        read_schedule(f"{path}::_get_schedule_first", options=KernelOptions(layout="TN"))
    with pytest.raises(InputError, match="did you mean _get_schedule_mirror"):
        read_schedule(f"{path}::_get_schedule_miror")


def test_the_files_own_helper_comes_before_the_standard_one():
    own = "def create_range(start, count, max_val):\n    return [start + 1] * 4\n"
    assert read_schedule(HEAD + own + function("return True, lists()")).schedule.opt_schedule["GRB"] == ((5,) * 4,)


def test_a_pass_that_the_function_switches_off_is_off():
    body = 'info = lists()\ninfo.disableValidationPass(cmsv.ValidatorPass.ADD_PACK_CONSTRAINTS, "why")\nreturn 1, info'
    assert read_schedule(HEAD + function(body)).schedule.disabled_passes == ("ADD_PACK_CONSTRAINTS",)


@pytest.mark.parametrize(
    ("top", "body", "cause"),
    [
        ("END = [7, 7]", "END.pop()", "outlives the call"),
        ("", "info.mfmaReorder += range(8)", "outlives the call"),
        ("ONCE = iter([7, 7])", "info.optSchedule['LCC'] = [list(ONCE)]", "outlives the call"),
        ("", "global LAST; LAST = 3", "outlives the call"),
        ("END = [7, 7]; SAME = [END]; shuffle(END)", "info.optSchedule['LCC'] = SAME", "shuffle is not defined"),
        ("END = [7]\ndef grow():\n    with x: END.append(7)\ngrow()", "print(END)", "END depends on line"),
        ("if unknown_flag:\n    LAST = 6", "pass", "LAST depends on line"),
        ("", "info.optSchedule['LWSB'] = info.optSchedule['LWSA']", "same list object"),
        ("", "info.optSchedule['LCC'] = [['7', 7]]", "whole number"),
        ("", "info.nglshift = 9 / 2", "whole number"),
        ("", "info.nglshift = kernel['LoopIters'] + 2", "LoopIters"),
        ("", "print(kernel['DtlPlusLdsBuf'] is False)", "type is not known"),
        ("", "print(isinstance(kernel['SwapGlobalReadOrder'], bool))", "type of a function or of a kernel's parameter"),
        ("", "print(kernel.get('Flavour') is None)", "type is not known"),
        ("", "print(kernel['VectorWidhtA'] == 2)", "did you mean VectorWidthA"),
        ("", "print(not kernel['ProblemType']['UseBais'])", "did you mean UseBias"),
        ("", "kernel['UsePLRPak'] = True", "did you mean UsePLRPack"),
        ("", "info.syncCode[0] = SWaitCnt(waitAll=True)", "write dscnt=0, vlcnt=0"),
        ("", "assert max(info.optSchedule['GRB'][0]) < 4", "AssertionError"),
        ("", "kernel.pop('UsePLRPack')", "the kernel is asked for .pop"),
        ("", "return info", "Tensile expects"),
        ("", "while True: pass", "limit"),
    ],
)
def test_what_python_would_make_otherwise_is_refused_and_the_next_function_is_read(top, body, cause, monkeypatch):
    monkeypatch.setattr("synth.inputs.python.values.MAX_STEPS", 20_000)
    first = function(f"info = lists()\n{body}\nreturn True, info")
    (found,), (refusal,) = read(f"{HEAD}{top}\n{first}{FUNCTION}")
    assert cause in refusal and "_get_schedule_f" in refusal
    assert lists_of(found.schedule) == lists_of(PLAIN)


def test_a_top_level_statement_that_could_change_anything_refuses_the_file():
    with pytest.raises(InputError, match="could change anything"):
        read(f"{HEAD}globals().update(LAST=1)\n{FUNCTION}")


def test_an_unknown_parameter_parts_the_ways_at_each_value_that_is_tested():
    body = "info = lists()\nif kernel['Flavour'] == 3:\n    info.nllshift = 3\nreturn isTN(kernel), info"
    found, refusals = read(HEAD + function(body))
    assert [(one.origin.branch, one.schedule.nllshift) for one in found] == [
        ("TN, Flavour 3", 3),
        ("TN, Flavour not 3", 4),
    ]
    assert not refusals


def shifted_if(test):
    return HEAD + function(f"info = lists()\nif {test}:\n    info.nllshift = 3\nreturn isTN(kernel), info")


@pytest.mark.parametrize(
    ("test", "shifts"),
    [
        ("kernel['VectorWidthB'] == 3", [4, 3]),
        ("kernel['VectorWidthA'] == 6", [4, 3]),
        ("useLDSTr is True", [3, 4]),
        ("kernel['Use64bShadowLimit'] is False", [4, 3]),
        ("kernel['DirectToLdsA'] is True", [3]),
        ("kernel['ISA'] == IsaVersion(9, 5, 0) == (9, 5, 0)", [3]),
        ("(kernel['NumLoadsA'], kernel['NumLoadsB'], kernel['NumThreads']) == (2, 2, 256)", [3]),
        ("kernel.update({'UsePLRPack': 1}, MfmaInitCVgprs=0) or kernel['UsePLRPack'] > kernel['MfmaInitCVgprs']", [3]),
        ("kernel['LocalSplitU'] > 4", [4]),
    ],
)
def test_a_parameter_has_each_value_and_the_type_that_tensile_gives_it(test, shifts):
    found, refusals = read(shifted_if(test))
    assert ([one.schedule.nllshift for one in found], refusals) == (shifts, [])


@pytest.mark.parametrize(
    ("test", "key"),
    [
        ("kernel['ScheduleIterAlg'] != 3", "ScheduleIterAlg"),
        ("kernel['LocalSplitU'] > 1", "LocalSplitU"),
        ("kernel['InnerUnroll'] == 8", "InnerUnroll"),
        ("kernel['ProblemType']['MXBlockB']", "ProblemType.MXBlockB"),
        ("kernel['StreamK'] and not kernel.update(DirectToLds=0)", "DirectToLds"),
    ],
)
def test_a_schedule_that_only_unmodelled_kernels_reach_is_reported(test, key):
    (found,), (refusal,) = read(shifted_if(test))
    assert found.schedule.nllshift == 4
    assert f"no kernel with this {key}, so it is not judged" in refusal


@pytest.mark.parametrize(
    ("test", "shift", "said"),
    [
        ("kernel['StreamK'] != 3", 4, "StreamK 3"),
        ("kernel['GlobalSplitU'] > 1", 3, "GlobalSplitU 2"),
        ("kernel['LocalSplitU'] > 1 or kernel['ProblemType']['Sparse'] or kernel['ISA'] != (9, 5, 0)", 4, ""),
    ],
)
def test_a_named_kernel_has_what_its_name_states(test, shift, said):
    name = "Cijk_Alik_Bljk_BBS_BH_MT64x64x64_MI16x16x1_SN_GSU2_MIWT2_2_SK3_WG32_8_1"
    found = read_schedule(shifted_if(test), name)
    assert found.schedule.nllshift == shift and said in found.assumptions[-1]


def test_a_way_that_no_kernel_takes_is_skipped_and_said():
    body = "if not isTN(kernel):\n    raise ValueError\nassert TLDS == 1\nreturn True, lists()"
    (found,), refusals = read(HEAD + function(body))
    assert not refusals and sum("is skipped" in note for note in found.assumptions) == 4


def test_a_function_that_an_earlier_one_hides_says_so():
    found, _ = read(FUNCTION + FUNCTION)
    assert ["never gets here" in " ".join(one.assumptions) for one in found] == [False, True]


@pytest.mark.parametrize("indent", ["", "\t"])
def test_the_origin_points_into_the_text(indent):
    text = textwrap.indent(FUNCTION.replace('"LCC": [[7, 7]]', '"LCC" if "é" else 0: [[7, 6 + 1]]'), indent)
    origin = read_schedule(text).origin

    def shown(*spans):
        return [span and text[span.start : span.end] for span in spans]

    assert shown(*origin.slots["SYNC"][0]) == ["-1", "2", "2", "5", "5"]
    assert shown(*origin.slots["LCC"][0], *origin.lists["LCC"]) == ["7", None, "[7, 6 + 1]"]
    assert shown(origin.entries["GRIncB"], origin.lists["GRIncB"][0], origin.slots["GRIncB"][0][0]) == [
        "[[2] * 9]",
        None,
        None,
    ]
    assert shown(origin.counts[3]["vlcnt"], origin.syncs[2]) == ["2+2", 'SBarrier(comment="")']
    definition, ending, table = shown(origin.definition, origin.ending, origin.table)
    assert definition.startswith("@Register") and definition.endswith(ending) and table[0] + table[-1] == "{}"


@needs_reference
@pytest.mark.parametrize(
    ("case", "status", "schedules"),
    [
        *(("helper_range", 0, 1), ("helper_mirror", 0, 2), ("python_true_division", 0, 1), ("branch_on_subiter", 0, 1)),
        *(("int8", 0, 1), ("print_pop", 1, 1), ("no_barriers", 1, 1)),
    ],
)
def test_the_reference_cases(run, case, status, schedules):
    outcome = run("check", SHARED / "cases" / f"{case}.py", "--json")
    assert (outcome.status, len(outcome.out.splitlines())) == (status, schedules)
