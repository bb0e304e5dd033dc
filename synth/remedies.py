"""Small changes that make an infeasible problem feasible. Each is offered only after a solve has confirmed it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from synth.checker.verdict import json_cycles
from synth.cms.kernel import CmsKernel
from synth.errors import InputError
from synth.families import Kernel
from synth.problem import Problem
from synth.proof.arithmetic import refutes, strongest_arguments
from synth.proof.premises import Premise, of_pin, stated
from synth.result import Result
from synth.solving import solve_problem
from synth.subtile.kernel import SubtileKernel
from synth.subtile.tiles import kernel_from_tile

_TRIALS_PER_KIND = 2
_SHARE_PER_TRIAL = 0.15

_Change = tuple[str, Callable[[], Kernel]]


def with_remedies(result: Result, problem: Problem, seconds: float) -> Result:
    finder = _Finder(problem, seconds * _SHARE_PER_TRIAL)
    remedies: list[str] = []
    try:
        for remedy in finder.remedies(result):
            remedies.append(remedy)
    except KeyboardInterrupt:
        finder.reproducible = False
    return replace(result, remedies=tuple(remedies), reproducible=result.reproducible and finder.reproducible)


class _Finder:
    def __init__(self, problem: Problem, seconds: float) -> None:
        self.problem, self.seconds = problem, seconds
        self.reproducible = True

    def remedies(self, result: Result) -> Iterator[str]:
        limits, loop = self.problem.limits, self.problem.cases[0]
        if Premise.MAX_CYCLES in result.conflict and (found := self._solved(self._with(max_cycles=None))):
            least = "the least that is feasible" if found.status == "optimal" else "the least found"
            yield f"--max-cycles {json_cycles(found.cycles or 0)} works: {least}"  # type: ignore[arg-type]
        if Premise.MAX_BARRIERS in result.conflict and limits.max_barriers is not None:
            more = range(limits.max_barriers + 1, limits.max_barriers + 5)
            yield from self._first((f"--max-barriers {n}", self._with(max_barriers=n)) for n in more)
        if Premise.MAX_VGPRS in result.conflict:
            yield from self._first([(f"--max-vgprs {loop.vgprs.total}", self._with(max_vgprs=loop.vgprs.total))])
        for pin in (pin for pin in loop.pins if of_pin(pin) in result.conflict):
            others = {name: slots for name, slots in limits.pins.items() if name != pin.name}
            yield from self._first([(f"dropping the pin on {pin.name}", self._with(pins=others))])
        for changes in _kernel_changes(self.problem, result):
            yield from self._first(self._built(changes))

    def _with(self, **changes: object) -> Problem:
        return replace(self.problem, limits=self.problem.limits.model_copy(update=changes))

    def _built(self, changes: list[_Change]) -> Iterator[tuple[str, Problem]]:
        for text, build in changes:
            try:
                problem = replace(self.problem, kernel=build())
                stated(problem)
            except InputError:
                continue
            yield text, problem

    def _first(self, options: "Iterator[tuple[str, Problem]] | list[tuple[str, Problem]]") -> Iterator[str]:
        """The first that solves. Those that counting refutes cost no trial."""
        trials = 0
        for text, problem in options:
            if trials < _TRIALS_PER_KIND and not _is_refuted(problem):
                trials += 1
                if (found := self._solved(problem)) and found.cycles:
                    yield f"{text} works: {json_cycles(found.cycles):,} cycles"
                    return

    def _solved(self, problem: Problem) -> Result | None:
        if not self.reproducible or _is_refuted(problem):
            return None
        result = solve_problem(problem, self.seconds * (1 if problem.limits.max_cycles else 3))
        self.reproducible = result.reproducible
        return result if result.schedule else None


def _is_refuted(problem: Problem) -> bool:
    premises = frozenset(stated(problem))
    return all(refutes(argument, problem, premises) for argument in strongest_arguments(problem, premises))


def _kernel_changes(problem: Problem, result: Result) -> Iterator[list[_Change]]:
    """Kinds of change to the kernel, each from the smallest to the largest."""
    kernel = problem.kernel
    buffers = kernel.lds_buffers if isinstance(kernel, CmsKernel) else kernel.geometry.buffers
    other = 5 - buffers
    if (Premise.LDS_SIZE in result.conflict) == (buffers == 3) and Premise.VGPR_DEMAND not in result.conflict:
        change = (
            partial(kernel.replace, dtl_plus_lds_buf=other == 3)
            if isinstance(kernel, CmsKernel)
            else partial(kernel.with_config, ldsBuffers=other)
        )
        yield [(f"--lds-buffers {other}", change)]
    if not isinstance(kernel, SubtileKernel):
        return
    if Premise.VGPR_DEMAND in result.conflict:
        yield _partitions(kernel)
    if Premise.LDS_SIZE in result.conflict:
        step, depth = kernel.geometry.dtype.inst_k, kernel.kernel.DepthU
        yield [
            (f"DepthU {less}", partial(_with_depth, problem, kernel, less)) for less in range(depth - step, 0, -step)
        ]
        return
    others = [pgr for pgr in (2, 1, 0) if pgr != kernel.config.pgr]
    yield [(f"--pgr {pgr}", partial(kernel.with_config, pgr=pgr)) for pgr in others]


def _partitions(kernel: SubtileKernel) -> list[_Change]:
    tiles_m, tiles_n = kernel.config.numMFMATilesM, kernel.config.numMFMATilesN
    sizes = {(-(-tiles_m // m), -(-tiles_n // n)) for m in range(1, 5) for n in range(1, 5)}
    return [
        (f"--partition {m}x{n}", partial(kernel.with_config, partitionSizeM=m, partitionSizeN=n))
        for m, n in sorted(sizes, key=lambda size: (-size[0] * size[1], size[1]))
    ]


def _with_depth(problem: Problem, kernel: SubtileKernel, depth: int) -> SubtileKernel:
    given = kernel.kernel
    return kernel_from_tile(
        given.MacroTile0,
        given.MacroTile1,
        depth,
        dtype=given.dtype,
        arch=given.arch,
        wave_group=given.MIWaveGroup,
        pgr=kernel.config.pgr,
        lds_buffers=kernel.geometry.buffers,
        machine=problem.machine,
    )
