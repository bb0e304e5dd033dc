"""The register tile of each read and each MFMA operand, as the generated module takes them."""

from math import lcm
from typing import Any

from synth.families.subtile.adapter.refusals import unbuildable
from synth.families.subtile.lifetimes import Colouring, colour_by_lifetime, lifetimes
from synth.families.subtile.paths import NodeKind, PathsSchedule
from synth.families.subtile.registers import colour_by_sets, reservation_fits, two_sets_hold
from synth.loop.machine import builtin_machine


def register_maps(schedule: PathsSchedule) -> dict[str, Any]:
    """By lifetime, unless TensileLite's two sets hold, fit, and need fewer copies of the loop."""
    kernel, main = schedule.kernel, schedule.main
    geometry, lives = kernel.geometry, lifetimes(kernel.geometry, main)
    options = [{name: colour_by_lifetime(lives[name], len(main)) for name in lives}]
    if two_sets_hold(geometry, main) and reservation_fits(kernel, builtin_machine(kernel.arch)):
        options.append({name: colour_by_sets(geometry, name, lives[name]) for name in lives})
    colourings = min(options, key=_copies)
    entry: dict[str, dict[int, dict[int, int]]] = {name: {} for name in lives}
    slots: list[dict[str, Any]] = [{"reads": {}, "uses": {name: {} for name in lives}} for _ in main]
    for name, colouring in colourings.items():
        for life, written in colouring.written.items():
            tile, step = life.atom.tiles.start, life.atom.steps.start
            slots[life.slot]["reads"].setdefault(life.node.number, {})[tile] = written
            for use in life.uses:
                slots[use]["uses"][name][tile] = colouring.entry.get(life, written)
            if life in colouring.entry:
                entry[name].setdefault(step, {})[tile] = colouring.entry[life]
    _require_entry_reads(schedule, entry)
    rotation = {name: colouring.rotation for name, colouring in colourings.items()}
    return {"copies": _copies(colourings), "rotation": rotation, "entry": entry, "slots": slots}


def _copies(colourings: dict[str, Colouring]) -> int:
    return lcm(*(colouring.period for colouring in colourings.values()))


def _require_entry_reads(schedule: PathsSchedule, entry: dict[str, dict[int, dict[int, int]]]) -> None:
    read = {
        (node.tensor, atom.steps.start, atom.tiles.start)
        for node in schedule.preloop or ()
        if node.kind is NodeKind.LR
        for atom in schedule.kernel.geometry.tensors[node.tensor].read_atoms(node.tiles, node.steps)
    }
    held = {(name, step, tile) for name, steps in entry.items() for step, tiles in steps.items() for tile in tiles}
    if read != held:
        name, step, tile = min(read ^ held)
        problem = f"the preloop and the loop's MT n+1 reads disagree on tile {tile} of {name} at subIterK {step}"
        raise unbuildable(schedule.kernel, f"{problem}: remove the read that no MFMA uses")
