"""A kernel's prologue and loops, as lists of (key, index, instruction). A load is named by its operand."""

from Tensile.Components.CustomSchedule import customMainLoopSchedule, hasCustomSchedule


def kernel_body(kernel, lengths, path):
    """`lengths` has each stream's, by operand: that of "GRA" is for the loads of A, whichever stream issues them."""
    kernel = kernel | {"SwapGlobalReadOrder": 0, "UsePLRPack": 0}
    found, _ = hasCustomSchedule(kernel)
    assert found
    streams = {key: list(range(length)) for key, length in lengths.items()}
    for key, side in zip(("GRA", "GRB"), "BA" if kernel["SwapGlobalReadOrder"] else "AB", strict=True):
        streams[key] = ["m0", side] * (lengths[f"GR{side}"] // 2)

    def whole(*keys):
        return [(key, index, item) for key in keys for index, item in enumerate(streams.get(key, ()))]

    last = 3 if kernel["ForceUnrollSubIter"] else 1
    loads = [entry for entry in whole("GRA", "GRB") if entry[2] != "m0"]
    packs = whole(f"PackA{last}", f"PackB{last}") if kernel["UsePLRPack"] else []
    return {
        "prologue": [*loads, *whole(f"LRA{last}", f"LRB{last}"), *packs, *loads],
        "main loop": customMainLoopSchedule(kernel, streams, path),
        # Every wave drains on code path 0.
        "NGL": customMainLoopSchedule(kernel, streams, 0, useGR=0, useLoop=0),
        "NLL": customMainLoopSchedule(kernel, streams, 0, useGR=0, usePLR=0, useGRInc=0, useLoop=0),
    }
