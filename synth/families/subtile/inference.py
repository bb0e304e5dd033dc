"""A best guess at the kernel behind a bare paths text."""

from math import gcd
from typing import Any

from synth.errors import InputError
from synth.families.subtile.config import SCALE_READ
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, NodeKind


def infer_kernel(main: Body) -> SubtileKernel:
    """The text shows tiles, steps, partitions and PGR. The rest is taken to be the commonest choice."""
    nodes = [node for slot in main for node in slot.nodes()]
    loads = [node for node in nodes if node.kind is NodeKind.GR]
    data_loads = [load for load in loads if load.tensor in ("A", "B")]
    if not data_loads:
        raise InputError("the text has no GR of A or B to tell its kernel by: name the kernel with --kernel")
    steps = max(slot.step for slot in main) + 1
    slice_steps = max(1, steps // (max(node.uid or 0 for node in nodes) + 1))
    load_steps = gcd(slice_steps, *(len(load.steps) for load in data_loads))
    tdm = load_steps > 2
    config: dict[str, Any] = {
        "numSubIterK": slice_steps,
        "pgr": max(load.mt for load in loads),
        "grPlacement": "BUNCHED" if tdm else "SPREAD",
    }
    for name, axis, parts in (("A", "M", {s.tiles_a for s in main}), ("B", "N", {s.tiles_b for s in main})):
        sizes = [len(part) for part in sorted(parts, key=lambda part: (part.start, part.stop))]
        tiles = sum(sizes)
        config |= {f"numMFMATiles{axis}": tiles, f"partitionSize{axis}": sizes if len(sizes) > 1 else 0}
        config[f"gr{name}"] = {"mn": tiles if tdm else 1, "k": load_steps}
        if any(node.tensor.startswith("S") for node in nodes):
            config |= {f"lrS{name}": SCALE_READ, f"grS{name}": {"mn": tiles, "k": steps}}
    return SubtileKernel.from_record({"config": config})
