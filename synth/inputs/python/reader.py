"""Schedule records from hipBLASLt's CustomSchedule.py, whole or pasted in part: one for each function and branch."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from synth.errors import InputError, unknown_choice
from synth.families.choices import LAYOUTS, Choices
from synth.families.cms.kernel import CmsKernel
from synth.inputs.documents import require_short, within
from synth.inputs.python.branches import LAYOUT, Branch, branches
from synth.inputs.python.expressions import Display
from synth.inputs.python.kernels import Registration, branch_words, fitting_kernel, registration
from synth.inputs.python.module import ARGUMENTS, Entry, Module
from synth.inputs.python.origin import Origin, Source
from synth.inputs.python.records import DUMP_LINES, INFO_FIELDS, completed, is_info, plain_record
from synth.inputs.python.values import Declined, Deferred, Exhausted, Scope, Stopped, Unreadable

MAX_BRANCHES = 64
MAX_FUNCTIONS = 500


class Pasted(NamedTuple):
    record: dict[str, Any]
    assumptions: tuple[str, ...]
    origin: Origin


@dataclass(frozen=True)
class _Info:
    """What one way through the code ends in."""

    arguments: dict[str, Any]
    record: dict[str, Any]
    ending: ast.stmt | None
    displays: dict[int, Display]
    assumptions: tuple[str, ...] = ()


Ways = list[Branch[_Info]]


class _Failure(NamedTuple):
    place: str
    error: Exception
    # Whether no kernel takes this way, as against a fault in the code or a kernel that is not modelled.
    is_idle: bool = False

    def refusal(self, with_dump_lines: bool) -> InputError:
        advice = f"give that file:\n{DUMP_LINES}" if with_dump_lines else "give that file, as above"
        dump = ", so the schedule cannot be read without running it. Dump it where `info` and `kernel` are live, and "
        return InputError(within(self.place, f"{self.error}{dump}{advice}" if self.needs_running else str(self.error)))

    @property
    def needs_running(self) -> bool:
        return type(self.error) is Unreadable


def read_python(
    text: str, kernel: CmsKernel | None, choices: Choices, path: Path | None = None, selector: str = ""
) -> list[Pasted | InputError]:
    """Each schedule in the text, or why it cannot be had. `selector` is a function's name, perhaps with `#2`."""
    require_short(text, "Python")
    try:
        return _Reader(Source(text, path), kernel, choices).read(selector)
    except (Unreadable, Exhausted) as error:
        raise InputError(str(error)) from None
    except RecursionError:
        raise InputError("the Python text is nested too deeply: write its lists out") from None


class _Reader:
    def __init__(self, source: Source, kernel: CmsKernel | None, choices: Choices) -> None:
        self._source, self._kernel, self._choices = source, kernel, choices
        self._module = Module(source.tree)
        self._interpreter = self._module.interpreter
        self._layouts: set[str] = set()
        self._registered: list[tuple[str, Registration]] = []

    def read(self, selector: str) -> list[Pasted | InputError]:
        name, _, number = selector.partition("#")
        if self._module.is_fragment and not selector:
            found = self._schedules(None, Registration(), self._follow_fragment)
        else:
            self._module.load()
            entries = self._module.entries
            if len(entries) > MAX_FUNCTIONS:
                raise InputError(f"the text holds more than the limit of {MAX_FUNCTIONS} schedule functions: split it")
            if name and name not in (names := [entry.node.name for entry in entries]):
                raise unknown_choice("schedule function", name, names)
            found = [one for entry in entries if name in ("", entry.node.name) for one in self._read(entry, number)]
        if not found:
            raise InputError(self._why_nothing(number))
        first = next((one for one in found if isinstance(one, _Failure) and one.needs_running), None)
        return [one.refusal(one is first) if isinstance(one, _Failure) else one for one in found]

    def _why_nothing(self, number: str) -> str:
        if self._layouts and self._choices.layout not in (None, *self._layouts):
            offered = " or ".join(layout for layout in LAYOUTS if layout in self._layouts)
            return f"no branch is for layout {self._choices.layout}: use {offered}"
        if self._kernel:
            return f"no decorator and branch in the text give a schedule for {self._kernel.name}: check --kernel"
        if number:
            return f"the function has no branch #{number[:20]}: `synth check` lists those that it has"
        if self._choices.dtype and self._module.entries:
            return f"no function gives a schedule for {self._choices.dtype}: drop --dtype"
        return "the text holds no schedule: paste a whole function, or its optSchedule and syncCode"

    def _read(self, entry: Entry, number: str) -> list[Pasted | _Failure]:
        name, meter = entry.node.name[:80], self._interpreter.meter
        if isinstance(entry.function, Unreadable):
            return [_Failure(name, entry.function)]
        meter.start_function()
        try:
            registered = registration(entry.criteria, meter) if entry.criteria else Registration()
            if not registered.admits(self._kernel, self._choices.dtype):
                return []
            found = self._schedules(entry.node, registered, partial(self._follow_function, entry.function), number)
        except (InputError, Exhausted) as error:
            return [_Failure(f"{name}: line {entry.node.lineno}", error)]
        rivals = [other for other, earlier in self._registered if earlier.overlaps(registered)]
        self._registered.append((name, registered))
        notes = [
            f"{rival} is registered earlier for the same kernels, so Tensile never gets here" for rival in rivals[:1]
        ]
        return [_noting(one, notes) for one in found]

    def _schedules(
        self,
        node: ast.FunctionDef | None,
        registered: Registration,
        follow: Callable[..., _Info | None],
        number: str = "",
    ) -> list[Pasted | _Failure]:
        if not (self._kernel or registered.parameters):
            raise InputError("no RegisterSchedule decorator gives the kernel: name it with --kernel")
        known, tried = registered.known(self._kernel), registered.tried(self._kernel)
        groups = _alike(branches(follow, known, tried, self._interpreter.meter))
        name = node.name[:80] if node else ""
        found: list[tuple[str | None, Pasted | _Failure]] = []
        for count, ways in enumerate(groups, 1):
            layout = ways[0].guards.get(LAYOUT)
            self._layouts |= {layout} if layout and not isinstance(ways[0].outcome, Declined) else set()
            if number in ("", str(count)) and (layout is None or self._choices.layout in (None, layout)):
                selector = f"{name}#{count}" if name and len(groups) > 1 else name
                found.append((layout, self._schedule(ways, registered, node, selector)))
        return _without_idle_branches(found)

    def _schedule(
        self, ways: Ways, registered: Registration, node: ast.FunctionDef | None, selector: str
    ) -> Pasted | _Failure:
        info, words = ways[0].outcome, branch_words([way.guards for way in ways])
        place = f"{selector} ({words})" if selector and words else selector or words
        if isinstance(info, Unreadable):
            return _Failure(place, info, isinstance(info, Declined))
        if not (modelled := [way for way in ways if not way.unmodelled]):
            cause = f"synth models no kernel with this {' and '.join(ways[0].unmodelled)}, so it is not judged"
            return _Failure(place, InputError(f"{cause}: decline such kernels, or check their assembly"))
        table = info.record["optSchedule"]
        try:
            kernel, assumed = fitting_kernel(modelled, table, registered, self._kernel, self._choices)
        except InputError as error:
            return _Failure(place, error, is_idle=True)
        record, filled = completed(info.record, kernel)
        source = self._source
        origin = Origin(
            text=source.text,
            path=source.path,
            function=node.name if node else "",
            branch=words,
            selector=selector,
            definition=source.span(node),
            ending=source.span(info.ending),
            **source.places(info.arguments, info.displays),
        )
        return Pasted(record, (*assumed, *info.assumptions, *filled), origin)

    def _follow_function(self, function: Callable[..., Any], *arguments: Any) -> _Info | None:
        self._interpreter.displays = {}
        return self._returned(function(*arguments), self._interpreter.last_return)

    def _follow_fragment(self, *arguments: Any) -> _Info | None:
        """What is returned or, where nothing is, the schedule that the assignments make up."""
        notes = []

        def num_mfma() -> int:
            assert self._kernel
            notes.append(f"the text leaves numMfma out, so it is assumed: {self._kernel.num_mfma}")
            return self._kernel.num_mfma

        self._interpreter.displays = {}
        given = dict(zip(ARGUMENTS, arguments, strict=True)) | {"numMfma": Deferred(num_mfma)}
        scope = Scope({}, Scope(self._module.standard.names | given))
        if ending := self._interpreter.run(self._source.tree.body, scope):
            return self._returned(ending.value, ending.node, notes[:1])
        infos = list({id(value): value for value in scope.names.values() if is_info(value)}.values())
        if len(infos) > 1:
            raise Stopped("there are several ScheduleInfo objects: return the one that is meant")
        assigned = {name: scope.names[name] for name in INFO_FIELDS if name in scope.names}
        return (
            self._info(infos[0].attributes if infos else assigned, None, notes[:1])
            if infos or "optSchedule" in assigned
            else None
        )

    def _returned(self, pair: Any, ending: ast.stmt | None, notes: Sequence[str] = ()) -> _Info | None:
        match (True, pair) if is_info(pair) and self._module.is_fragment else pair:
            case [matches, _] if not matches:
                return None
            case [_, info] if is_info(info):
                return self._info(info.attributes, ending, notes)
        failure = Declined if pair is None else Stopped
        raise failure(
            "Tensile expects `return True, ScheduleInfo(...)` or `return False, None`", getattr(ending, "lineno", 0)
        )

    def _info(self, arguments: dict[str, Any], ending: ast.stmt | None, notes: Sequence[str]) -> _Info:
        record = plain_record(self._interpreter.meter.weigh(arguments))
        return _Info(arguments, record, ending, self._interpreter.displays, tuple(notes))


def _alike(ways: Iterator[Branch[_Info]]) -> list[Ways]:
    """The ways of one layout that end alike are one branch."""
    groups: dict[str, Ways] = {}
    for way in ways:
        outcome = way.outcome.record if isinstance(way.outcome, _Info) else str(way.outcome)
        groups.setdefault(repr((way.guards.get(LAYOUT), outcome, way.settings)), []).append(way)
        if len(groups) > MAX_BRANCHES:
            raise InputError(f"the function has more than the limit of {MAX_BRANCHES} branches: name a --kernel")
    return list(groups.values())


def _without_idle_branches(found: list[tuple[str | None, Pasted | _Failure]]) -> list[Pasted | _Failure]:
    """A way that no kernel takes is only noted, if its layout has a schedule or the code itself turns it away."""
    served = {layout for layout, one in found if isinstance(one, Pasted)}
    kept, notes = [], []
    for layout, one in found:
        if (
            isinstance(one, _Failure)
            and one.is_idle
            and (layout in served or (served and isinstance(one.error, Declined)))
        ):
            notes.append(f"{one.place} is skipped: {one.error}")
        else:
            kept.append(one)
    first = next((one for one in kept if isinstance(one, Pasted)), None)
    return [_noting(one, notes) if one is first else one for one in kept]


def _noting(found: Pasted | _Failure, notes: Sequence[str]) -> Pasted | _Failure:
    return found._replace(assumptions=(*found.assumptions, *notes)) if isinstance(found, Pasted) else found
