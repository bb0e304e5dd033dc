"""`synth repair`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from synth import api
from synth.cli import options as opt
from synth.cli.output import emit_result, require_writable, say
from synth.inputs.kernels import KernelOptions
from synth.mending.outcome import REPAIR_TIME_LIMIT, Repair
from synth.questions import given_machine
from synth.report.formats import require_printable


def repair(
    file: Annotated[Path, Argument(help="One schedule: a JSON record, paths text, or Python from CustomSchedule.py.")],
    kernel: opt.Kernel = None,
    dtype: opt.Dtype = None,
    layout: opt.Layout = None,
    arch: opt.Arch = None,
    machine: opt.MachineFile = None,
    pgr: opt.Pgr = None,
    wave_group: opt.WaveGroup = None,
    partition: opt.Partition = None,
    lds_buffers: opt.LdsBuffers = None,
    data_depth: opt.DataDepth = None,
    lds_layout: opt.LdsLayout = None,
    time_limit: opt.TimeLimit = REPAIR_TIME_LIMIT,
    format: opt.Format = None,
    output: opt.Output = None,
) -> None:
    """Make an invalid schedule valid with the fewest edits, and show them."""
    require_writable(output)
    options: dict[str, Any] = {
        "dtype": dtype,
        "layout": layout,
        "arch": arch,
        "pgr": pgr,
        "wave_group": wave_group,
        "partition": partition,
        "lds_buffers": lds_buffers,
        "data_depth": data_depth,
        "lds_layout": lds_layout,
        "machine": given_machine(machine),
    }
    given = api.one_schedule(file, kernel, KernelOptions(**options))
    require_printable(given.schedule.kernel, format)
    result = api.repair_of(given, options["machine"], time_limit)
    if result.schedule:
        say(_account(result))
    emit_result(result, format, output)


def _account(result: Repair) -> str:
    if not result.edits:
        return f"{result.name}: valid as it is, so nothing was changed"
    count = f"{len(result.edits)} edit{'s' * (len(result.edits) > 1)}"
    proof = "the fewest possible" if result.edits_proved_minimal else "but it is not proved that fewer won't do"
    edits = (f"  {edit.message}" for edit in result.edits)
    return "\n".join([f"{result.name}: mended with {count}, {proof}", *edits, result.diff])
