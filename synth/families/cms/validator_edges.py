"""What TensileLite's validator asks of reads and packs by formulas of its own, whatever their real operands are."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.operands import Half, Operands
from synth.families.cms.validator.pack_rules import NEEDS, SCRATCH_ENTRIES
from synth.loop.graph import Edge, Guard, Rule

# An MFMA may read a conversion's result two slots later.
_CONVERSION_STATES = 2


class ValidatorEdges:
    def __init__(self, kernel: CmsKernel, mfma_reorder: Sequence[int], atoms: Mapping[str, list[int]]) -> None:
        self._kernel, self._atoms = kernel, atoms
        self._operands, self._mfmas = Operands(kernel, mfma_reorder), atoms["MFMA"]

    def edges(self) -> Iterator[Edge]:
        for half in (Half(side, upcoming) for side in streams.SIDES for upcoming in (False, True)):
            for index, read in enumerate(self._stream("LR", half)):
                user = self._mfmas[self._operands.read_deadline(half, index)]
                yield Edge(read, user, Rule.OPERAND, Guard.WAIT, int(half.upcoming))
            if streams.packs(self._kernel, half.side).length:
                yield from self._packs(half)

    def _stream(self, prefix: str, half: Half) -> list[int]:
        return self._atoms[f"{prefix}{half.side}{streams.next_suffix(self._kernel) if half.upcoming else 0}"]

    def _packs(self, half: Half) -> Iterator[Edge]:
        shape = streams.packs(self._kernel, half.side)
        packs, reads = self._stream("Pack", half), self._stream("LR", half)
        # Without UsePLRPack the next iteration packs these reads itself.
        deferred = half.upcoming and not self._kernel.use_plr_pack
        for pack, source in zip(packs, self._operands.pack_sources(half.side), strict=True):
            if source is not None:
                yield Edge(reads[source], pack, Rule.OPERAND, Guard.WAIT, int(deferred), required=False)
        for tile, start in enumerate(range(shape.swaps, shape.length, shape.group_size)):
            group, laps = packs[start:][: shape.group_size], int(half.upcoming and not deferred)
            if not self._kernel.is_tf32:
                user = self._mfmas[self._operands.pack_deadline(half, tile, low_part=False)]
                yield from (Edge(pack, user, Rule.PACK, distance=laps) for pack in group)
                continue
            yield from self._within_group(group)
            for conversions, low_part in ((group[:4], False), (group[-1:], True)):
                user = self._mfmas[self._operands.pack_deadline(half, tile, low_part)]
                yield from (
                    Edge(pack, user, Rule.PACK, distance=laps, states=_CONVERSION_STATES) for pack in conversions
                )

    def _within_group(self, group: list[int]) -> Iterator[Edge]:
        if len(group) == 10:
            # A conversion reads a 4x4 MFMA's result five slots later at the soonest; two MFMAs always span that.
            for mfma, conversion in ((4, 8), (5, 6)):
                yield Edge(group[mfma], group[conversion], Rule.PACK, required=False, separation=2)
            yield from (Edge(*pair, Rule.PACK, required=False) for pair in pairwise(group[:6]))
        else:
            yield Edge(group[3], group[20], Rule.PACK, required=False)
            # These pairs share one scratch register, and nothing comes between two entries in the same gap.
            for first in SCRATCH_ENTRIES[::2]:
                yield Edge(group[first], group[first + 1], Rule.PACK, required=False, together=True)
        needs = NEEDS[len(group)].items()
        yield from (Edge(group[source], group[entry], Rule.PACK) for entry, sources in needs for source in sources)
