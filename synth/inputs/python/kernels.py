"""The kernel that a branch of a schedule function is for: by its decorator, its guards and its lists."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from typing import Any

from synth.errors import InputError
from synth.families.choices import USUAL_LAYOUT, Choices
from synth.families.cms import streams
from synth.families.cms.data_types import DATA_TYPES, DTYPE_OF_LETTER
from synth.families.cms.defaults import ISA, LANES
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.reading import assumed_parameters, cms_kernel
from synth.families.tensile.data_types import problem_type
from synth.families.tensile.origin import Origin
from synth.families.tensile.values import CHOOSE
from synth.inputs.python.branches import CANDIDATES, DTYPE, LAYOUT, MODELLED, PROBLEM, WIDTHS, Branch, Other, branches
from synth.inputs.python.module import Criteria
from synth.inputs.python.values import Instance, Meter, Unreadable

_KEY_OF_FIELD = {
    "macro_tile_size_0": "MacroTile0",
    "macro_tile_size_1": "MacroTile1",
    "depth_u": "DepthU",
    "prefetch_global_read": "PrefetchGlobalRead",
    "prefetch_local_read": "PrefetchLocalRead",
    "direct_to_lds": "DirectToLds",
    "dtl_plus_lds_buf": "DtlPlusLdsBuf",
    "wave_separate_global_read_a": "WaveSeparateGlobalReadA",
    "wave_separate_global_read_b": "WaveSeparateGlobalReadB",
}
# The fields that only some revisions of TileConfig have, with what the others mean.
_IMPLIED = {"dtl_plus_lds_buf": False, "isa": (9, 5, 0), "wavefront_size": 64}
_WIDTH_KEYS = ("GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "LocalReadVectorWidthA")
_MAX_WAYS_FITTED = 16


@dataclass(frozen=True)
class Registration:
    """The parameters that a decorator fixes, and the data types that it admits."""

    parameters: dict[str, Any] = field(default_factory=dict)
    letters: tuple[str, ...] = tuple(DTYPE_OF_LETTER)

    def admits(self, kernel: CmsKernel | None, dtype: str | None) -> bool:
        if kernel is None:
            return dtype in (None, *(DTYPE_OF_LETTER[letter] for letter in self.letters))
        record = kernel.record()
        return kernel.data_type in self.letters and all(record[key] == value for key, value in self.parameters.items())

    def overlaps(self, other: "Registration") -> bool:
        return bool(self.parameters and self.parameters == other.parameters and {*self.letters} & {*other.letters})

    def known(self, kernel: CmsKernel | None) -> dict[str, Any]:
        """What a function may read off its kernel without parting the ways."""
        given = self.parameters
        if kernel:
            given = MODELLED | kernel.record() | {LAYOUT: kernel.layout, DTYPE: kernel.data_type}
        threads = LANES * prod(given["MIWaveGroup"])
        elements = {side: given[f"MacroTile{index}"] * given["DepthU"] for index, side in enumerate("AB")}
        shape, width = given["MatrixInstruction"], given["LocalReadVectorWidthA"]
        return given | {
            **{f"MatrixInst{axis}": size for axis, size in zip("MNKB", shape, strict=True)},
            **dict.fromkeys(("LocalReadVectorWidth", "LocalReadVectorWidthB"), width),
            **{f"NumLoads{side}": elements[side] // given[f"GlobalReadVectorWidth{side}"] // threads for side in "AB"},
            "ISA": ISA,
            "NumThreads": threads,
            "MacroTileA": given["MacroTile0"],
            "MacroTileB": given["MacroTile1"],
            "MIWaveTile": [given["MIWaveTileA"], given["MIWaveTileB"]],
        }

    def tried(self, kernel: CmsKernel | None) -> dict[str, Sequence[Any]]:
        """The data types, and the one value of each further parameter that the kernel's name or file states."""
        origin = kernel.origin if kernel else Origin()
        stated = origin.parameters | {PROBLEM + key: value for key, value in origin.problem.items()}
        # A schedule is for the kernel without it, as the kernel's own assumptions say.
        stated.pop("TailloopInNll", None)
        numbers = {key: [value] for key, value in stated.items() if isinstance(value, int) and value != CHOOSE}
        return {**numbers, DTYPE: self.letters}


def registration(criteria: Criteria, meter: Meter) -> Registration:
    config, predicate, widths, shape, group = criteria
    fields = _IMPLIED | (config.attributes if isinstance(config, Instance) else {})
    for name, value in fields.items():
        if name not in _KEY_OF_FIELD and (name not in _IMPLIED or value != _IMPLIED[name]):
            raise InputError(f"synth models no CMS kernel with this {name[:60]} in TileConfig: check its assembly")
    tile: list[Any] = [fields.get(name) for name in _KEY_OF_FIELD]
    for numbers, length in ((tile, len(tile)), (widths, 3), (shape, 4), (group, 2)):
        # Tensile compares them with the kernel's lists, which no tuple equals.
        is_plain = isinstance(numbers, list) and all(isinstance(number, int) for number in numbers)
        if not is_plain or len(numbers) != length or (numbers is not tile and min(numbers) < 1):
            raise InputError(
                "cannot read RegisterSchedule: give nine numbers in TileConfig, and lists of three vector_widths, "
                "four numbers of matrix_inst and two of mfma_wave_group"
            )
    keys = (*_KEY_OF_FIELD.values(), *_WIDTH_KEYS)
    parameters: dict[str, Any] = dict(zip(keys, map(int, (*tile, *widths)), strict=True))
    parameters |= {f"MIWaveTile{side}": tile[i] // (shape[i] * group[i]) for i, side in enumerate("AB")}
    parameters |= {"MatrixInstruction": list(map(int, shape)), "MIWaveGroup": list(map(int, group))}
    every = Registration(parameters)
    known, tried = every.known(None), every.tried(None)
    ways = list(branches(lambda kernel, *_: bool(predicate(kernel)) or None, known, tried, meter))
    if not ways or any(isinstance(way.outcome, Unreadable) or way.guards.keys() - {DTYPE} for way in ways):
        raise InputError("cannot read RegisterSchedule's dtype_predicate: use is16bit, is8bit or isTF32")
    return Registration(parameters, tuple(way.guards[DTYPE] for way in ways if way.guards) or every.letters)


def branch_words(ways: Sequence[Mapping[str, Any]]) -> str:
    """What the kernels that take these ways have in common, such as "TN, TransposeLDS 1"."""
    words = []
    for key in sorted(ways[0], key=lambda key: key != LAYOUT):
        values = list(dict.fromkeys(guards.get(key) for guards in ways))
        if None not in values and MODELLED.get(key) not in values and len(values) < len(CANDIDATES.get(key, (0, 1))):
            shown = " or ".join(map(_value_words, values))
            words.append(shown if key == LAYOUT else f"{key!s:.60} {shown}")
    return ", ".join(words)


def _value_words(value: Any) -> str:
    return f"not {' or '.join(map(_value_words, value.than))}" if isinstance(value, Other) else str(value)[:40]


def fitting_kernel(
    ways: Sequence[Branch[Any]],
    table: Mapping[str, list[list[int]]],
    registered: Registration,
    named: CmsKernel | None,
    choices: Choices,
) -> tuple[CmsKernel, tuple[str, ...]]:
    """Among the kernels that reach a schedule, the first whose streams are as long as its lists."""
    if named:
        stated_by_it = registered.tried(named)
        read = branch_words([{key: value for key, value in ways[0].guards.items() if key in stated_by_it}])
        note = f"the function reads what the kernel states, which Tensile is assumed to keep: {read}"
        return cms_kernel(named.record() | ways[0].settings, choices), (note,) if read else ()
    layout = ways[0].guards.get(LAYOUT, choices.layout)
    notes = () if layout else (f"the function tests no layout, so {USUAL_LAYOUT} is assumed",)
    stated = [one for way in ways for one in _stated(way, registered, layout or USUAL_LAYOUT, choices)]
    best: tuple[int, CmsKernel] | None = None
    refusals = []
    for guess, parameters in product(_guesses(), stated[:_MAX_WAYS_FITTED]):
        try:
            kernel = cms_kernel(guess | parameters, choices)
        except InputError as error:
            refusals.append(error)
            continue
        if (misfits := _misfits(kernel, table)) < (best[0] if best else misfits + 1):
            best = misfits, kernel
        if not misfits:
            break
    if best is None:
        raise refusals[0] if refusals else InputError(f"it is not for {choices.dtype}")
    certain = {key: value for key, value in stated[0].items() if all(other.get(key) == value for other in stated)}
    return best[1], (*notes, *assumed_parameters("the function", certain, best[1]))


def _stated(way: Branch[Any], registered: Registration, layout: str, choices: Choices) -> Iterator[dict[str, Any]]:
    """The parameters that hold on this way, for one data type of each kind that has MFMAs of its own."""
    guards = {key: value for key, value in way.guards.items() if not isinstance(value, Other)}
    letters = [guards.pop(DTYPE)] if DTYPE in guards else registered.letters
    kinds = []
    for letter in letters:
        if choices.dtype in (None, DTYPE_OF_LETTER[letter]) and DATA_TYPES[letter] not in kinds:
            kinds.append(DATA_TYPES[letter])
            problem = problem_type(DTYPE_OF_LETTER[letter], guards.pop(LAYOUT, layout))
            yield registered.parameters | {"ProblemType": problem} | guards | way.settings


def _guesses() -> Iterator[dict[str, Any]]:
    """Values for the parameters that shape streams and that a function may rely on without testing them."""
    keys = ("VectorWidthA", "VectorWidthB", "LDSTrInst", "UseMFMAF32XEmulation")
    widths = (None, *WIDTHS[:4])
    for values in product(widths, widths, (None, False, True), (None, False)):
        yield dict(zip(keys, values, strict=True))


def _misfits(kernel: CmsKernel, table: Mapping[str, list[list[int]]]) -> int:
    lengths = {key: len(paths[0]) for key, paths in table.items() if paths}
    expected = streams.stream_lengths(kernel)
    return sum(lengths.get(key, 0) != expected.get(key, 0) for key in {*lengths, *expected} - {"SYNC", "SNOP"})
