"""`synth search`"""

from dataclasses import replace
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from synth.cli import options as opt
from synth.cli.exits import say
from synth.cli.output import require_writable
from synth.cli.results import emit_result, for_format
from synth.explore.candidates import SEARCH_TIME_LIMIT
from synth.explore.search import search_tile
from synth.explore.search_report import describe, search_report
from synth.inputs.options import NO_OPTIONS, KernelOptions, parse_tile
from synth.solving.requests import checked_time_limit

Family = Annotated[str | None, Option(help="Only subtile, or only cms. Default: both.")]
Layout = Annotated[str | None, Option(help="TN (default), or for CMS alone NN, NT or TT.")]
Pgr = Annotated[str | None, Option(metavar="N", help="Only this prefetch depth: 0, 1 or 2.")]
Partition = Annotated[str | None, Option(help="Only these Subtile partition sizes, in a wave's tiles: 4x4, 0x2.")]
LdsBuffers = Annotated[str | None, Option(metavar="N", help="Only 2, or only 3.")]
Waves = Annotated[str | None, Option(metavar="N", help="At most so many waves share a SIMD. Default: all that fit.")]


@opt.with_kernel_options(
    family=Family,
    layout=Layout,
    pgr=Pgr,
    partition=Partition,
    lds_buffers=LdsBuffers,
    data_depth=None,
    **opt.NOT_FOR_ASSEMBLY | {"waves": Waves},
)
def search(
    tile: Annotated[str, Argument(metavar="TILE", help="Such as 320x320, or 320x320x64 to pin DepthU.")],
    options: KernelOptions = NO_OPTIONS,
    beyond_tensile: opt.BeyondTensile = False,
    prune: Annotated[bool, Option(help="Skip candidates whose lower bound cannot win. The winner is the same.")] = True,
    time_limit: Annotated[float, Option(metavar="SECONDS", help="For each candidate.")] = SEARCH_TIME_LIMIT,
    format: opt.Format = None,
    against: opt.Against = None,
    output: opt.Output = None,
) -> None:
    """Find a tile's best configuration and schedule.

    It ranks DepthU, wave group, PGR, partition, LDS buffers and family by cycles per unit of K, with as many
    workgroups on a compute unit as fit. An option that is given pins its dimension.
    """
    require_writable(output, inputs=[against])
    choices = for_format(replace(options, waves=None), format, against).choices()
    with Console(stderr=True).status("bounding") as status:
        found = search_tile(
            parse_tile(tile),
            choices,
            checked_time_limit(time_limit),
            beyond_tensile=beyond_tensile,
            prune=prune,
            most_waves=options.wave_count(),
            on_solving=lambda candidate: status.update(f"solving {describe(candidate.configuration)}"),
        )
    say(search_report(found))
    emit_result(found, format, output, against=against)
