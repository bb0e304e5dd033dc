"""TensileLite's register reservation, and whether a loop can live in it."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from synth.families.subtile.config import MI_SIZE
from synth.families.subtile.geometry import Geometry, Tensor
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.lifetimes import Lifetime, lifetimes, live_tile_peaks
from synth.families.subtile.paths import Body, Slot
from synth.families.subtile.placement import place_reads
from synth.loop.machine import Machine

# Estimates of what addressing takes, beside one offset per load of a data atom.
_BASE_VGPRS = 12
_SCALE_ADDRESS_VGPRS = 6
_FP8_ADDRESS_VGPRS = 1


class Clobber(NamedTuple):
    """An operand of the MFMAs of `slot` whose registers another read has taken."""

    tensor: str
    slot: int


def address_vgprs(geometry: Geometry) -> int:
    """An estimate, which no build has confirmed."""
    a, b = geometry.tensors["A"], geometry.tensors["B"]
    addresses = _BASE_VGPRS + (0 if geometry.tdm else a.loads_per_atom + b.loads_per_atom)
    if geometry.dtype.scaled:
        return addresses + _SCALE_ADDRESS_VGPRS
    return addresses + (_FP8_ADDRESS_VGPRS if geometry.dtype.bits == 8 else 0)


def other_vgprs(kernel: SubtileKernel, machine: Machine) -> int:
    """The VGPRs that hold no operand: addresses, and accumulators that the AGPRs cannot take."""
    geometry = kernel.geometry
    accumulators = geometry.mfmas // geometry.steps * MI_SIZE * MI_SIZE // geometry.target.wave_sizes[0]
    return address_vgprs(geometry) + max(0, accumulators - machine.registers.agprs)


def tail_tiles(geometry: Geometry) -> dict[str, int]:
    """The register tiles of the K-remainder loop: one set of all tiles."""
    return {name: tensor.tiles // tensor.read.mn for name, tensor in geometry.tensors.items()}


def operand_vgprs(geometry: Geometry, peaks: Mapping[str, int]) -> int:
    """The VGPRs for `peaks` register tiles of each tensor, or for the K-remainder loop if it needs more."""
    needs = (peaks, tail_tiles(geometry))
    return max(sum(tiles[name] * tensor.vgprs for name, tensor in geometry.tensors.items()) for tiles in needs)


def live_vgprs(kernel: SubtileKernel, machine: Machine, body: Body) -> int:
    """All the VGPRs of a loop whose operands are assigned by lifetime."""
    return operand_vgprs(kernel.geometry, live_tile_peaks(kernel.geometry, body)) + other_vgprs(kernel, machine)


def reserved_tiles(geometry: Geometry) -> dict[str, int]:
    """The register tiles that TensileLite reserves for each tensor."""
    if geometry.multi_du:
        return live_tile_peaks(geometry, _baseline_reads(geometry))
    sizes = (geometry.sizes_m, geometry.sizes_n)
    width = sum if _sets_span_axis(geometry) else max
    return {name: _sets(geometry) * width(sizes[t.axis]) // t.read.mn for name, t in geometry.tensors.items()}


def reservation_fits(kernel: SubtileKernel, machine: Machine) -> bool:
    operands = operand_vgprs(kernel.geometry, reserved_tiles(kernel.geometry))
    return operands + other_vgprs(kernel, machine) <= machine.registers.vgprs


def two_sets_hold(geometry: Geometry, body: Body) -> bool:
    """Whether TensileLite's allocation runs this loop correctly. Under multi-DU it allocates by lifetime."""
    return not two_set_clobbers(geometry, body)


def two_set_clobbers(geometry: Geometry, body: Body) -> list[Clobber]:
    if geometry.multi_du:
        return []
    clobbers = set()
    for name, lives in lifetimes(geometry, body).items():
        tensor = geometry.tensors[name]
        writes = defaultdict(set)
        for lap in (-1, 0, 1):
            for life in lives:
                writes[_register(geometry, tensor, life, lap)].add((life.start + lap * len(body), lap, life.atom))
        for life in (life for life in lives if life.uses):
            for time, lap, atom in writes[_register(geometry, tensor, life, 0)]:
                if time >= life.start and (lap, atom) != (0, life.atom):
                    clobbers |= {Clobber(name, use) for use in life.uses if use >= time}
    return sorted(clobbers)


def _register(geometry: Geometry, tensor: Tensor, life: Lifetime, iteration: int) -> tuple[int, int]:
    """The set that an atom is read into, and its place there."""
    chunk = iteration * _chunks(geometry, tensor) + life.atom.steps.start // tensor.read.k
    tile = life.atom.tiles.start
    if not _sets_span_axis(geometry):
        tile -= max(part[tensor.axis].start for part in geometry.partitions if part[tensor.axis].start <= tile)
    return chunk % _sets(geometry), tile


def _sets(geometry: Geometry) -> int:
    return 2 if geometry.pgr else 1


def _chunks(geometry: Geometry, tensor: Tensor) -> int:
    return geometry.steps // tensor.read.k


def _sets_span_axis(geometry: Geometry) -> bool:
    return any(_chunks(geometry, tensor) == 1 for tensor in geometry.tensors.values())


def _baseline_reads(geometry: Geometry) -> Body:
    slots = zip(geometry.slots, map(tuple, place_reads(geometry)), strict=True)
    return tuple(Slot(*shape, (), (reads,)) if geometry.pgr else Slot(*shape, reads) for shape, reads in slots)
