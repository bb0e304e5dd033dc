"""Runs a sweep: skips what is stored, stores each result as it arrives, and writes the table and the heat map."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from synth.errors import InputError
from synth.explore.jobs import Answer, Failure, Job
from synth.explore.plan import Rejected, SweepPlan
from synth.explore.store import Store
from synth.explore.table import FAILED, REFUSED, Row, result_row, write_tables
from synth.files import write_atomically

HEAT_MAP = "heatmap.png"

Runner = Callable[[Iterator[Job]], Generator[tuple[Job, Answer], None, None]]


class Swept(NamedTuple):
    rows: list[Row]
    # How many kernels' results were stored by an earlier run.
    reused: int


def run_sweep(
    plan: SweepPlan, folder: Path, runner: Runner, on_progress: Callable[[int, int], object] = lambda *_: None
) -> Swept:
    """`on_progress` gets the rows done and their total. No schedule stays in memory."""
    entries = list(plan.entries())
    _require_a_job(entries)
    total = len(entries)
    store = Store(folder)
    rows: dict[int, Row] = {}
    running: dict[str, int] = {}
    reused = 0

    def finish(position: int, row: Row) -> None:
        entry = entries[position]
        rows[position] = row._replace(place=entry.place, microseconds=entry.microseconds, kernels=entry.count)
        on_progress(len(rows), total)

    def missing_jobs() -> Iterator[Job]:
        nonlocal reused
        for position, entry in enumerate(entries):
            if isinstance(entry, Rejected):
                finish(position, Row(entry.name, entry.tile, REFUSED, note=entry.message, cause=entry.cause))
            elif record := store.load(entry):
                reused += entry.count
                finish(position, result_row(record, store.file_of(entry)))
            else:
                running[entry.key] = position
                yield entry

    on_progress(0, total)
    with closing(runner(missing_jobs())) as answers:
        for job, answer in answers:
            finish(running.pop(job.key), _stored_row(store, job, answer))
    ordered = [rows[position] for position in sorted(rows, key=lambda position: (-rows[position].cycles_won, position))]
    _write_outputs(folder, ordered)
    return Swept(ordered, reused)


def _require_a_job(entries: list[Job | Rejected]) -> None:
    """Several kernels of Tensile's that are all refused still make a table, which counts them by cause."""
    rejected = [entry for entry in entries if isinstance(entry, Rejected)]
    if not entries:
        raise InputError("no kernel of the catalogue has these options: drop some")
    if len(rejected) == len(entries) and not (entries[1:] and any(one.cause and one.place for one in rejected)):
        raise InputError(rejected[0].message)


def _stored_row(store: Store, job: Job, answer: Answer) -> Row:
    if isinstance(answer, Failure):
        status, question = REFUSED if answer.is_bad_input else FAILED, job.question
        return Row(question.name, question.configuration, status, reproducible=answer.is_bad_input, note=answer.message)
    if not answer["reproducible"]:
        return result_row(answer, None)
    store.save(job, answer)
    return result_row(answer, store.file_of(job))


def _write_outputs(folder: Path, rows: list[Row]) -> None:
    from synth.explore.heat_map import heat_map

    write_tables(folder, rows)
    if any(row.is_mapped for row in rows):
        write_atomically(folder / HEAT_MAP, heat_map(rows))
