"""`synth repair`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from synth.cli import options as opt
from synth.cli.exits import say
from synth.cli.in_place import require_nothing_lost
from synth.cli.output import require_writable
from synth.cli.results import emit_patch, emit_result
from synth.inputs.options import NO_OPTIONS, KernelOptions
from synth.inputs.schedules import read_schedule
from synth.repairer.outcome import REPAIR_TIME_LIMIT, Repair
from synth.repairer.request import repair_of
from synth.repairer.rewriting.patch import repair_patch, require_rewritable
from synth.report.formats import is_patch
from synth.report.render import require_printable
from synth.report.summary import counted


@opt.with_kernel_options(family=None, **opt.NOT_FOR_ASSEMBLY)
def repair(
    file: Annotated[Path, Argument(help="One schedule: a JSON record, paths text, or Python from CustomSchedule.py.")],
    kernel: opt.Kernel = None,
    options: KernelOptions = NO_OPTIONS,
    time_limit: opt.TimeLimit = REPAIR_TIME_LIMIT,
    format: opt.Format = None,
    against: opt.Against = None,
    output: opt.Output = None,
) -> None:
    """Make an invalid schedule valid with the fewest edits, and show them."""
    require_writable(output, inputs=[kernel, against])
    require_nothing_lost(output, file, kernel, format)
    given = read_schedule(file, kernel, options)
    if is_patch(format):
        require_rewritable(given, against)
    else:
        require_printable(given.schedule.kernel, format, against=against)
    result = repair_of(given, time_limit)
    if result.schedule and is_patch(format):
        written, patch = repair_patch(result, given, [edit.message for edit in result.edits], against)
        emit_patch(written, patch, output, given.schedule if result.edits else None)
        return
    if result.schedule:
        say(_account(result))
    emit_result(result, format, output, against=against)


def _account(result: Repair) -> str:
    if not result.edits:
        return f"{result.name}: valid as it is, so nothing was changed"
    count = counted(len(result.edits), "edit")
    proof = "the fewest possible" if result.edits_proved_minimal else "but it is not proved that fewer won't do"
    edits = (f"  {edit.message}" for edit in result.edits)
    return "\n".join([f"{result.name}: mended with {count}, {proof}", *edits, result.diff])
