"""The abstract machine's findings in the terms of a CMS schedule."""

from synth.checker.finding import Fault, Finding
from synth.families.cms.instructions import ACCUMULATOR, COUNTER, READ_ADDRESS, SOURCE, STEP, WRITE_ADDRESS
from synth.loop.instruction import M0, SCC, Kind

_LANDING = "The order must be load, SWaitCnt, SBarrier, read"
_REUSE = "The order must be read, SWaitCnt, SBarrier, load"
_MEETING = "Waves meet at their n-th barrier, so on every path the wait must precede the same barrier"
_RAW = "{offender} reads what {other} loads, "
_WAR = "{offender} overwrites the buffer that {other} reads, "

# Per fault, its kind and a message. A complete schedule on one strand can have no other, but for those on operands.
_WORDING = {
    Fault.LOAD_NOT_ISSUED: ("load-not-landed", _RAW + f"but comes first. {_LANDING}: move the load earlier."),
    Fault.LOAD_NOT_AWAITED: (
        "load-not-landed",
        _RAW + f"but no wait retires that load in time. {_LANDING}: lower a vlcnt, or add a wait.",
    ),
    Fault.LOAD_NOT_FENCED: ("load-not-landed", _RAW + f"but no barrier follows {{third}}. {_LANDING}: add a barrier."),
    Fault.LOAD_ON_OTHER_PATH: (
        "across-code-paths",
        _RAW + f"and that load may not have landed by then. {_MEETING}: align the paths' SYNC slots.",
    ),
    Fault.READ_NOT_ISSUED: ("load-too-early", _WAR + f"and comes first. {_REUSE}: move the load later."),
    Fault.READ_NOT_AWAITED: (
        "load-too-early",
        _WAR + f"but no wait retires that read in time. {_REUSE}: lower a dscnt, or add a wait.",
    ),
    Fault.READ_NOT_FENCED: ("load-too-early", _WAR + f"but no barrier follows {{third}}. {_REUSE}: add a barrier."),
    Fault.READ_ON_OTHER_PATH: (
        "across-code-paths",
        _WAR + f"and that read may not be done by then. {_MEETING}: align the paths' SYNC slots.",
    ),
    Fault.OPERAND_NOT_AWAITED: (
        "read-before-use",
        "{offender} uses a register that {other} fills, but no wait between them retires that read. "
        "Lower a dscnt, or add a wait.",
    ),
    Fault.WAIT_STATES: (
        "wait-states",
        "{offender} comes too soon after {other}, with which it shares a register, and the hardware does not stall "
        "for that. Wait states missing between them: {number}. Move them apart, or add an SNop.",
    ),
}

# By what a register's name opens with: the kind of a fault in it, what it is called, and the rule that follows.
_REGISTERS: dict[str | tuple[str, ...], tuple[str, str, str]] = {
    SCC: ("scc", "SCC", "Move it out of that group"),
    M0: ("m0", "m0", "A stream's later m0 writes add to m0, so GRA and GRB must not interleave"),
    STEP: ("shared-scalars", "a temporary", "GRIncA and GRIncB share two temporaries: finish one before the other"),
    COUNTER: ("loop-counter", "the loop counter", "Put LCC after the first entries of GRIncA and GRIncB"),
    SOURCE: ("wrong-buffer", "the global pointer", "Put all of a side's GRInc before its first load"),
    WRITE_ADDRESS: (
        "write-swap",
        "the LDS write address",
        "Put a side's LWS after its first m0 write or, with DtlPlusLdsBuf, LWSA after all loads",
    ),
    READ_ADDRESS: (
        "read-swap",
        "the LDS read address",
        "Put a side's LRS after its last LR0 and before its first read for the next iteration. With DtlPlusLdsBuf, "
        "LRSA and then LRSB serve both sides",
    ),
    ACCUMULATOR: ("accumulator-order", "an accumulator", "In mfmaReorder, MFMAs on one accumulator keep their order"),
}
_LOOP_CONDITION = "loop-condition", "the loop condition in SCC", "Put the last LCC after every other writer of SCC"
_OVERWRITTEN = "register-overwrite", "a register", "Put it after that last use"
_UNWRITTEN = "read-before-use", "a register", "Move the writer earlier"


def worded(finding: Finding) -> tuple[str, str]:
    """A finding's kind, and the template of its message."""
    if finding.fault in _WORDING:
        return _WORDING[finding.fault]
    is_overwritten = finding.fault is Fault.OPERAND_OVERWRITTEN
    named = (words for opening, words in _REGISTERS.items() if finding.register.startswith(opening))
    kind, register, rule = next(named, _OVERWRITTEN if is_overwritten else _UNWRITTEN)
    if finding.other and finding.other.instruction.kind is Kind.BRANCH:
        kind, register, rule = _LOOP_CONDITION
    if is_overwritten:
        return kind, f"{{offender}} overwrites {register}, which {{other}} still needs from {{third}}. {rule}."
    return kind, f"{{offender}} needs {register} as {{other}} leaves it, but comes first. {rule}."
