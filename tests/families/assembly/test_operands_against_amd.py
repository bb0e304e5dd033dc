"""The table of operands against AMD's machine-readable specification of CDNA, as tinygrad ships it."""

import re

import pytest

from synth.families.assembly.opcodes import forms_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def specified():
    """Per opcode that the table knows: its forms, and the fields and pseudocode of each encoding."""
    from tinygrad.runtime.autogen.amd.cdna.operands import OPERANDS
    from tinygrad.runtime.autogen.amd.cdna.str_pcode import PCODE

    found = []
    for op, code in PCODE.items():
        name = re.sub("_e(32|64)$", "", op.name.lower()).replace("v_mad_mix", "v_fma_mix")
        name += "_b32" * (name in ("v_accvgpr_read", "v_accvgpr_write"))
        if forms := forms_of(name, "gfx950"):
            found.append((name, forms, OPERANDS.get(op, {}), re.sub("//.*", "", code), type(op).__name__))
    assert len({name for name, *_ in found}) > 900
    return found


def sides(code):
    """Each line of pseudocode as what it sets, and what it reads."""
    for line in code.split("\n"):
        target, sign, source = line.rpartition(" = ")
        yield (target, source) if sign else (line if re.search(r" [-+]= ", line) else "", line)


def assigns(code, name):
    return any(re.match(rf"(\{{.*|.* = )?{name}\b", target) for target, _ in sides(code))


def reads(code, name):
    """Before it is set."""
    for target, source in sides(code):
        if re.search(rf"\b{name}\b", source):
            return True
        if re.search(rf"\b{name}\b", target):
            return False
    return False


def test_the_registers_that_the_text_does_not_name(specified):
    wrong = []
    for name, forms, _, code, encoding in specified:
        group = forms[0].group
        facts = {
            "writes scc": (assigns(code, "SCC"), "scc" in group.writes),
            "reads scc": (reads(code, "SCC"), "scc" in group.uses),
            "writes exec": (assigns(code, "EXEC"), "exec" in group.writes),
            "reads m0": ("M0" in code, "m0" in group.uses),
        }
        if encoding.startswith("SOP"):
            facts["reads exec"] = reads(code, "EXECZ?"), "exec" in group.uses
            facts["reads vcc"] = reads(code, "VCCZ?"), "vcc" in group.uses
        wrong += [(name, fact, theirs) for fact, (theirs, ours) in facts.items() if theirs != ours]
    assert wrong == []


def test_which_operands_are_results(specified):
    wrong = []
    for name, forms, fields, _, encoding in specified:
        roles = forms[0].roles
        if encoding in ("VOP3Op", "VOP3POp", "VOP3SDOp", "SOP1Op", "SOP2Op", "SOPCOp", "DSOp"):
            results = sum(field in ("vdst", "sdst") for field in fields)
            ours = len(roles), sum(role in "wxy" for role in roles)
            if ours != (len(fields), results):
                wrong.append((name, roles, list(fields)))
    assert wrong == []


def test_a_result_that_is_read_or_half_kept_is_an_input(specified):
    kept = [
        (name, forms)
        for name, forms, _, code, _ in specified
        if reads(code, "D0") or re.search("(load|read).*d16", name)
    ]
    assert len(kept) > 20
    assert [name for name, forms in kept if forms[0].roles[0] not in "xy"] == []
