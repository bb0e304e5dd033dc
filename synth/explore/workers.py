"""Runs jobs in local processes, one job at a time in each, so that a dead worker's job is known."""

import multiprocessing
import os
import signal
from collections.abc import Generator, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from synth.explore.jobs import Answer, Failure, Job, run_job

# A job that kills this many workers is taken to be the cause.
ATTEMPTS = 3


class _Worker:
    def __init__(self) -> None:
        # Not forked: the progress bar has a thread, and a worker must see its pipe close if the sweep is killed.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end,), daemon=True)
        # The worker inherits this. Ctrl-C reaches the whole process group, and only the sweep may act on it.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        far_end.close()

    def start(self, job: Job, attempt: int = 1) -> None:
        self.job, self.attempt = job, attempt
        # If it is dead already, `answer` says so.
        with suppress(OSError):
            self.pipe.send(job)

    def answer(self) -> Answer | None:
        """None if the worker died."""
        try:
            answer: Answer = self.pipe.recv()
        except (EOFError, OSError):
            return None
        return answer

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection) -> None:
    with suppress(EOFError, OSError):
        while True:
            pipe.send(run_job(pipe.recv()))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_locally(jobs: Iterator[Job], processes: int) -> Generator[tuple[Job, Answer], None, None]:
    """Each job with its answer, as they finish. A job is drawn only when a worker is free."""
    workers: list[_Worker] = []

    def hire(job: Job, attempt: int = 1) -> None:
        workers.append(_Worker())
        workers[-1].start(job, attempt)

    def dismiss(worker: _Worker) -> None:
        worker.stop()
        workers.remove(worker)

    try:
        while True:
            while len(workers) < processes and (job := next(jobs, None)):
                hire(job)
            if not workers:
                return
            ready = wait([worker.pipe for worker in workers])
            for worker in [worker for worker in workers if worker.pipe in ready]:
                if (answer := worker.answer()) is not None:
                    yield worker.job, answer
                    if job := next(jobs, None):
                        worker.start(job)
                        continue
                elif worker.attempt < ATTEMPTS:
                    hire(worker.job, worker.attempt + 1)
                else:
                    yield worker.job, Failure(f"its worker was killed {ATTEMPTS} times", is_bad_input=False)
                dismiss(worker)
    finally:
        for worker in workers:
            worker.stop()
