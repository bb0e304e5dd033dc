"""How the lanes of one read collide on the LDS banks."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from synth.errors import InputError
from synth.layout.operand import OperandTile
from synth.loop.machine import DEFAULT_ARCH, Machine, builtin_machine


@dataclass(frozen=True)
class Banks:
    """A machine's LDS as reads of one width meet it. Addresses here count bytes, one per lane."""

    count: int
    word_bytes: int
    read_bytes: int
    lane_groups: tuple[tuple[int, ...], ...]

    def words(self, address: int) -> range:
        """The words that one lane's read touches. Word w lies in bank w % count."""
        return range(address // self.word_bytes, (address + self.read_bytes - 1) // self.word_bytes + 1)

    def depths(self, addresses: Sequence[int], group: Sequence[int]) -> Counter[int]:
        """Per bank, the words that a group asks of it. Lanes that read the same word share one access."""
        words = {word for lane in group for word in self.words(addresses[lane])}
        return Counter(word % self.count for word in words)

    def group_ways(self, addresses: Sequence[int], group: Sequence[int]) -> int:
        return max(self.depths(addresses, group).values())

    def ways(self, addresses: Sequence[int]) -> int:
        return max(self.group_ways(addresses, group) for group in self.lane_groups)

    def worst(self, reads: Sequence[Sequence[int]]) -> Sequence[int]:
        """The first of the reads with most ways."""
        # Moving a whole read by some words only rotates the banks, so most reads repeat an earlier one.
        distinct: dict[tuple[int, ...], Sequence[int]] = {}
        for read in reads:
            origin = read[0] - read[0] % self.word_bytes
            distinct.setdefault(tuple([address - origin for address in read]), read)
        return max(distinct.values(), key=self.ways)


def banks_for(tile: OperandTile, machine: Machine | None) -> Banks:
    machine = machine or builtin_machine(DEFAULT_ARCH)
    lds = machine.lds
    # A read of less than a word is served like one of a word.
    width = max(tile.read_bytes, lds.bank_bytes)
    groups = [tuple(lane for lane in group if lane < tile.wave_size) for group in lds.lane_groups.get(width, [])]
    if sorted(lane for group in groups for lane in group) != list(range(tile.wave_size)):
        raise InputError(
            f"{machine.name} does not say how it serves {tile.wave_size} lanes that read {width} bytes: "
            f"list each lane once in lds.lane_groups.{width}"
        )
    return Banks(lds.banks, lds.bank_bytes, tile.read_bytes, tuple(filter(None, groups)))
