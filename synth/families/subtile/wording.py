"""The abstract machine's findings in the terms of the paths form."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from synth.checker.finding import Fault, Finding, Recount
from synth.checker.program import MAIN
from synth.checker.trace import Event
from synth.checker.verdict import Violation
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule, tolerated_loads
from synth.families.subtile.program import NGLL, NLL, PRELOOP, bodies, label_of, place_of
from synth.families.subtile.recounts import COUNTER, lowered
from synth.families.subtile.text import describe

_LANDING = "The order must be GR, wait_gr, sync, LR under every merge"
_REUSE = "The order must be LR, wait_lr, sync, GR under every merge"
_OPERANDS = "The order must be LR, wait_lr, MFMA"
_RAW = "{offender} reads what {other} loads, "
_WAR = "{offender} overwrites what {other} reads, "
_BESIDE = "{offender} runs beside {other}, so its buffer depends on the merge. Put both on one path."

# The form has one code path and gives each read its own registers, so it can have no other fault.
WORDING = {
    Fault.NEVER_LOADED: ("incomplete", "{offender} reads tiles of {tensor} that no GR loads. Add a GR for them."),
    Fault.LOAD_NOT_ISSUED: ("load-not-landed", _RAW + f"and may come first. {_LANDING}: move the GR earlier."),
    Fault.LOAD_NOT_AWAITED: (
        "load-not-landed",
        _RAW + f"but no wait_gr retires that load in time. {_LANDING}: lower a count, or add a wait_gr and a sync.",
    ),
    Fault.LOAD_NOT_FENCED: ("load-not-landed", _RAW + f"but no sync follows {{third}}. {_LANDING}: add a sync."),
    Fault.READ_NOT_ISSUED: ("load-too-early", _WAR + f"and may come first. {_REUSE}: move the GR later."),
    Fault.READ_NOT_AWAITED: (
        "load-too-early",
        _WAR + f"but no wait_lr lies between them. {_REUSE}: add a wait_lr and a sync before the GR.",
    ),
    Fault.READ_NOT_FENCED: ("load-too-early", _WAR + f"but no sync follows {{third}}. {_REUSE}: add a sync."),
    Fault.NEVER_WRITTEN: ("incomplete", "Some operands of {offender} are read by no LR. Add an LR for them."),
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
        "At a trip count of {number}, the preloop's skips run another number of iterations. "
        "Use skip(LE:1:NLL) and, under PGR 2, then skip(LE:2:NGLL).",
    ),
}


def worded(schedule: PathsSchedule, findings: Sequence[Finding]) -> Iterator[Violation]:
    """A violation for each finding, but only one for each wrong count. The schedule must have all its parts."""
    labels = {(PRELOOP, place_of(None, node)): label_of(None, node) for node in schedule.preloop or ()}
    waits: dict[tuple[str, str], tuple[int, Node]] = {}
    for name, body in bodies(schedule).items():
        for index, slot in enumerate(body):
            for node in slot.nodes():
                labels[name, place_of(slot, node)] = label_of(slot, node)
                if node.kind is NodeKind.WAIT_GR:
                    waits[name, place_of(slot, node)] = index, node

    def label(event: Event) -> str:
        place = event.instruction.place
        return labels.get((event.context.block, place), f"the MFMAs at {place}")

    def safe_loads(recount: Recount | None) -> int | None:
        """What the printed counts may add up to, if lowering them can be enough."""
        if not recount or not (found := waits.get((recount.wait.event.context.block, recount.place))):
            return None
        safe = min(tolerated_loads(geometry, found[1]), recount.wait.left) - recount.excess
        if safe < 0 and found[1].counts and not geometry.tdm and _follows_a_load(schedule, recount, *found):
            # With a count of 0, it awaits its own slot's loads too.
            return 0
        return safe if safe >= 0 and not geometry.drains_at_every_wait else None

    geometry = schedule.kernel.geometry
    # Per wait at fault: the loop that it is in, the loads that it may allow, and a violation.
    wrong: dict[str, list[tuple[str, int, Violation]]] = defaultdict(list)
    for finding in findings:
        violation = finding.violation(*WORDING[finding.fault], label)
        if violation.body in (NGLL, NLL):
            violation = replace(violation, message=f"In the {violation.body}: {violation.message}")
        if finding.recount and (safe := safe_loads(finding.recount)) is not None:
            wrong[finding.recount.place].append((finding.recount.wait.event.context.block, safe, violation))
        else:
            yield violation
    for place, found in wrong.items():
        # A drain loop's wait mostly repeats the fault of the main loop's.
        name, safe, violation = min(found, key=lambda one: (one[0] != MAIN, one[1]))
        right = lowered(geometry, bodies(schedule)[name], *waits[name, place], safe)
        message = f"{violation.message} {labels[name, place]} allows too much in flight: {describe(right)} is safe."
        places = tuple(dict.fromkeys([*violation.places, *(other.places[0] for _, _, other in found)]))
        yield replace(violation, message=message, places=places, wait=place, counter=COUNTER, safe_count=safe)


def _follows_a_load(schedule: PathsSchedule, recount: Recount, index: int, wait: Node) -> bool:
    slot = bodies(schedule)[recount.wait.event.context.block][index]
    chain = next(chain for chain in (slot.pre, *slot.paths) if wait in chain)
    return any(node.kind is NodeKind.GR for node in chain[: chain.index(wait)])
