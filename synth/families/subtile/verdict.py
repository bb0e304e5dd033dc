"""Judges a paths schedule: it must be free of races under every merge of each slot's paths."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from synth.checker import clock
from synth.checker.finding import Fault, Finding
from synth.checker.races import find_races, is_race_free
from synth.checker.verdict import Verdict, Violation
from synth.families.recounts import recounted
from synth.families.subtile import conformance
from synth.families.subtile.drain import derive_ngll, derive_nll
from synth.families.subtile.interleave import interleave
from synth.families.subtile.order import misfits
from synth.families.subtile.paths import NodeKind, PathsSchedule, nodes_of
from synth.families.subtile.pointers import wrong_for_the_tail
from synth.families.subtile.preloop import derive_preloop, tensile_preloop
from synth.families.subtile.program import NGLL, NLL, PRELOOP, as_interleaved, bodies, under_every_merge
from synth.families.subtile.recounts import with_counts
from synth.families.subtile.registers import live_vgprs, other_vgprs, two_set_clobbers
from synth.families.subtile.text import describe
from synth.families.subtile.wording import WORDING, worded
from synth.loop.machine import Machine, Ways

SAFE_AS_INTERLEAVED = "TensileLite's own interleaving keeps this schedule safe, but another merge of its paths does not"

_INC_BEHIND = {Fault.WRONG_VERSION: NodeKind.GR_INC, Fault.WRONG_BUFFER: NodeKind.LR_INC}


def check_paths(
    schedule: PathsSchedule,
    machine: Machine,
    ways: Ways | None = None,
    *,
    name: str = "",
    timed: bool = True,
) -> Verdict:
    """The verdict on a loop with its preloop and drain loops, which are derived where the schedule has none.

    It has cycles if `timed`, and if the loop has its config's slots and atoms and fits its `order`.
    """
    kernel = schedule.kernel
    name = name or kernel.name
    mfma_cycles = kernel.geometry.mfmas * kernel.geometry.mfma_cost(machine).service
    if malformed := tuple(_malformed(schedule)):
        return Verdict(name, malformed, mfma_cycles=mfma_cycles)
    conformance.require_within_limit(kernel.geometry, PRELOOP, schedule.preloop or ())
    for part, body in bodies(schedule).items():
        conformance.require_within_limit(kernel.geometry, part, nodes_of(body))
    schedule = completed(schedule)
    violations, races = _form_violations(schedule), _once_per_count(schedule, machine)
    warnings = [*_excesses(schedule, machine), *_departures(schedule)]
    if races and not violations and schedule.order is None and is_race_free(as_interleaved(schedule, machine)):
        races = [replace(race, message=f"{race.message} {SAFE_AS_INTERLEAVED}.") for race in races]
        warnings.insert(0, SAFE_AS_INTERLEAVED)
    disorder = [] if schedule.order is None else list(misfits(kernel.geometry, schedule.main, schedule.order))
    cycles = None
    if timed and not disorder:
        cycles = clock.cycles(interleave(kernel, schedule.main, machine, ways, schedule.order), machine)
    return Verdict(name, (*violations, *races, *disorder), tuple(warnings), cycles, mfma_cycles)


def completed(schedule: PathsSchedule) -> PathsSchedule:
    """The schedule with whichever of its preloop and drain loops it lacks derived from the main loop."""
    kernel, main = schedule.kernel, schedule.main
    return replace(
        schedule,
        preloop=derive_preloop(kernel, main) if schedule.preloop is None else schedule.preloop,
        ngll=derive_ngll(kernel, main) if schedule.ngll is None else schedule.ngll,
        nll=derive_nll(kernel, main) if schedule.nll is None else schedule.nll,
    )


def _in_body(name: str, violation: Violation) -> Violation:
    return replace(violation, message=f"In the {name}: " * (name in (NGLL, NLL)) + violation.message, body=name)


def _malformed(schedule: PathsSchedule) -> Iterator[Violation]:
    geometry = schedule.kernel.geometry
    yield from conformance.malformed_preloop(geometry, schedule.preloop or ())
    for name, body in bodies(schedule).items():
        yield from (_in_body(name, violation) for violation in conformance.malformed_body(geometry, body))


def _form_violations(schedule: PathsSchedule) -> list[Violation]:
    geometry = schedule.kernel.geometry
    found: dict[tuple[str, tuple[str, ...]], Violation] = {}
    for name, body in bodies(schedule).items():
        for violation in (*conformance.too_far_ahead(geometry, name, body), *conformance.shared_scalars(body)):
            found.setdefault((violation.kind, violation.places), _in_body(name, violation))
    # An inc that the main loop miscounts is wrong for the tail too, which would be no news.
    pointers = dict(wrong_for_the_tail(schedule)) | conformance.miscounted_incs(geometry, schedule.main)
    return [
        *pointers.values(),
        *conformance.past_the_end(schedule.preloop or ()),
        *conformance.uncleared_accumulators(schedule.preloop or ()),
        *found.values(),
    ]


def _once_per_count(schedule: PathsSchedule, machine: Machine) -> list[Violation]:
    """Without the races that go once the count of another wait is right."""
    races = _races(schedule, machine)
    if sum(race.wait is not None for race in races) < 2:
        return races
    recounts = recounted(schedule, races, with_counts, partial(_races, machine=machine)).recounts
    return [race for race in races if race.wait is None or (race.wait, race.counter) in recounts]


def _races(schedule: PathsSchedule, machine: Machine) -> list[Violation]:
    """The machine's findings, without those that only repeat another."""
    miscounted = conformance.miscounted_incs(schedule.kernel.geometry, schedule.main)
    findings = find_races(under_every_merge(schedule, machine))
    findings = [each for each in findings if (_INC_BEHIND.get(each.fault), each.tensor) not in miscounted]
    blamed = {_blame(finding) for finding in findings if not _involves_preloop(finding)}
    news = [finding for finding in findings if not (_involves_preloop(finding) and _blame(finding) in blamed)]
    return list(worded(schedule, news))


def _blame(finding: Finding) -> tuple[str, Sequence[str]]:
    return WORDING[finding.fault][0], finding.places[:1]


def _involves_preloop(finding: Finding) -> bool:
    return finding.other is not None and finding.other.context.block == PRELOOP


def _excesses(schedule: PathsSchedule, machine: Machine) -> Iterator[str]:
    geometry = schedule.kernel.geometry
    if geometry.lds_bytes > machine.lds.bytes:
        yield (
            f"the {geometry.buffers} buffers need {geometry.lds_bytes:,} bytes of LDS, and {machine.name} has "
            f"{machine.lds.bytes:,}: use a smaller tile or DepthU"
        )
    if (needed := live_vgprs(schedule.kernel, machine, schedule.main)) > machine.registers.vgprs:
        operands = needed - other_vgprs(schedule.kernel, machine)
        yield (
            f"the loop needs about {needed} VGPRs, {operands} of them for operands, and {machine.name} has "
            f"{machine.registers.vgprs}: read later, or use smaller partitions"
        )


def _departures(schedule: PathsSchedule) -> Iterator[str]:
    """Where the schedule needs something else than what TensileLite would put around it."""
    if schedule.order is not None:
        return  # only our module can build an order, and it brings the registers and the preloop too
    if clobbers := two_set_clobbers(schedule.kernel.geometry, schedule.main):
        tensor, slot = clobbers[0]
        yield (
            f"TensileLite's two-set register scheme would overwrite operands of {tensor} that the MFMAs at "
            f"{schedule.main[slot].place(0)} need: assign registers by lifetime, as --format subtile does"
        )
    if list(map(describe, schedule.preloop or ())) != list(map(describe, tensile_preloop(schedule.kernel))):
        yield "the preloop differs from TensileLite's: enter the loop through the one that comes with it"
