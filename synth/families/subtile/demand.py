"""The registers that a Subtile config needs, before it has a schedule."""

from collections.abc import Collection

from synth.families.subtile import operations
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.registers import operand_vgprs, other_vgprs, tail_tiles
from synth.loop.graph import Demand
from synth.loop.machine import Machine


def least_demand(kernel: SubtileKernel, machine: Machine) -> Demand:
    """What no schedule can do without. A loop that reads just in time needs no more, under any PGR."""
    tensors = kernel.geometry.tensors
    operands = (
        (f"{tiles} tiles of {name} for the K-remainder loop", tiles * tensors[name].vgprs)
        for name, tiles in tail_tiles(kernel.geometry).items()
    )
    return Demand((*operands, ("addresses and accumulators", other_vgprs(kernel, machine))))


def prefetching_vgprs(kernel: SubtileKernel, machine: Machine, reread: Collection[str]) -> int:
    """What a fast loop needs: under PGR 1 and 2, room to read the next slot's operands during this one's MFMAs."""
    geometry = kernel.geometry
    tiles = {name: operations.least_tiles(geometry, tensor, reread) for name, tensor in geometry.tensors.items()}
    return operand_vgprs(geometry, tiles) + other_vgprs(kernel, machine)


def tensors_to_reread(kernel: SubtileKernel, machine: Machine, vgprs: int) -> tuple[str, ...]:
    """The fewest tensors whose tiles must be read again in each partition for the rest to stay in registers."""
    everything = tuple(kernel.geometry.tensors)
    options = [(), ("B",), ("A",), ("A", "B")]
    return next((names for names in options if prefetching_vgprs(kernel, machine, names) <= vgprs), everything)
