"""The abstract machine's findings in the terms of the paths form."""

from synth.checker.finding import Fault, Wording

_LANDING = "The order must be GR, wait_gr, sync, LR under every merge"
_REUSE = "The order must be LR, wait_lr, sync, GR under every merge"
_OPERANDS = "The order must be LR, wait_lr, MFMA"
_RAW = "{offender} reads what {other} loads, "
_WAR = "{offender} overwrites what {other} reads, "
_BESIDE = "{offender} runs beside {other}, so its buffer depends on the merge. Put both on one path."

# The form has one code path and gives each read its own registers, so it can have no other fault.
WORDING: Wording = {
    Fault.NEVER_LOADED: ("incomplete", "{offender} reads tiles of {tensor} that no GR loads. Add a GR for them."),
    Fault.LOAD_NOT_ISSUED: ("load-not-landed", _RAW + f"and may come first. {_LANDING}: move the GR earlier."),
    Fault.LOAD_NOT_AWAITED: (
        "load-not-landed",
        _RAW
        + f"but no wait_gr between them retires that load. {_LANDING}: lower a count, or add a wait_gr and a sync.",
    ),
    Fault.LOAD_NOT_FENCED: ("load-not-landed", _RAW + f"but no sync follows {{wait}}. {_LANDING}: add a sync."),
    Fault.READ_NOT_ISSUED: ("load-too-early", _WAR + f"and may come first. {_REUSE}: move the GR later."),
    Fault.READ_NOT_AWAITED: (
        "load-too-early",
        _WAR + f"but no wait_lr lies between them. {_REUSE}: add a wait_lr and a sync before the GR.",
    ),
    Fault.READ_NOT_FENCED: ("load-too-early", _WAR + f"but no sync follows {{wait}}. {_REUSE}: add a sync."),
    Fault.NEVER_READ: ("incomplete", "Some operands of {offender} are read by no LR. Add an LR for them."),
    Fault.OPERAND_NOT_ISSUED: (
        "read-before-use",
        f"An operand of {{offender}} comes from {{other}}, which is too late. {_OPERANDS}: move the LR earlier.",
    ),
    Fault.OPERAND_NOT_AWAITED: (
        "read-before-use",
        f"An operand of {{offender}} comes from {{other}}, which may not be done. {_OPERANDS}: "
        "add a wait_lr to the preMFMA path.",
    ),
    Fault.WRONG_VERSION: (
        "wrong-buffer",
        "{offender} runs while the pointer of {tensor} stands at another slice. Each gr_inc({tensor}) must lie "
        "between the GRs of one slice and those of the next: move the GR or the gr_inc.",
    ),
    Fault.WRONG_BUFFER: (
        "wrong-buffer",
        "{offender} reads another LDS buffer than the one that holds its data. Each lr_inc({tensor}) must lie "
        "between the LRs of one slice and those of the next: move the LR or the lr_inc.",
    ),
    Fault.LOAD_BESIDE_ADVANCE: ("wrong-buffer", _BESIDE),
    Fault.READ_BESIDE_ADVANCE: ("wrong-buffer", _BESIDE),
    Fault.TRIP_COUNT: (
        "incomplete",
        "At a trip count of {trips}, the preloop's skips run another number of iterations. "
        "Use skip(LE:1:NLL) and, under PGR 2, then skip(LE:2:NGLL).",
    ),
}
