"""TensileLite's ScheduleInfo: after which MFMA each other instruction of the loop goes."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from synth.errors import InputError, refuse_misspelt, validated
from synth.families.cms.kernel import CmsKernel
from synth.loop.instruction import MAX_INSTRUCTIONS

FORMAT_VERSION = 1
MAX_CODE_PATHS = 4
NO_WAIT = -1

Number = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]
Comment = Annotated[str, BeforeValidator(lambda text: text or "")]


class _Instruction(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def record(self) -> dict[str, Any]:
        return {key: value for key, value in self if value != ""}


class Wait(_Instruction):
    """SWaitCnt: stall until at most `dscnt` LDS reads and `vlcnt` loads are in flight."""

    op: Literal["SWaitCnt"] = "SWaitCnt"
    dscnt: Number = NO_WAIT
    vlcnt: Number = NO_WAIT
    vscnt: Number = NO_WAIT
    comment: Comment = ""


class Barrier(_Instruction):
    op: Literal["SBarrier"] = "SBarrier"
    comment: Comment = ""


class Nop(_Instruction):
    """SNop: idle for `wait_state` + 1 issue slots."""

    model_config = ConfigDict(populate_by_name=True)

    op: Literal["SNop"] = "SNop"
    wait_state: Annotated[int, Field(ge=0, le=65_535)] = Field(default=0, alias="waitState")
    comment: Comment = ""

    def record(self) -> dict[str, Any]:
        return {to_camel(key): value for key, value in super().record().items()}


def _within_limit(streams: dict[str, tuple[tuple[int, ...], ...]]) -> dict[str, tuple[tuple[int, ...], ...]]:
    if sum(max(map(len, lists), default=0) for lists in streams.values()) > MAX_INSTRUCTIONS:
        raise InputError(f"optSchedule holds more than the limit of {MAX_INSTRUCTIONS:,} instructions")
    return streams


class ScheduleInfo(BaseModel):
    """The schedule without its kernel. Only its form is checked here: whether it is right is the checker's matter."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, populate_by_name=True)

    num_code_paths: Annotated[int, Field(ge=1, le=MAX_CODE_PATHS)]
    num_mfma: Annotated[int, Field(ge=1, le=MAX_INSTRUCTIONS)]
    # Per key, one list of slots for all code paths or one for each. Key order is the order inside a slot.
    opt_schedule: Annotated[dict[str, tuple[tuple[Number, ...], ...]], AfterValidator(_within_limit)]
    sync_code: tuple[Annotated[Wait | Barrier, Field(discriminator="op")], ...] = ()
    nglshift: Number | None = None
    nllshift: Number | None = None
    nll_zero_dscnt: bool = False
    # The logical index of the MFMA executed in each slot; empty for the natural order.
    mfma_reorder: Annotated[tuple[Number, ...], BeforeValidator(lambda order: order or ())] = ()
    snop_code: Annotated[tuple[Nop, ...], BeforeValidator(lambda code: code or ())] = ()
    disabled_passes: Annotated[tuple[str, ...], BeforeValidator(lambda names: names or ())] = ()

    @model_validator(mode="after")
    def _has_a_list_for_each_path(self) -> Self:
        for key, lists in self.opt_schedule.items():
            if len(lists) not in (0, 1, self.num_code_paths):
                raise InputError(
                    f"optSchedule key {key[:40]!r} has {len(lists)} lists: give one, "
                    f"or one for each of the {self.num_code_paths} code paths"
                )
        return self

    def slots(self, path: int) -> dict[str, tuple[int, ...]]:
        """Each key's slots on one code path, in key order."""
        return {key: lists[path % len(lists)] if lists else () for key, lists in self.opt_schedule.items()}

    def replace(self, **changes: Any) -> Self:
        """A copy with some attributes changed, checked like any other schedule."""
        return validated(type(self), dict(self) | changes, "schedule")


class CmsSchedule(ScheduleInfo):
    """A ScheduleInfo with the kernel that it is for."""

    kernel: CmsKernel
    name: str = ""

    @classmethod
    def from_record(cls, record: Any, kernel: CmsKernel | None = None) -> Self:
        """From a parsed JSON record. `kernel` takes the place of the record's own."""
        require_record(record)
        if kernel is None and record.get("kernel") is None:
            raise InputError("the schedule has no kernel: add one, or name it with --kernel")
        kernel = kernel or CmsKernel.from_tensile(record["kernel"])
        return validated(cls, {**record, "kernel": kernel, "name": str(record.get("name") or kernel.name)}, "schedule")

    @classmethod
    def from_schedule_info(cls, info: Any, kernel: Any, name: str = "") -> Self:
        """From a live ScheduleInfo, with a CmsKernel or the live kernel dict."""
        known = kernel if isinstance(kernel, CmsKernel) else CmsKernel.from_tensile(kernel)
        return cls.from_record(live_record(info) | {"name": name}, known)

    def record(self) -> dict[str, Any]:
        return {
            "name": self.name or self.kernel.name,
            "kernel": self.kernel.record(),
            "numCodePaths": self.num_code_paths,
            "numMfma": self.num_mfma,
            "optSchedule": {key: [list(slots) for slots in lists] for key, lists in self.opt_schedule.items()},
            "syncCode": [instruction.record() for instruction in self.sync_code],
            "nglshift": self.nglshift,
            "nllshift": self.nllshift,
            "nllZeroDscnt": self.nll_zero_dscnt,
            "mfmaReorder": list(self.mfma_reorder),
            "snopCode": [instruction.record() for instruction in self.snop_code],
            "disabledPasses": list(self.disabled_passes),
        }


_RECORD_KEYS = [to_camel(name) for name in ScheduleInfo.model_fields]


def require_record(record: Any) -> None:
    """Refuse what is no JSON object, or one of a later format. A record without a version is of the first."""
    if not isinstance(record, Mapping):
        raise InputError("a CMS schedule must be a JSON object with kernel, numMfma, optSchedule and syncCode")
    if record.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"the schedule's format_version is not {FORMAT_VERSION}: read it with the synth that wrote it")
    keys = [to_camel(key) if key in ScheduleInfo.model_fields else key for key in record]
    refuse_misspelt(keys, _RECORD_KEYS, "the schedule")


def live_record(info: Any) -> dict[str, Any]:
    """A live ScheduleInfo as a record without a kernel."""
    record = {name: getattr(info, name) for name in _RECORD_KEYS if hasattr(info, name)}
    for name in ("syncCode", "snopCode"):
        if isinstance(record.get(name), list | tuple):
            record[name] = [_live_instruction(instruction) for instruction in record[name]]
    if isinstance(
        passes := record.get("disabledPasses", getattr(info, "_disabledPasses", None)), Mapping | list | tuple | set
    ):
        record["disabledPasses"] = sorted(str(getattr(item, "name", item)) for item in passes)
    return record


def _live_instruction(instruction: Any) -> Any:
    if isinstance(instruction, Mapping):
        return instruction
    fields = {name: getattr(instruction, name) for name in _LIVE_FIELDS if hasattr(instruction, name)}
    if "dscnt" in fields or "vlcnt" in fields:
        return {"op": "SWaitCnt"} | fields
    if "waitState" in fields:
        return {"op": "SNop"} | fields
    names = [kind.__name__ for kind in type(instruction).__mro__]
    return {"op": "SBarrier" if any(name.endswith("Barrier") for name in names) else names[0]} | fields


_LIVE_FIELDS = ("dscnt", "vlcnt", "vscnt", "waitState", "comment")
