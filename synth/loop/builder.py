"""Collects a Loop's atoms and edges."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from synth.errors import InputError, unknown_choice
from synth.loop.graph import Atom, Edge, Pin, Rule


class LoopBuilder:
    def __init__(self) -> None:
        self.atoms: list[Atom] = []
        self.edges: list[Edge] = []

    def add(self, atom: Atom) -> int:
        self.atoms.append(atom)
        return len(self.atoms) - 1

    def chain(self, atoms: Iterable[int], rule: Rule, *, required: bool = True, together: bool = False) -> None:
        self.edges += [Edge(*pair, rule, required=required, together=together) for pair in pairwise(atoms)]

    def pins(self, wanted: Mapping[str, tuple[int, int]], slots: Sequence[int]) -> tuple[Pin, ...]:
        """Resolves pins on atoms and streams by name, whatever their letter case and blanks."""
        members: dict[str, list[int]] = {}
        for index, atom in enumerate(self.atoms[:-1]):
            if atom.stream != "MFMA":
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
