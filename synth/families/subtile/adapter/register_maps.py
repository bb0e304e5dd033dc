"""The register tile of each read and each MFMA operand, as the generated module takes them."""

from math import lcm
from typing import Any

from synth.families.subtile.adapter.refusals import unbuildable
from synth.families.subtile.lifetimes import colour_by_lifetime, lifetimes
from synth.families.subtile.paths import NodeKind, PathsSchedule


def register_maps(schedule: PathsSchedule) -> dict[str, Any]:
    """By lifetime, so the loop takes the registers that its result states, and no more."""
    main, lives = schedule.main, lifetimes(schedule.kernel.geometry, schedule.main)
    colourings = {name: colour_by_lifetime(lives[name], len(main)) for name in lives}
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
    copies = lcm(*(colouring.period for colouring in colourings.values()))
    return {"copies": copies, "rotation": rotation, "entry": entry, "slots": slots}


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
