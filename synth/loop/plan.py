"""A schedule in terms that all families share."""

from dataclasses import dataclass
from typing import NamedTuple

from synth.loop.graph import Edge
from synth.loop.instruction import Unit


@dataclass(frozen=True)
class Plan:
    """A station for each atom, and the stations whose fences are in use. Wait counts follow from these."""

    # A negative station lies in an earlier iteration's body.
    stations: tuple[int, ...]
    read_waits: frozenset[int] = frozenset()
    load_waits: frozenset[int] = frozenset()
    barriers: frozenset[int] = frozenset()

    @property
    def fences_in_use(self) -> frozenset[int]:
        return self.read_waits | self.load_waits | self.barriers

    def waits(self, unit: Unit) -> frozenset[int]:
        return self.read_waits if unit is Unit.READ else self.load_waits


class Cover(NamedTuple):
    """The fences that protect an edge, as stations counted from its source's own iteration."""

    edge: Edge
    wait: int
    barrier: int | None
