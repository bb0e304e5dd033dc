"""Bounds from a chain of dependences that returns to its start, some iterations later or even in the same one."""

from collections.abc import Sequence
from itertools import groupby

from synth.loop.circuits import Arc, critical_circuit
from synth.proof.argument import Argument, Term
from synth.proof.delays import Delays, Reason


def longest_circuit(facts: Delays) -> Argument:
    arcs = critical_circuit(facts.size, facts.arcs, facts.branch)
    # Begin with the body, or else where the reason changes, so that no run of like steps is told in two parts.
    changes = (index for index, arc in enumerate(arcs) if arc[4] != arcs[index - 1][4])
    start = max(changes, key=lambda index: (arcs[index][0] == facts.branch, arcs[index][3]), default=0)
    return _argument(facts, arcs[start:] + arcs[:start])


def circuit_through(facts: Delays, steps: Sequence[tuple[int, int]]) -> Argument | None:
    """The circuit through these events, each with the iterations to the next, or None if there is no such circuit."""
    longest = {(arc[0], arc[1], arc[3]): arc for arc in sorted(facts.arcs, key=lambda arc: arc[2])}
    keys = [(event, steps[(index + 1) % len(steps)][0], laps) for index, (event, laps) in enumerate(steps)]
    if not keys or any(key not in longest for key in keys):
        return None
    return _argument(facts, [longest[key] for key in keys])


def _argument(facts: Delays, arcs: Sequence[Arc[Reason]]) -> Argument:
    iterations = sum(arc[3] for arc in arcs)
    return Argument(
        kind="circuit",
        case=facts.loop.case,
        witness=tuple((facts.name(arc[0]), arc[3]) for arc in arcs),
        terms=_delays(arcs) if iterations else _precedences(facts, arcs),
        iterations=iterations,
        premises=tuple(sorted({name for arc in arcs for name in arc[4].premises})),
    )


def _delays(arcs: Sequence[Arc[Reason]]) -> tuple[Term, ...]:
    terms = (term for *_, cycles, _, reason in arcs for term in reason.parts or [(reason.delay, cycles)])
    return tuple((text, sum(cycles for _, cycles in run)) for text, run in groupby(terms, key=lambda term: term[0]))


def _precedences(facts: Delays, arcs: Sequence[Arc[Reason]]) -> tuple[Term, ...]:
    """The circuit as "a comes before b" between instructions, with one term for each run under the same rule."""
    start = next(index for index, arc in enumerate(arcs) if arc[0] in facts.atoms)
    steps: list[tuple[int, int, int, str]] = []
    for source, target, cycles, _, reason in [*arcs[start:], *arcs[:start]]:
        if steps and (source not in facts.atoms or steps[-1][3] == reason.rule):
            source, _, earlier, _ = steps.pop()
            cycles += earlier
        steps.append((source, target, cycles, reason.rule))
    return tuple((f"{facts.name(a)} must precede {facts.name(b)} ({rule})", cycles) for a, b, cycles, rule in steps)
