"""The abstract machine's findings in the terms of a CMS schedule."""

from synth.checker.finding import Fault, Wording

_LANDING = "The order must be load, SWaitCnt, SBarrier, read"
_REUSE = "The order must be read, SWaitCnt, SBarrier, load"
_MEETING = "Waves meet at their n-th barrier, so on every path the wait must precede the same barrier"
_RAW = "{offender} reads what {other} loads, "
_WAR = "{offender} overwrites the buffer that {other} reads, "

# A complete schedule on one chain can have no other fault.
WORDING: Wording = {
    Fault.LOAD_NOT_ISSUED: ("load-not-landed", _RAW + f"but comes first. {_LANDING}: move the load earlier."),
    Fault.LOAD_NOT_AWAITED: (
        "load-not-landed",
        _RAW + f"but no wait between them retires that load. {_LANDING}: lower a vlcnt, or add a wait.",
    ),
    Fault.LOAD_NOT_FENCED: ("load-not-landed", _RAW + f"but no barrier follows {{wait}}. {_LANDING}: add a barrier."),
    Fault.LOAD_ON_OTHER_PATH: (
        "across-code-paths",
        _RAW + f"and that load may not have landed by then. {_MEETING}: align the paths' SYNC slots.",
    ),
    Fault.READ_NOT_ISSUED: ("load-too-early", _WAR + f"and comes first. {_REUSE}: move the load later."),
    Fault.READ_NOT_AWAITED: (
        "load-too-early",
        _WAR + f"but no wait between them retires that read. {_REUSE}: lower a dscnt, or add a wait.",
    ),
    Fault.READ_NOT_FENCED: ("load-too-early", _WAR + f"but no barrier follows {{wait}}. {_REUSE}: add a barrier."),
    Fault.READ_ON_OTHER_PATH: (
        "across-code-paths",
        _WAR + f"and that read may not be done by then. {_MEETING}: align the paths' SYNC slots.",
    ),
    Fault.OPERAND_NOT_ISSUED: (
        "read-before-use",
        "{offender} uses a register that {other} writes, but comes first. Move the writer earlier.",
    ),
    Fault.OPERAND_NOT_AWAITED: (
        "read-before-use",
        "{offender} uses a register that {other} fills, but no wait between them retires that read. "
        "Lower a dscnt, or add a wait.",
    ),
    Fault.OPERAND_OVERWRITTEN: (
        "register-overwrite",
        "{offender} overwrites a register that {other} still needs. Put it after that last use.",
    ),
    Fault.WRONG_VERSION: (
        "wrong-buffer",
        "{offender} loads through the pointer that {other} advances, but comes first. "
        "Put all of GRInc{tensor} before the first load of {tensor}.",
    ),
    Fault.WRONG_BUFFER: (
        "read-swap",
        "{offender} is on the wrong side of {other}, so it reads the wrong LDS buffer. "
        "Put LRS{tensor} after the last LR{tensor}0 and before the first read for the next iteration.",
    ),
}
