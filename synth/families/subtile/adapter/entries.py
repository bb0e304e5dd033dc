"""One schedule as an entry of the generated module's SCHEDULES."""

from collections.abc import Sequence
from typing import Any

from synth.families.subtile.adapter.refusals import require_buildable, unbuildable
from synth.families.subtile.adapter.register_maps import register_maps
from synth.families.subtile.adapter.upstream import TYPE_TESTS
from synth.families.subtile.geometry import TENSOR_ORDER
from synth.families.subtile.instructions import instruction_count, node_instructions
from synth.families.subtile.interleave import Interleaver
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.order import carried_order, print_order
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule, nodes_of
from synth.families.subtile.text import print_paths, print_preloop
from synth.families.subtile.verdict import completed
from synth.loop.instruction import Unit
from synth.loop.machine import builtin_machine

Entry = dict[str, Any]

_LETTERS = {Unit.READ: "R", Unit.LOAD: "L"}
# TensileLite's exits jump over every copy of the loop and its drains, with a branch of 16 bits.
_BRANCH_REACH_BYTES = 128 * 1024
_INSTRUCTION_BYTES = 8


def entry(schedule: PathsSchedule, remarks: Sequence[str]) -> Entry:
    schedule = completed(schedule)
    require_buildable(schedule)
    kernel, main = schedule.kernel, schedule.main
    geometry, interleaver = kernel.geometry, Interleaver(kernel, builtin_machine(kernel.arch))
    drains = {"ngll": schedule.ngll, "nll": schedule.nll}
    bodies = {"paths": main} | {name: body for name, body in list(drains.items())[2 - geometry.pgr :] if body}
    orders = {
        name: carried_order(geometry, main, schedule.order, body) if schedule.order else interleaver.order(body)
        for name, body in bodies.items()
    }
    registers = register_maps(schedule)
    nodes = (node for body in bodies.values() for node in nodes_of(body))
    size = geometry.mfmas * len(bodies) + sum(instruction_count(geometry, node) for node in nodes)
    if registers["copies"] * size * _INSTRUCTION_BYTES > _BRANCH_REACH_BYTES:
        problem = f"its registers need {registers['copies']} copies of the loop, more code than a branch can cross"
        raise unbuildable(kernel, f"{problem}: use a smaller DepthU, or another --partition")
    return {
        "name": kernel.name,
        "remarks": list(remarks),
        "kernel": kernel_key(kernel),
        "partition": [list(geometry.sizes_m), list(geometry.sizes_n)],
        "instructions": _letters(kernel),
        "preloop": print_preloop(schedule.preloop or ()),
        **{name: print_paths(body) for name, body in bodies.items()},
        "order": {name: print_order(order) for name, order in orders.items()},
        "registers": registers,
    }


def kernel_key(kernel: SubtileKernel) -> dict[str, Any]:
    """What a solution must have. Its partition is left out, since the module imposes ours."""
    config = kernel.config
    atoms = {side + name: getattr(config, side + name) for side in ("lr", "gr") for name in TENSOR_ORDER}
    return {
        "dataType": TYPE_TESTS[kernel.kernel.dtype],
        "MIWaveGroup": list(kernel.kernel.MIWaveGroup),
        "config": config.model_dump(include={"numMFMATilesM", "numMFMATilesN", "numSubIterK", "pgr"}),
        "granularities": {name: atom and [atom.mn, atom.k] for name, atom in atoms.items()},
    }


def _letters(kernel: SubtileKernel) -> dict[str, str]:
    """The instructions of each inc, and of one atom of each transfer."""
    geometry, machine = kernel.geometry, builtin_machine(kernel.arch)
    return {
        f"{kind} {name}": "".join(
            _LETTERS.get(instruction.cost.unit, ".")
            for instruction in node_instructions(geometry, machine, Node(kind, name, 0, range(1), range(1)))
        )
        for name in geometry.tensors
        for kind in (NodeKind.LR, NodeKind.GR, NodeKind.LR_INC, NodeKind.GR_INC)
    }
