"""Bounds from accesses that follow one of the Loop's own barriers, and must have arrived when it comes round again."""

from collections.abc import Iterator

from synth.loop.graph import Guard, Rule
from synth.loop.instruction import Unit
from synth.proof.argument import Argument
from synth.proof.delays import Delays
from synth.proof.premises import PIPES, of_rule
from synth.proof.resources import work

_RULES = (Rule.BARRIER, Rule.MEMORY_ORDER)


def rounds(facts: Delays) -> Iterator[Argument]:
    """One for each barrier and pipe that has such accesses."""
    import networkx as nx

    edges = [edge for edge in facts.edges if edge.rule in _RULES]
    order: nx.DiGraph[int] = nx.DiGraph(edge[:2] for edge in edges if not edge.distance)
    for barrier in filter(order.has_node, facts.on_unit(Unit.BARRIER)):
        later, no_later = nx.descendants(order, barrier), {barrier, *nx.ancestors(order, barrier)}
        awaited = {
            edge.source
            for edge in edges
            if edge.guard is Guard.WAIT and (not edge.distance or (edge.distance == 1 and edge.target in no_later))
        }
        for unit, pipe in PIPES.items():
            members = [access for access in facts.on_unit(unit) if access in later and access in awaited]
            if members and pipe in facts.premises:
                yield Argument(
                    kind="round",
                    case=facts.loop.case,
                    subject=pipe.value,
                    witness=((facts.name(barrier), 1),),
                    terms=(
                        (f"the barrier of {facts.name(barrier)}", facts.loop.atoms[barrier].cost.issue),
                        *work(facts, pipe, members),
                        ("the latency of the last", facts.machine.pipe(unit).latency),
                        ("a wait for it, before that barrier comes again", facts.machine.issue.slot),
                    ),
                    iterations=1,
                    premises=tuple(sorted({pipe.value, *(of_rule(edge.rule) for edge in edges)})),
                )
