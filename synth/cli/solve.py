"""`synth solve`"""

import json
from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from typer import Argument, Option

from synth import api
from synth.cli import options as opt
from synth.cli.exits import say
from synth.cli.in_place import require_nothing_lost
from synth.cli.output import require_writable
from synth.cli.results import emit_result, for_format
from synth.errors import InputError
from synth.files import write_atomically
from synth.inputs.kernels import read_kernel
from synth.inputs.options import NO_OPTIONS, KernelOptions
from synth.report.formats import SHARED_FORMATS
from synth.report.render import require_printable
from synth.solving.requests import DEFAULT_TIME_LIMIT


@opt.with_kernel_options()
def solve(
    kernel: Annotated[str | None, Argument(metavar="KERNEL", help=opt.KERNEL_HELP, show_default=False)] = None,
    options: KernelOptions = NO_OPTIONS,
    baseline: Annotated[
        bool, Option("--baseline", help="Print TensileLite's own placement, even if it races.")
    ] = False,
    part: Annotated[str, Option(help="Which loop the paths text shows: main, preloop, ngll or nll.")] = "main",
    start_from: Annotated[Path | None, Option(help="A valid schedule to improve. The result is never slower.")] = None,
    time_limit: opt.TimeLimit = DEFAULT_TIME_LIMIT,
    max_cycles: Annotated[float | None, Option(help="Allow at most this many cycles per iteration.")] = None,
    max_barriers: opt.MaxBarriers = None,
    max_vgprs: opt.MaxVgprs = None,
    certificate: Annotated[Path | None, Option(help="Store the proof of infeasibility, or of the lower bound.")] = None,
    format: opt.Format = None,
    against: opt.Against = None,
    output: opt.Output = None,
) -> None:
    """Find the best schedule for a kernel, or prove that there is none."""
    require_writable(output, certificate, inputs=[kernel, against])
    require_nothing_lost(output, start_from, kernel, format, part)
    require_nothing_lost(certificate, start_from, kernel, "certificate")
    implied = for_format(options, format, against, kernel)
    # A schedule to start from states its own family.
    options = options if start_from and (format or "").lower() in SHARED_FORMATS else implied
    limits: dict[str, Any] = {"max_cycles": max_cycles, "max_barriers": max_barriers, "max_vgprs": max_vgprs}
    found = read_kernel(kernel, options) if kernel and not start_from else None
    if found:
        require_printable(found.kernel, format, part, against)
    if baseline:
        if found is None or certificate or any(limit is not None for limit in limits.values()):
            raise InputError("--baseline takes a kernel, and no limit, --start-from or --certificate: drop them")
        result = api.baseline(found, **vars(options))
    else:
        with Console(stderr=True).status("solving"):
            result = api.solve(found or kernel, time_limit=time_limit, start_from=start_from, **limits, **vars(options))
    if certificate and result.certificate:
        write_atomically(certificate, json.dumps(result.certificate, indent=1) + "\n")
    elif certificate:
        say("no certificate was written, since nothing was proved")
    emit_result(result, format, output, part, against)
