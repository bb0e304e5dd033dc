"""Runs jobs on a Dask cluster. Answers come back to be stored, so the workers need no shared disk."""

from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from functools import partial
from itertools import islice
from typing import Any

from synth.errors import InputError
from synth.explore.jobs import Answer, Failure, Job, run_job

_CONNECT_SECONDS = 10
_JOBS_PER_THREAD = 2


def run_on_cluster(jobs: Iterator[Job], address: str) -> Generator[tuple[Job, Answer], None, None]:
    """Each job with its answer, as they finish. Only a few for each of the cluster's threads are out at a time."""
    try:
        from distributed import Client, wait
    except ImportError:
        raise InputError("--scheduler needs Dask: install gemm-synth[dask], or drop the option") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address[:80]} ({error}): check the address") from None
    pending: dict[Any, Job] = {}
    try:
        with client, client.as_current():
            while True:
                # Asked anew each time, since workers come and go.
                room = _JOBS_PER_THREAD * max(1, sum(client.nthreads().values())) - len(pending)
                for job in islice(jobs, max(0, room)):
                    pending[client.submit(partial(run_job, job), key=f"synth-{job.key}-{client.id}")] = job
                if not pending:
                    return
                for future in wait(list(pending), return_when="FIRST_COMPLETED").done:
                    yield pending.pop(future), _answer(future)
    except (OSError, CancelledError):
        raise InputError(f"the Dask scheduler at {address[:80]} was lost: run again to resume") from None


def _answer(future: Any) -> Answer:
    """Dask itself tries again when a worker dies. An error is what remains after that."""
    if future.status == "error":
        return Failure(f"the cluster failed with {future.exception()!r}", is_bad_input=False)
    answer: Answer = future.result()
    return answer
