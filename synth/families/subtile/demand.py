"""The registers that a Subtile config needs, whatever its schedule."""

from collections.abc import Collection

from synth.families.subtile import operations
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.registers import other_vgprs, tail_tiles
from synth.loop.graph import Demand
from synth.loop.machine import Machine


def register_demand(kernel: SubtileKernel, machine: Machine, reread: Collection[str]) -> Demand:
    """What the config reserves: under PGR 1 and 2, room to read the next slot's operands during this one's MFMAs."""
    geometry = kernel.geometry
    loop = {name: operations.least_tiles(geometry, tensor, reread) for name, tensor in geometry.tensors.items()}
    purpose = "in use and prefetched" if geometry.pgr else "in use"
    options = [
        Demand(
            (
                *((f"{n} tiles of {name} {why}", n * geometry.tensors[name].vgprs) for name, n in tiles.items()),
                ("addresses and accumulators", other_vgprs(kernel, machine)),
            )
        )
        for tiles, why in ((loop, purpose), (tail_tiles(geometry), "for the K-remainder loop"))
    ]
    return max(options, key=lambda demand: demand.total)


def tensors_to_reread(kernel: SubtileKernel, machine: Machine, vgprs: int) -> tuple[str, ...]:
    """The fewest tensors whose tiles must be read again in each partition for the rest to stay in registers."""
    everything = tuple(kernel.geometry.tensors)
    options = [(), ("B",), ("A",), ("A", "B")]
    return next((names for names in options if register_demand(kernel, machine, names).total <= vgprs), everything)
