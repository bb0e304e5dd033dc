"""Runs a program on the abstract machine, and applies every rule."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import product

from synth.checker.finding import Fault, Finding
from synth.checker.lds import Accesses, loads_land_first, pointer_findings, reads_finish_first
from synth.checker.program import Program
from synth.checker.registers import WaitStates, operand_findings
from synth.checker.trace import Trace


def find_races(program: Program, trip_counts: Iterable[int] | None = None) -> list[Finding]:
    """Each distinct fault, once. The longest run comes first, so a fault of the main loop is cited there."""
    found: dict[Hashable, Finding] = {}
    for finding in findings(program, trip_counts):
        found.setdefault(finding.identity, finding)
    # A pair that races within one code path races across them too, which would be no news.
    within = {finding.places[:2] for finding in found.values() if not finding.crosses_paths}
    return [finding for finding in found.values() if not (finding.crosses_paths and finding.places[:2] in within)]


def is_race_free(program: Program) -> bool:
    return next(findings(program), None) is None


def findings(program: Program, trip_counts: Iterable[int] | None = None) -> Iterator[Finding]:
    """Every fault, as often as it occurs."""
    wait_states = WaitStates(program.wait_states) if program.wait_states else None
    for trips in sorted(trip_counts or program.trip_counts, reverse=True):
        has_main_loop = trips > len(program.code_paths[0].drains)
        traces, runs = [], []
        for index, path in enumerate(program.code_paths):
            run = path.preloop, path.loop if has_main_loop else None, path.drains
            if run not in runs:
                runs.append(run)
                traces.append(Trace(program, index, trips))
        if traces[0].iterations != trips:
            yield Finding(Fault.TRIP_COUNT, number=trips)
            continue
        for trace in traces:
            if program.has_advances:
                yield from pointer_findings(program, trace)
            yield from operand_findings(trace, program.reuses_registers)
            if wait_states:
                yield from wait_states.findings(trace)
        accesses = [Accesses(program, trace) for trace in traces]
        for loader, reader in sorted(product(accesses, repeat=2), key=lambda pair: pair[0] is not pair[1]):
            yield from loads_land_first(loader, reader)
            yield from reads_finish_first(loader, reader)
