"""Collects a Loop's atoms and edges."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from synth.errors import InputError, unknown_choice
from synth.loop.graph import Atom, Edge, Exclusion, Pin, Rule, descendants_in, precedence_of
from synth.loop.instruction import Kind


class LoopBuilder:
    def __init__(self) -> None:
        import networkx as nx

        self.atoms: list[Atom] = []
        self.graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()

    def add(self, atom: Atom) -> int:
        self.graph.add_node(len(self.atoms))
        self.atoms.append(atom)
        return len(self.atoms) - 1

    def link(self, *edges: Edge) -> None:
        for edge in edges:
            self.graph.add_edge(edge.source, edge.target, edge=edge)

    def chain(self, atoms: Iterable[int], rule: Rule, *, required: bool = True, together: bool = False) -> None:
        self.link(*(Edge(*pair, rule, required=required, together=together) for pair in pairwise(atoms)))

    def unsettled(self, exclusions: Iterable[Exclusion]) -> tuple[Exclusion, ...]:
        """The exclusions that the edges leave open. One whose intruder has only one side left becomes an edge."""
        pending = list(exclusions)
        while True:
            later, still_open, linked = descendants_in(precedence_of(self.graph)), [], set()
            for first, last, intruder, rule in pending:
                if later[intruder] >> first & 1 or later[last] >> intruder & 1:
                    continue
                if later[intruder] >> last & 1:
                    linked.add((intruder, first, rule))
                elif later[first] >> intruder & 1:
                    linked.add((last, intruder, rule))
                else:
                    still_open.append(Exclusion(first, last, intruder, rule))
            if not linked:
                return tuple(still_open)
            # What forced the side may be an edge that only narrows the search.
            self.link(*(Edge(*edge, required=False) for edge in sorted(linked)))
            pending = still_open

    def pins(self, wanted: Mapping[str, tuple[int, int]], slots: Sequence[int]) -> tuple[Pin, ...]:
        """Resolves pins on atoms and streams by name, whatever their letter case and blanks."""
        members: dict[str, list[int]] = {}
        for index, atom in enumerate(self.atoms[:-1]):
            if atom.kind is not Kind.MFMA:
                for name in (atom.stream, atom.name):
                    members.setdefault(plain_name(name), []).append(index)
        pins = []
        for name, (first, last) in wanted.items():
            if plain_name(name) not in members:
                streams = dict.fromkeys(self.atoms[atoms[0]].stream for atoms in members.values())
                raise unknown_choice("atom or stream to pin", name, streams)
            if not slots[0] <= first <= last <= slots[-1]:
                raise InputError(f"{name} is pinned to {first}..{last}, but slots run from {slots[0]} to {slots[-1]}")
            pins.append(Pin(name, tuple(members[plain_name(name)]), first, last))
        return tuple(pins)


def plain_name(name: str) -> str:
    """The spelling in which pins are compared."""
    return "".join(name.lower().split())
