"""A GPU's timing and capacity figures, read from a TOML file."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from synth.errors import InputError, unknown_choice, validated
from synth.files import read_text
from synth.loop.instruction import MEMORY_UNITS, Cost, Instruction, Unit

Positive = Annotated[int, Field(gt=0, le=100_000)]
Natural = Annotated[int, Field(ge=0, le=100_000)]

# How deep each tensor's LDS reads collide on a bank. One that is left out has no conflict.
Ways = Mapping[str, int]

# For input that names no architecture.
DEFAULT_ARCH = "gfx950"
WIDE_READ_BYTES = 16
WIDE_LOAD_BYTES = 16 * 64
_SHIPPED = files("synth.models") / "machines"
_TIMING = ("issue", "matrix", "lds", "loads")


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class IssuePort(_Table):
    slot: Positive
    barrier: Positive
    branch: Positive
    # From a barrier's end to the next load: the waves leave it together, and queue for the one memory port.
    load_after_barrier: Natural = 0


class MatrixPipe(_Table):
    cycles: dict[str, Positive]
    pack_cycles: Positive
    scaled_issue: Positive
    scalar_only: Natural
    shape_change: Natural


class Pipe(_Table):
    """An in-order memory pipe: a bounded queue, one server, then a fixed latency."""

    issue: Positive
    service: Positive
    latency: Natural
    queue: Annotated[int, Field(gt=0, le=256)]
    max_count: Annotated[int, Field(ge=0, le=1023)]


class Lds(Pipe):
    narrow_issue: Positive
    narrow_service: Positive
    # What a write takes for its address and for each word, on a bus that two SIMDs share. With 0 it costs as a read.
    write_word: Natural = 0
    bytes: Annotated[int, Field(gt=0)]
    banks: Positive
    bank_bytes: Positive
    # Per read width in bytes, the groups of lanes that are served together.
    lane_groups: dict[int, list[list[int]]]


class Loads(Pipe):
    # However few bytes a load moves.
    least_service: Natural = 0


class Registers(_Table):
    vgprs: Positive
    agprs: Natural
    # They are allocated in multiples of this. Further workgroups join a SIMD up to `most_waves` waves.
    granule: Positive = 8
    most_waves: Annotated[int, Field(gt=0, le=8)] = 1


class Machine(_Table):
    """What the clock, the solver and the capacity checks know about one GPU."""

    format_version: Literal[1]
    name: str
    calibrated: bool
    wave_size: Positive = 64
    # MFMAs that TensileLite's Subtile interleaver keeps between an LDS read and a wait.
    read_to_wait_mfmas: Natural
    issue: IssuePort
    matrix: MatrixPipe
    lds: Lds
    loads: Loads
    registers: Registers
    # Per uncertain figure, such as "loads.queue": the least and the most that it may be.
    ranges: dict[str, tuple[int, int]] = {}

    @model_validator(mode="after")
    def _ranges_name_figures(self) -> Self:
        self.corners()
        return self

    def describes(self, other: "Machine") -> bool:
        """Whether `other` has every figure that this one states, ranges apart. An older release stated fewer."""

        def agrees(stated: Any, own: Any) -> bool:
            if isinstance(stated, dict):
                return all(key in own and agrees(value, own[key]) for key, value in stated.items())
            return bool(stated == own)

        return agrees(self.model_dump(exclude_unset=True, exclude={"ranges"}), other.model_dump())

    def corners(self) -> dict[str, "Machine"]:
        """The machine with one figure at one end of its range, by a name such as "loads.queue 3"."""
        found: dict[str, Machine] = {}
        for figure, ends in self.ranges.items():
            nominal = self.figure(figure)
            found |= {f"{figure} {end}": self.with_figures({figure: end}) for end in ends if end != nominal}
        return found

    def figure(self, name: str) -> int:
        figures = [f"{table}.{key}" for table in _TIMING for key, value in getattr(self, table) if type(value) is int]
        if name not in figures:
            raise unknown_choice("figure for a range", name, figures)
        table, key = name.split(".")
        return int(getattr(getattr(self, table), key))

    def with_figures(self, figures: Mapping[str, int]) -> "Machine":
        """A copy that is certain of these figures, and has no ranges."""
        tables: dict[str, Any] = {}
        for name, value in figures.items():
            table, key = name.split(".")
            old = tables.get(table, getattr(self, table))
            tables[table] = validated(type(old), dict(old) | {key: value}, f"the range of {name}")
        return self.model_copy(update=tables | {"ranges": {}})

    def cost_on(self, cost: Cost, corner: "Machine") -> Cost:
        """What an instruction of this machine costs at one of its corners."""
        if cost.unit in MEMORY_UNITS:
            own, other = self.pipe(cost.unit), corner.pipe(cost.unit)
            if cost.unit is Unit.LOAD and cost.service == self.loads.least_service:
                return cost._replace(service=corner.load(4 * self.wave_size).service)
            return cost._replace(service=-(-cost.service * other.service // own.service))
        is_plain = cost.unit in (Unit.BARRIER, Unit.BRANCH) and cost == self.plain(cost.unit)
        return corner.plain(cost.unit) if is_plain else cost

    def retimed(self, body: list[Instruction], corner: "Machine") -> list[Instruction]:
        costs = {cost: self.cost_on(cost, corner) for cost in {instruction.cost for instruction in body}}
        changed = {cost: other for cost, other in costs.items() if other != cost}
        return [replace(one, cost=changed[one.cost]) if one.cost in changed else one for one in body]

    @property
    def mfma_hold(self) -> int:
        """Cycles from an MFMA's issue until anything but a scalar instruction can follow it."""
        return self.issue.slot + self.matrix.scalar_only

    def pipe(self, unit: Unit) -> Pipe:
        return self.lds if unit is Unit.READ else self.loads

    def mfma(self, shape: tuple[int, int, int], bits: int, *, scaled: bool = False) -> Cost:
        """A matrix instruction of shape (M, N, K) on inputs of `bits` bits. TF32 is emulated with 16."""
        name = "{}x{}x{}_b{}".format(*shape, bits)
        if name not in self.matrix.cycles:
            raise unknown_choice(f"matrix instruction on {self.name}", name, self.matrix.cycles)
        return Cost(Unit.MFMA, self.matrix.scaled_issue if scaled else self.issue.slot, self.matrix.cycles[name])

    def read(self, bytes_per_lane: int, ways: int = 1) -> Cost:
        """An LDS read whose lanes collide `ways` deep on a bank."""
        if bytes_per_lane >= WIDE_READ_BYTES:
            return Cost(Unit.READ, self.lds.issue, self.lds.service * ways)
        return Cost(Unit.READ, self.lds.narrow_issue, self.lds.narrow_service * ways)

    def write(self, bytes_per_lane: int) -> Cost:
        read, transfer = self.read(bytes_per_lane), self.lds.write_word * (1 + -(-bytes_per_lane // 4))
        return Cost(Unit.READ, max(read.issue, transfer), max(read.service, 2 * transfer))

    def load(self, bytes_per_wave: int) -> Cost:
        service = -(-self.loads.service * bytes_per_wave // WIDE_LOAD_BYTES)
        return Cost(Unit.LOAD, self.loads.issue, max(service, self.loads.least_service))

    def plain(self, unit: Unit) -> Cost:
        """An instruction whose cost depends on its unit alone."""
        issue = {Unit.BARRIER: self.issue.barrier, Unit.BRANCH: self.issue.branch}.get(unit, self.issue.slot)
        return Cost(unit, issue, self.matrix.pack_cycles if unit is Unit.PACK_MFMA else 0)


def architectures() -> list[str]:
    """Those that a machine file is shipped for."""
    return sorted(entry.name.removesuffix(".toml") for entry in _SHIPPED.iterdir() if entry.name.endswith(".toml"))


@cache
def builtin_machine(arch: str) -> Machine:
    """The shipped description of `arch`, such as gfx950."""
    if arch not in architectures():
        raise unknown_choice("architecture", arch, architectures())
    return Machine.model_validate(tomllib.loads((_SHIPPED / f"{arch}.toml").read_text(encoding="utf-8")))


def read_machine(path: Path) -> Machine:
    try:
        return validated(Machine, tomllib.loads(read_text(path)), f"machine file {path}")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"machine file {path} is not valid TOML: {error}") from None


def machine_text(machine: Machine, remarks: Mapping[str, str]) -> str:
    """A machine file. `remarks` stand beside the figures that they name, such as "loads.service"."""
    return "\n".join(_table_lines(machine.model_dump(mode="json"), "", remarks)) + "\n"


def _table_lines(table: Mapping[str, Any], prefix: str, remarks: Mapping[str, str]) -> Iterator[str]:
    for key, value in sorted(table.items(), key=lambda item: isinstance(item[1], dict)):
        if isinstance(value, dict):
            yield from ("", f"[{prefix}{key}]", *_table_lines(value, f"{prefix}{key}.", remarks))
        else:
            # JSON spells these values, and a quoted key, as TOML does.
            name = key if key.isascii() and key.replace("_", "").isalnum() else json.dumps(key, ensure_ascii=False)
            remark = f"  # {remarks[prefix + key]}" if prefix + key in remarks else ""
            yield f"{name} = {json.dumps(value, ensure_ascii=False)}{remark}"
