"""Problems for the tests of the solver and the proofs."""

from random import Random

from synth.errors import InputError
from synth.families.cms.schedule import CmsSchedule
from synth.inputs.kernels import KernelOptions, read_kernel
from synth.loop.machine import builtin_machine
from synth.solving.requests import pose

GFX950 = builtin_machine("gfx950")


def problem_of(kernel, machine=None, **settings):
    """`settings` holds limits and kernel options alike, as `synth.solve` takes them."""
    limits = {name: settings.pop(name) for name in list(settings) if name.startswith("max_") or name == "pins"}
    return pose(read_kernel(kernel, KernelOptions(**settings)), machine, **limits)


def machine_with(table, **figures):
    return GFX950.model_copy(update={table: getattr(GFX950, table).model_copy(update=figures)})


def pins_met_by(schedule):
    """Every CMS entry pinned to its own slot, or each Subtile stream to the slots that it spans."""
    if isinstance(schedule, CmsSchedule):
        streams = {} if schedule.mfma_reorder else schedule.slots(0)
        entries = ((key, *entry) for key in streams if key not in ("SYNC", "SNOP") for entry in enumerate(streams[key]))
        return {f"{key}[{index}]": (slot, slot) for key, index, slot in entries}
    slots = {}
    for index, slot in enumerate(schedule.main):
        for node in (node for node in slot.nodes() if node.tensor):
            name = f"{node.kind}({node.tensor})" if node.kind.endswith("inc") else f"{node.kind} {node.tensor}"
            slots.setdefault(name, []).append(index)
    return {name: (min(used), max(used)) for name, used in slots.items()}


def _subtile(rng):
    dtype = rng.choice(("bf16", "fp16", "fp8", "fp4", "mxfp8"))
    depth = rng.choice((64, 128) if dtype.endswith("16") else (128, 256, 256, 512))
    options = {
        "dtype": dtype,
        "arch": rng.choice(("gfx950", "gfx950", "gfx1250")),
        "pgr": rng.randrange(3),
        "wave_group": rng.choice(("2x2", "2x2", "4x1", "1x4")),
        "lds_buffers": rng.choice((2, 2, 3)),
        "partition": rng.choice((None, None, "2x0", "0x2", "2x2", "1x1", "0x1,2")),
        "data_depth": rng.choice((None, depth // 2)) if dtype in ("fp4", "mxfp8") else None,
    }
    return f"{rng.choice((32, 64, 96, 128))}x{rng.choice((32, 64, 96, 128))}x{depth}", options


def _cms(rng):
    dtype = rng.choice(("B", "H", "F8", "I8", "tf32", "tf32"))
    layout = rng.choice(("TN", "NN", "NT", "TT"))
    size = rng.choice((16, 16, 32))
    depth = {"F8": 2048, "I8": 1024}.get(dtype, 512) // size * rng.choice((1, 2, 2))
    kernel = {
        "ProblemType": {"DataType": dtype, "TransposeA": layout[0] == "T", "TransposeB": layout[1] == "T"},
        "MacroTile0": rng.choice((32, 64, 96, 128)),
        "MacroTile1": rng.choice((32, 64, 96, 128)),
        "DepthU": depth,
        "DtlPlusLdsBuf": rng.random() < 0.3,
        "LDSTrInst": rng.random() < 0.4,
        "UsePLRPack": rng.random() < 0.5,
    }
    if size == 32:
        kernel["MatrixInstruction"] = [32, 32, {"F8": 64, "I8": 32}.get(dtype, 16), 1]
    if dtype == "tf32":
        kernel["UseMFMAF32XEmulation"] = rng.random() < 0.6
    return {"kernel": kernel}, {}


def random_kernel(family, seed):
    """A small kernel that fits its machine, with its options."""
    rng = Random(seed)
    while True:
        kernel, options = (_cms if family == "cms" else _subtile)(rng)
        try:
            problem = problem_of(kernel, **options)
            loop, machine = problem.cases[0], problem.machine
        except InputError:
            continue
        if loop.lds_bytes.total <= machine.lds.bytes and loop.vgprs.total <= machine.registers.vgprs:
            return kernel, options
