"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from synth.cli.output import require_apart
from synth.inputs.options import ASSEMBLY_OPTIONS, KernelOptions
from synth.solving.requests import given_machine

Command = Callable[..., None]

KERNEL_HELP = "A tile such as 256x256x64, a kernel name, or a file of assembly, JSON, TOML or Tensile YAML."

KernelArgument = Annotated[str, Argument(metavar="KERNEL", help=KERNEL_HELP, show_default=False)]
Kernel = Annotated[
    str | None,
    Option("--kernel", help=f"The schedule's kernel, in place of its own. {KERNEL_HELP} In assembly: its name."),
]
Family = Annotated[str | None, Option(help="subtile (the default for a bare tile) or cms.")]
Dtype = Annotated[
    str | None, Option(help="bf16 (default), fp16, fp8; Subtile also fp4, mxfp8; CMS also bf8, fp8_bf8, int8, tf32.")
]
Layout = Annotated[
    str | None, Option(help="TN (default), NN, NT or TT. Implies CMS; picks a pasted function's branch.")
]
Arch = Annotated[str | None, Option(help="gfx950 (default), gfx1250 for Subtile with TDM, or gfx942 for assembly.")]
MachineFile = Annotated[
    Path | None, Option("--machine", help="A machine file, in place of the shipped one or a result's own.")
]
Pgr = Annotated[str | None, Option(metavar="N", help="Subtile's prefetch depth: 0, 1 or 2 (default).")]
WaveGroup = Annotated[str | None, Option(help="2x2, 4x1 or 1x4.")]
Partition = Annotated[
    str | None,
    Option(
        help="Subtile partition sizes in a wave's tiles: 4x4, 0x2 (0 is the whole axis), 8x3,5. Default: by registers."
    ),
]
LdsBuffers = Annotated[str | None, Option(metavar="N", help="2 (default) or 3.")]
DataDepth = Annotated[str | None, Option(metavar="N", help="Multi-DU: how much of DepthU one load of data covers.")]
LdsLayout = Annotated[str | None, Option(help="Both sides' LDS layout: pad:8, swizzle:3,3,3 or 'row*64+col'.")]
Label = Annotated[str | None, Option(help="In assembly: a label of the loop that is meant. Default: the main loops.")]
Waves = Annotated[
    str | None, Option(metavar="N", help="In assembly: the waves on a SIMD. Default: by its registers and LDS.")
]
TimeLimit = Annotated[
    float,
    Option(metavar="SECONDS", help="Converted to a fixed amount of work, so that equal input gives equal output."),
]
MaxBarriers = Annotated[int | None, Option(help="Allow at most this many barriers per iteration.")]
MaxVgprs = Annotated[int | None, Option(help="Allow at most this many VGPRs.")]
BeyondTensile = Annotated[
    bool,
    Option(
        "--beyond-tensile",
        help="Let in what TensileLite cannot run: Subtile with three LDS buffers, or with registers by lifetime.",
    ),
]
Format = Annotated[
    str | None,
    Option(
        "--format",
        help="paths, subtile, cms, cms-branch, patch, tensile-yaml, listing, json, html or perfetto. "
        "Default: the family's own.",
    ),
]
Against = Annotated[
    Path | None, Option(metavar="PATH", help="For --format patch: TensileLite's folder, or its CustomSchedule.py.")
]
Output = Annotated[Path | None, Option("--output", "-o", help="Write here instead of to standard output.")]

_KERNEL_OPTIONS: dict[str, Any] = {
    "family": Family,
    "dtype": Dtype,
    "layout": Layout,
    "arch": Arch,
    "machine": MachineFile,
    "pgr": Pgr,
    "wave_group": WaveGroup,
    "partition": Partition,
    "lds_buffers": LdsBuffers,
    "data_depth": DataDepth,
    "lds_layout": LdsLayout,
    "label": Label,
    "waves": Waves,
}
NOT_FOR_ASSEMBLY = dict.fromkeys(ASSEMBLY_OPTIONS)


def with_kernel_options(**overrides: Any) -> Callable[[Command], Command]:
    """Spells a command's `options: KernelOptions` as one flag each. An override rewords a flag, or drops it."""
    flags = {name: flag for name, flag in (_KERNEL_OPTIONS | overrides).items() if flag is not None}

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            typed = {name: arguments.pop(name) for name in flags}
            # The command itself gets the machine, and never learns of its file.
            require_apart(*map(arguments.get, ("output", "certificate", "picture")), inputs=[typed["machine"]])
            machine = given_machine(typed.pop("machine"))
            command(**arguments, options=KernelOptions(**typed, machine=machine))

        parameters: list[Parameter] = []
        for own in signature(command).parameters.values():
            spelt = [Parameter(name, own.KEYWORD_ONLY, default=None, annotation=flag) for name, flag in flags.items()]
            parameters += spelt if own.name == "options" else [own.replace(kind=own.KEYWORD_ONLY)]
        # Typer reads a command's flags from these two.
        run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
