"""Follows a schedule function down each branch that some kernel could take."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Generic, NamedTuple, TypeVar

from synth.errors import InputError, refuse_misspelt
from synth.families.choices import LAYOUTS
from synth.families.cms.data_types import DATA_TYPES
from synth.families.cms.defaults import LOOP_PARAMETERS, REQUIRED, UNENFORCED, UNENFORCED_OF_PROBLEM
from synth.families.tensile.parameters import table
from synth.inputs.python.expressions import MISUSE, at_line
from synth.inputs.python.operations import Native
from synth.inputs.python.values import Deferred, Literal, Meter, Namespace, Opaque, Stopped, Switch, Table, Unreadable

# The layout and the data type's letter are tested like parameters, and are tried under these keys.
LAYOUT, DTYPE = "layout", "DataType"
# The keys of ProblemType are tried under this prefix.
PROBLEM = "ProblemType."
WIDTHS = (1, 2, 4, 8, 16, 3, 6)
_UNENFORCED = UNENFORCED | {PROBLEM + key: values for key, values in UNENFORCED_OF_PROBLEM.items()}
MODELLED = REQUIRED | {key: values[0] for key, values in _UNENFORCED.items()}
_SWITCHES = ("ForceUnrollSubIter", "SwapGlobalReadOrder", "UsePLRPack", "MfmaInitCVgprs")
_TF32_SWITCHES = ("UseMFMAF32XEmulation", "UseDot2F32XEmulation", "UseDirect32XEmulation")
# The values to try for a parameter that a guard reads, the likeliest first.
CANDIDATES: dict[str, Sequence[Any]] = {
    LAYOUT: LAYOUTS,
    "LDSTrInst": (True, False),
    "TransposeLDS": (1, 0, 2),
    "Use64bShadowLimit": (1, 0),
    "VectorWidthA": WIDTHS,
    "VectorWidthB": WIDTHS,
    **dict.fromkeys((*_SWITCHES, *_TF32_SWITCHES), (False, True)),
    **_UNENFORCED,
}
# A function is called only for kernels with these.
_GIVEN = {key: value for key, value in REQUIRED.items() if key not in UNENFORCED}
_GIVEN |= {"UseCustomMainLoopSchedule": 1, "EnableMatrixInstruction": True}
_DERIVED_BOOLEANS = ("DirectToLdsA", "DirectToLdsB", "EnableMatrixInstruction", "ForceUnrollSubIter")
_TYPE_TESTS = {
    "isHalf": ("H",),
    "isBFloat16": ("B",),
    "isSingle": ("S",),
    "isInt8": ("I8",),
    "isFloat8": ("F8",),
    "isBFloat8": ("B8",),
    "is8bitFloat": ("F8", "B8"),
}

Outcome = TypeVar("Outcome")


class Other(NamedTuple):
    """A guard's value where all that is known is what it is not."""

    than: tuple[Any, ...]


@dataclass(frozen=True)
class Branch(Generic[Outcome]):
    guards: dict[str, Any]  # the open parameters that were read on the way here, with the values that lead here
    settings: dict[str, Any]  # the kernel keys that it sets
    outcome: Outcome | Unreadable

    @property
    def unmodelled(self) -> list[str]:
        """The parameters that have, on this way, a value that synth does not model."""
        return [key for key, value in (self.guards | self.settings).items() if MODELLED.get(key, value) != value]


class _Undecided(Exception):
    def __init__(self, key: str, values: Sequence[Any]) -> None:
        self.key, self.values = key, values


def branches(
    follow: Callable[..., Outcome | None], known: Mapping[str, Any], tried: Mapping[str, Sequence[Any]], meter: Meter
) -> Iterator[Branch[Outcome]]:
    """Each way through `follow(kernel, useLDSTr, TLDS)` that does not end in None. `tried` adds to CANDIDATES."""
    pending: list[dict[str, Any]] = [{}]
    while pending:
        guards = pending.pop()
        kernel = _Kernel({**_GIVEN, **known, **guards}, tried, meter)
        try:
            meter.spend(100)
            outcome: Outcome | Unreadable | None = follow(*kernel.arguments())
        except _Undecided as undecided:
            pending += [guards | {undecided.key: value} for value in reversed(undecided.values)]
            continue
        except (Unreadable, *MISUSE) as error:
            outcome = at_line(None, error)
        if outcome is not None:
            yield Branch(guards, kernel.settings, outcome)


class _Kernel:
    """Stands in for Tensile's kernel on one way through a function."""

    def __init__(self, parameters: dict[str, Any], tried: Mapping[str, Sequence[Any]], meter: Meter) -> None:
        self.settings: dict[str, Any] = {}
        self._parameters, self._meter = parameters, meter
        self._candidates = {**CANDIDATES, **tried}

    def arguments(self) -> tuple[Table, Deferred, Deferred]:
        lds_tr, transpose = (Deferred(partial(self._parameter, key)) for key in ("LDSTrInst", "TransposeLDS"))
        return Table(self._read, self._write), lds_tr, transpose

    def _read(self, key: str) -> Any:
        if key in self.settings:
            return self.settings[key]
        if key == "ProblemType":
            return Table(self._read_problem)
        if key == "UseF32XEmulation":
            return self._parameter(DTYPE) == "S"
        if isinstance(value := self._parameter(key), list):
            self._meter.keep(value)
        return value

    def _write(self, key: str, value: Any) -> None:
        if not isinstance(key, str) or not isinstance(value, int | float | str | None):
            raise Unreadable("a parameter of the kernel is set to something other than a number")
        self._require_spelling(key)
        self.settings[key] = int(value) if isinstance(value, Literal | Switch) else value

    def _read_problem(self, key: str) -> Any:
        if key in ("TransposeA", "TransposeB", "TLUA", "TLUB"):
            return self._parameter(LAYOUT)["AB".index(key[-1])] == ("N" if key == "TLUA" else "T")
        if key in ("DataType", "DataTypeA", "DataTypeB"):
            letter = self._parameter(DTYPE)
            answers = {test: letter in letters for test, letters in _TYPE_TESTS.items()}
            answers_and_size = {**answers, "numBytes": DATA_TYPES[letter].bytes}
            return Namespace({name: self._constant(answer) for name, answer in answers_and_size.items()})
        return self._parameter(f"{PROBLEM}{key}")

    def _constant(self, answer: object) -> Native:
        return Native(lambda: answer, self._meter)

    def _parameter(self, key: str) -> Any:
        if key not in self._parameters and key in self._candidates:
            raise _Undecided(key, self._candidates[key])
        value, kind = self._parameters.get(key, Other(())), _kinds().get(key)
        if isinstance(value, Other):
            self._require_spelling(key)
            return _Open(str(key)[:60], value.than, may_be_none=kind is None)
        if value in (0, 1):
            return bool(value) if kind == "boolean" else Switch(value)
        return value

    def _require_spelling(self, key: str) -> None:
        if key not in self._parameters and key not in _kinds():
            self._meter.spend(10 * len(_kinds()))
            # With their prefix, all the keys of ProblemType would be near one another.
            names = {name.removeprefix(PROBLEM) for name in _kinds()}
            try:
                refuse_misspelt([str(key).removeprefix(PROBLEM)], names, "the kernel")
            except InputError as error:
                raise Stopped(str(error)) from None


@cache
def _kinds() -> dict[str, str]:
    """The type of each parameter whose name we know."""
    kinds = dict.fromkeys(LOOP_PARAMETERS, "any") | dict.fromkeys(_DERIVED_BOOLEANS, "boolean")
    return {**kinds, **table().solution, **{PROBLEM + key: kind for key, kind in table().problem.items()}}


class _Open(Opaque):
    """A parameter that synth does not know. It can be tested for a value, which parts the ways, but not used."""

    def __init__(self, key: str, excluded: tuple[Any, ...], may_be_none: bool) -> None:
        self._key, self._excluded, self.may_be_none = key, excluded, may_be_none

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, int | str):
            self._refuse()
        if other in self._excluded:
            return False
        raise _Undecided(self._key, [other, Other((*self._excluded, other))])

    def __bool__(self) -> bool:
        return self != 0

    def _refuse(self, *_others: object) -> Any:
        raise Unreadable(f"the value of the kernel's {self._key} is needed")

    __hash__ = __index__ = __getitem__ = __lt__ = __le__ = __gt__ = __ge__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __mod__ = __rmod__ = _refuse
    __floordiv__ = __rfloordiv__ = __truediv__ = __rtruediv__ = _refuse
