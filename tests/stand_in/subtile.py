"""Builds a Subtile kernel with a patched copy of the stand-in, and runs what it emits."""

import importlib
from collections import Counter
from types import SimpleNamespace

from tests.stand_in import checkout

_TYPE_TESTS = {"isBFloat16": ["bf16"], "isHalf": ["fp16"], "is8bitFloat": ["fp8", "mxfp8"], "isFloat4": ["fp4"]}


def built(folder, kernel, *, free_vgprs=256, **changes):
    """The items that mainLoop() emits for the solution of this kernel."""
    given = kernel.kernel
    data_type = SimpleNamespace(
        **{test: lambda names=names: given.dtype in names for test, names in _TYPE_TESTS.items()}
    )
    problem = {"DataTypeA": data_type, "DataTypeB": data_type, "TransposeA": True, "TransposeB": False}
    solution = {"ISA": [9, 5, 0], "ProblemType": problem, "MIWaveGroup": list(given.MIWaveGroup)}
    states = SimpleNamespace(regCaps={"MaxVgpr": 256})
    is_8_bit = given.dtype in _TYPE_TESTS["is8bitFloat"]
    for name, tile, waves in zip("ab", (given.MacroTile0, given.MacroTile1), given.MIWaveGroup, strict=True):
        info = SimpleNamespace(
            localMMATileGrid=(tile // 16 // waves, given.DepthU // given.MatrixInst[2]),
            subtileShape=(1, 1 if is_8_bit else 2),
            loadRatioGR=given.MIWaveGroup[0] * given.MIWaveGroup[1] / (2 * waves),
            mmaTileRegCount=8 if is_8_bit else 4,
        )
        for state in [name, f"mxs{name}"] if kernel.config.scaled else [name]:
            setattr(states, state, SimpleNamespace(tileInfo=info))
    writer = SimpleNamespace(states=states, vgprPool=SimpleNamespace(size=lambda: 256, available=lambda: free_vgprs))
    with checkout.imported(folder):
        main_loop = importlib.import_module("Tensile.Components.Subtile.Kernel").mainLoop
        return main_loop(writer, solution | {"PrefetchGlobalRead": kernel.config.pgr} | changes).flatitems()


def executed(items, trips):
    """The instructions that run at this trip count, without the loop's control."""
    labels = {item.name: index for index, item in enumerate(items) if hasattr(item, "name")}
    ran, index = [], 0
    while index < len(items):
        item, index = items[index], index + 1
        match getattr(item, "action", None):
            case "jump":
                index = labels[item.operands[0]]
            case "jump if at most":
                index = labels[item.operands[1]] if trips <= item.operands[0] else index
            case "count down":
                trips -= 1
            case str():
                ran.append(item)
    return ran


def products(ran):
    """How often each MFMA found its operands of each iteration in its registers, and where the pointers end."""
    pointers, lds, registers, found = Counter(), {}, {}, Counter()
    for instruction in ran:
        match instruction.action, instruction.operands:
            case ("gr_inc" | "lr_inc") as inc, (tensor,):
                pointers[inc, tensor] += 1
            case "load", (tensor, tiles, steps):
                version = pointers["gr_inc", tensor]
                lds |= {(tensor, version % 2, tile, step): version for tile in tiles for step in steps}
            case "read", (tensor, tile, step, register):
                registers[tensor, register] = tile, step, lds[tensor, pointers["lr_inc", tensor] % 2, tile, step]
            case "mfma", (a, b, step, operands):
                held = [registers[tensor, register] for tensor, register, *_ in operands]
                assert [each[:2] for each in held] == [each[2:] for each in operands]
                (version,) = {each[2] for each in held}
                found[version, a, b, step] += 1
    return found, pointers
