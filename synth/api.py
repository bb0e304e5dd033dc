"""The public functions. `synth` exports them, and the command line is built on them."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from synth.checker.verdict import Verdict
from synth.errors import InputError, unknown_choice
from synth.explore.candidates import SEARCH_TIME_LIMIT, SearchResult
from synth.families import family_of, judge, kernel_from_record, problem_of
from synth.families.choices import as_typed
from synth.inputs.documents import located, read_json
from synth.inputs.kernels import KernelSpec, read_kernel
from synth.inputs.options import OPTION_NAMES, KernelOptions, parse_tile
from synth.inputs.schedules import read_schedule, read_schedules
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.problem import Problem
from synth.repairer.outcome import REPAIR_TIME_LIMIT, Repair
from synth.repairer.request import repair_of
from synth.result import Result
from synth.solving.requests import (
    DEFAULT_TIME_LIMIT,
    MachineSpec,
    checked_time_limit,
    given_machine,
    machine_for,
    pose,
    verdict_on,
)

if TYPE_CHECKING:
    import networkx as nx

    from synth.proof.certificate import Verification


def solve(
    kernel: KernelSpec | None = None,
    *,
    machine: MachineSpec = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    max_cycles: float | None = None,
    max_barriers: int | None = None,
    max_vgprs: int | None = None,
    pins: Mapping[str, int | Sequence[int]] | None = None,
    start_from: object = None,
    **kernel_options: Any,
) -> Result:
    """The best schedule that `time_limit` allows, checked; or a proof that the limits leave none.

    `kernel` is a tile such as "256x256x64", a kernel name, a file, a record or a live Tensile kernel. The
    `kernel_options` are family, dtype, layout, arch, pgr, wave_group, partition, lds_buffers, data_depth and
    lds_layout. `start_from` is a valid schedule, as `check` takes it; the result is never slower.
    """
    from synth.solving.remedies import with_remedies
    from synth.solving.solve import solve_problem

    seconds, options = checked_time_limit(time_limit), _options(solve, machine, kernel_options)
    start = None
    assumed: tuple[str, ...] = ()
    if start_from is not None:
        given = read_schedule(start_from, kernel, options)
        pins = given.pins if pins is None else pins
        start, assumed = given.schedule, given.assumptions
        found, options = read_kernel(start.kernel), replace(options, machine=given.machine)
    elif kernel is None:
        raise InputError("name a kernel, such as 256x256x64, or a schedule to start from")
    else:
        found = read_kernel(kernel, options)
    limits = {"max_cycles": max_cycles, "max_barriers": max_barriers, "max_vgprs": max_vgprs, "pins": pins}
    problem = pose(found, options.machine, **limits)
    result = solve_problem(problem, seconds, start)
    if result.status == "infeasible":
        result = with_remedies(result, problem, seconds)
    return replace(result, assumptions=(*assumed, *found.assumptions))


def search(
    tile: str | Sequence[int],
    *,
    machine: MachineSpec = None,
    time_limit: float = SEARCH_TIME_LIMIT,
    beyond_tensile: bool = False,
    prune: bool = True,
    **kernel_options: Any,
) -> SearchResult:
    """The Result of a tile's best configuration by cycles per unit of K, with every one tried as its `candidates`.

    A tile of two numbers leaves DepthU open, and each of `solve`'s `kernel_options` pins its dimension. `time_limit`
    is for each candidate. `beyond_tensile` lets in the variants that TensileLite cannot run.
    """
    from synth.explore.search import search_tile

    sizes = parse_tile(as_typed(tile))
    options, seconds = _options(search, machine, kernel_options), checked_time_limit(time_limit)
    choices, waves = replace(options, waves=None).choices(), options.wave_count()
    return search_tile(sizes, choices, seconds, beyond_tensile=beyond_tensile, prune=prune, most_waves=waves)


def baseline(kernel: KernelSpec, *, machine: MachineSpec = None, **kernel_options: Any) -> Result:
    """TensileLite's own placement for a Subtile kernel. If it races, its status is `unknown` and warnings say where."""
    from synth.proof.arithmetic import lower_bound, strongest_arguments
    from synth.proof.premises import stated

    options = _options(baseline, machine, kernel_options)
    found = read_kernel(kernel, options)
    family = family_of(found.kernel)
    if reason := family.why_no_baseline(found.kernel):
        raise InputError(reason)
    schedule, model = family.baseline(found.kernel), machine_for(found.kernel, options.machine)
    assert schedule
    verdict, problem = judge(schedule, model), problem_of(found.kernel, model, Limits())
    races = [f"the baseline races ({violation.kind}): {violation.message}" for violation in verdict.violations]
    return Result(
        "feasible" if verdict.valid else "unknown",
        found.kernel,
        model,
        Limits(),
        verdict.mfma_cycles or 0,
        schedule,
        verdict.cycles,
        lower_bound(strongest_arguments(problem, frozenset(stated(problem)))),
        warnings=(*races, *verdict.warnings),
        assumptions=found.assumptions,
    )


def check(
    schedule: object,
    kernel: KernelSpec | None = None,
    *,
    against: object = None,
    rules: str = "all",
    machine: MachineSpec = None,
    passes: Iterable[str] | None = None,
    disable: Mapping[str, str] | None = None,
    corners: bool = False,
    **kernel_options: Any,
) -> Verdict:
    """The verdict on one schedule: a Result, a record, a file, paths text, pasted Python or a live ScheduleInfo.

    `rules="tensile"` is TensileLite's CMS validator alone. `passes` runs only some of the validator's passes, and
    `disable` maps a pass to the reason for switching it off. `corners` adds the cycles at the machine's corners.
    Assembly must also be equivalent to the file or text that it is checked `against`.
    """
    options = _options(check, machine, kernel_options)
    given = read_schedule(schedule, kernel, options)
    originals = [] if against is None else list(read_schedules(against, kernel, options))
    return verdict_on(given, rules, passes, disable, corners=corners, originals=originals)


def repair(
    schedule: object,
    kernel: KernelSpec | None = None,
    *,
    machine: MachineSpec = None,
    time_limit: float = REPAIR_TIME_LIMIT,
    **kernel_options: Any,
) -> Repair:
    """A schedule, as `check` takes it, made valid with the fewest edits found. A valid one comes back unchanged.

    The answer is a Result with `edits`, `edits_proved_minimal` and `diff`.
    """
    return repair_of(read_schedule(schedule, kernel, _options(repair, machine, kernel_options)), time_limit)


def verify(certificate: Mapping[str, Any] | str | os.PathLike[str], *, machine: MachineSpec = None) -> "Verification":
    """Checks a certificate, or the file that holds one. With `machine`, it must be a proof about that machine."""
    from synth.proof.certificate import verify as verify_record

    if isinstance(certificate, Mapping):
        return verify_record(certificate, _problem_of_record, given_machine(machine))
    record = read_json(Path(certificate))
    with located(os.fspath(certificate)):
        return verify_record(record, _problem_of_record, given_machine(machine))


def graph(kernel: KernelSpec, *, machine: MachineSpec = None, **kernel_options: Any) -> "nx.MultiDiGraph[str]":
    """A kernel's dependency graph: a node per instruction, and edges with `rule`, `guard` and `distance`."""
    options = _options(graph, machine, kernel_options)
    return pose(read_kernel(kernel, options), options.machine).cases[0].named_graph()


def _problem_of_record(record: Mapping[str, Any], machine: Machine, limits: Limits) -> Problem:
    return problem_of(kernel_from_record(record), machine, limits)


def _options(caller: Callable[..., object], machine: MachineSpec, kernel_options: Mapping[str, Any]) -> KernelOptions:
    """Any keyword that `caller` does not have lands among its `kernel_options`, so a misspelt one is caught here."""
    for keyword in kernel_options:
        if keyword not in OPTION_NAMES:
            own = (name for name, one in signature(caller).parameters.items() if one.kind is not one.VAR_KEYWORD)
            raise unknown_choice("keyword", keyword, [*own, *OPTION_NAMES])
    return KernelOptions(**kernel_options, machine=given_machine(machine))
