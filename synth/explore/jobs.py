"""A sweep's units of work. A job holds all that its answer depends on, so it can run anywhere and has a key."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

from synth.errors import InputError
from synth.families import configuration_of, kernel_record
from synth.families.choices import Choices, Configuration
from synth.inputs.kernels import KernelInput
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.result import Result
from synth.solving.requests import pose


class Failure(NamedTuple):
    """Why a job has no result. Bad input fails in every run; a crash may not."""

    message: str
    is_bad_input: bool


@dataclass(frozen=True)
class Solve:
    given: KernelInput
    machine: Machine
    limits: Limits

    @property
    def name(self) -> str:
        return self.given.kernel.name

    @property
    def configuration(self) -> Configuration | None:
        return configuration_of(self.given.kernel)

    def identity(self) -> object:
        given = self.given
        return kernel_record(given.kernel), given.pins, given.partition_given, self.limits.model_dump()

    def answer(self, seconds: float) -> Result:
        from synth.solving.solve import solve_problem

        return solve_problem(pose(self.given, self.machine, **self.limits.model_dump(exclude={"pins"})), seconds)


@dataclass(frozen=True)
class Search:
    tile: tuple[int, ...]
    choices: Choices
    machine: Machine
    beyond_tensile: bool

    @property
    def name(self) -> str:
        return f"{self.configuration.tile}_{self.choices.dtype}"

    @property
    def configuration(self) -> Configuration:
        depth, choices = self.tile[2] if self.tile[2:] else None, self.choices
        return Configuration(self.tile[0], self.tile[1], depth, None, choices.dtype, choices.layout, choices.arch)

    def identity(self) -> object:
        return self.tile, self.choices._replace(machine=None)._asdict(), self.beyond_tensile

    def answer(self, seconds: float) -> Result:
        from synth.explore.search import search_tile

        choices = self.choices._replace(machine=self.machine)
        return search_tile(self.tile, choices, seconds, beyond_tensile=self.beyond_tensile)


@dataclass(frozen=True)
class Job:
    question: Solve | Search
    seconds: float
    software: str
    # Where the user's file has the kernel, the time that it gives it, and how often. The answer depends on none.
    place: str = ""
    microseconds: float | None = None
    count: int = 1

    @cached_property
    def key(self) -> str:
        question = self.question
        parts = [question.identity(), question.machine.model_dump(), float(self.seconds), self.software]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


Answer = dict[str, Any] | Failure


@cache
def installed_software() -> str:
    return f"synth {version('gemm-synth')} with OR-Tools {version('ortools')}"


def run_job(job: Job) -> Answer:
    """The result's record. Whatever goes wrong with one kernel stays with that kernel."""
    if job.software != installed_software():
        return Failure(f"the worker has {installed_software()}: install {job.software} there", is_bad_input=False)
    try:
        return job.question.answer(job.seconds).record()
    except InputError as error:
        return Failure(str(error), is_bad_input=True)
    except Exception as error:
        return Failure(f"synth failed with {error!r}", is_bad_input=False)
