"""`synth sweep`"""

from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from typer import Argument, Option

from synth.cli import options as opt
from synth.cli.exits import Exit, say
from synth.cli.output import require_apart
from synth.errors import InputError, validated
from synth.explore.candidates import SEARCH_TIME_LIMIT
from synth.explore.cluster import run_on_cluster
from synth.explore.collection import collecting_family, write_collection
from synth.explore.plan import SweepPlan
from synth.explore.sweep import HEAT_MAP, Runner, Swept, run_sweep
from synth.explore.sweep_report import sweep_report, tally
from synth.explore.table import CSV_TABLE, FAILED, JSON_TABLE, REFUSED, kernels_in
from synth.explore.workers import run_locally, usable_cores
from synth.inputs.options import NO_OPTIONS, KernelOptions
from synth.loop.limits import Limits
from synth.report.summary import counted
from synth.solving.requests import DEFAULT_TIME_LIMIT, checked_time_limit

_TIME_LIMIT_HELP = (
    f"For each kernel (default {DEFAULT_TIME_LIMIT:g}), or with --search each candidate ({SEARCH_TIME_LIMIT:g})."
)


@opt.with_kernel_options(data_depth=None)
def sweep(
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="For the results, tables and heat map.")],
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="[KERNELS]...",
            help="Tiles, their ranges, names, YAML, logs, profiles, or assembly and its folders.",
        ),
    ] = None,
    catalogue: Annotated[
        bool, Option("--catalogue", help="The shipped kernels of both families, or those that have the options given.")
    ] = False,
    search: Annotated[bool, Option("--search", help="Find each tile's best configuration.")] = False,
    beyond_tensile: opt.BeyondTensile = False,
    format: Annotated[
        str | None, Option("--format", help="subtile: also write one module that makes TensileLite build them all.")
    ] = None,
    options: KernelOptions = NO_OPTIONS,
    time_limit: Annotated[float | None, Option(metavar="SECONDS", help=_TIME_LIMIT_HELP)] = None,
    max_barriers: opt.MaxBarriers = None,
    max_vgprs: opt.MaxVgprs = None,
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, max=4096, help="Local processes. Default: all cores.")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's cluster.")] = None,
) -> None:
    """Solve or search many kernels. Run it again to resume.

    A range of tiles gives each axis as FIRST:LAST:STEP (LAST is included, and STEP is 32 if left out), as a size, or
    as a list of these: 64:256:32x64:256:32x64, or 128,256x128:256x64. With --search, DepthU may be left out.
    """
    limits = validated(Limits, {"max_barriers": max_barriers, "max_vgprs": max_vgprs}, "limits")
    if not (sources or catalogue):
        raise InputError("there is nothing to sweep: give tiles such as 64:256:32x128x64, a file, or --catalogue")
    if search and limits != Limits():
        raise InputError("--max-barriers and --max-vgprs are for a plain solve: drop them, or --search")
    if beyond_tensile and not search:
        raise InputError("--beyond-tensile widens a search: add --search")
    require_apart(output / CSV_TABLE, output / JSON_TABLE, inputs=sources or ())
    if format is not None:
        collecting_family(format)
    default = SEARCH_TIME_LIMIT if search else DEFAULT_TIME_LIMIT
    plan = SweepPlan(
        sources=sources or (),
        catalogue=catalogue,
        options=options,
        limits=limits,
        seconds=checked_time_limit(default if time_limit is None else time_limit),
        search=search,
        beyond_tensile=beyond_tensile,
    )
    _conclude(_run(plan, output, _runner(jobs, scheduler)), output, format)


def _runner(jobs: int | None, scheduler: str | None) -> Runner:
    if scheduler is None:
        return partial(run_locally, processes=jobs or usable_cores())
    if jobs or not scheduler.strip():
        raise InputError("--scheduler takes an address such as tcp://HOST:8786, and no --jobs: the cluster decides")
    return partial(run_on_cluster, address=scheduler.strip())


def _run(plan: SweepPlan, folder: Path, runner: Runner) -> Swept:
    console = Console(stderr=True)
    bar = Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console, transient=True)
    task = bar.add_task("sweeping", total=None)
    try:
        # Where it cannot be drawn, the bar would leave a blank line.
        with bar if console.is_interactive else nullcontext():
            return run_sweep(plan, folder, runner, lambda done, total: bar.update(task, completed=done, total=total))
    except KeyboardInterrupt:
        done = int(bar.tasks[0].completed)
        progress = f"after {counted(done, 'kernel')}" if done else "before any kernel was done"
        say(f"interrupted {progress}: run again to resume")
        raise typer.Exit(Exit.UNDECIDED) from None


def _conclude(swept: Swept, folder: Path, format: str | None) -> None:
    for line in sweep_report(swept.rows):
        say(line)
    say(tally(swept.rows, swept.reused))
    others = f", {JSON_TABLE} and {HEAT_MAP}" if any(row.is_mapped for row in swept.rows) else f" and {JSON_TABLE}"
    say(f"wrote {CSV_TABLE}{others} in {folder}; cycles are a model's")
    for line in write_collection(folder, swept.rows, format) if format else ():
        say(line)
    if unstored := kernels_in(row for row in swept.rows if not row.reproducible):
        say(f"no result is stored for {counted(unstored, 'kernel')}, cut short or failed: run again to retry")
        raise typer.Exit(Exit.UNDECIDED)
    if all(row.status in (REFUSED, FAILED) for row in swept.rows):
        raise typer.Exit(Exit.BAD_INPUT)
