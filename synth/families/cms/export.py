"""A schedule as Python source for hipBLASLt's CustomSchedule.py."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from synth.errors import InputError
from synth.families.cms import streams
from synth.families.cms.catalogue import known_kernels
from synth.families.cms.defaults import UNENFORCED, UNENFORCED_OF_PROBLEM
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.patches.checkout import WRITTEN_FOR

INDENT = "    "
LIST_WIDTH = 96
PARAMETERS = ("kernel", "useLDSTr", "TLDS")
TILE_FIELDS = (
    *("macro_tile_size_0", "macro_tile_size_1", "depth_u", "prefetch_global_read", "prefetch_local_read"),
    *("direct_to_lds", "dtl_plus_lds_buf", "wave_separate_global_read_a", "wave_separate_global_read_b"),
)
_TYPE_NAMES = {"16bit": "16bit", "8bit": "8bit", "tf32": "TF32"}
# What the decorator matches on, as far as two kernels that we model can differ in it.
_REGISTERED_KEYS = (
    *("MacroTile0", "MacroTile1", "DepthU", "PrefetchLocalRead", "DtlPlusLdsBuf"),
    *("GlobalReadVectorWidthA", "GlobalReadVectorWidthB", "MatrixInstruction", "MIWaveGroup"),
)
# Registration learns a function's layouts by calling it with stub kernels. Only they lack TLUA.
_IS_STUB = 'kernel["ProblemType"].get("TLUA") is None'
_STUB_WIDTHS = (1, 2, 3, 4, 6, 8)


class Registration(NamedTuple):
    """The decorator's arguments, which are all that the registry matches on."""

    tile_config: tuple[int, ...]
    dtype_predicate: str
    vector_widths: list[int]
    matrix_inst: list[int]
    mfma_wave_group: list[int]


def function_source(schedule: CmsSchedule, header: Iterable[str] = ()) -> str:
    """A complete, registered function, under `header` as comments."""
    kernel = schedule.kernel
    notice = registration_notice(kernel)
    notes = [*header, *(textwrap.wrap(notice, LIST_WIDTH) if notice else ())]
    if schedule.disabled_passes:
        notes.append(f"Its author switched these validator passes off: {', '.join(schedule.disabled_passes)}.")
    function = registered(registration(kernel), function_name(kernel), branch_source(schedule, is_alone=True))
    return "".join(f"{line}\n" for line in _comments(notes)) + function


def registered(registration: Registration, name: str, branch: str) -> str:
    """A decorated function whose body is one branch and a refusal."""
    arguments = registration._asdict() | {"tile_config": f"TileConfig{registration.tile_config}"}
    lines = [
        "@RegisterSchedule(",
        *_indented(f"{keyword}={value}," for keyword, value in arguments.items()),
        ")",
        f"def {name}({', '.join(PARAMETERS)}):",
    ]
    return "\n".join(lines) + f"\n{branch}{INDENT}return False, None\n"


def branch_source(schedule: CmsSchedule, remarks: Iterable[str] = (), *, is_alone: bool = False) -> str:
    """One `if` statement that needs nothing around it, indented to open the body of a registered function.

    Unless that function `is_alone` with its decorator's kernels, the branch also tests what the decorator does: the
    function of a mirrored tile may call this one, and would get a schedule that nobody has checked.
    """
    kernel = schedule.kernel
    first, *others = guards(kernel) + ([] if is_alone else _registration_guards(kernel))
    body = [
        *_comments([*remarks, WRITTEN_FOR]),
        *(f'kernel["{key}"] = {value}' for key, value in settings(kernel).items()),
        *_sync_table(schedule),
        *_opt_schedule(schedule),
        *_schedule_info(schedule),
    ]
    lines = ["if (", *_indented([first, *(f"and {guard}" for guard in others)]), "):", *_indented(body)]
    return "\n".join(_indented(lines)) + "\n"


def function_name(kernel: CmsKernel) -> str:
    tile = f"{kernel.macro_tile_0}x{kernel.macro_tile_1}x{kernel.depth_u}"
    return f"_get_schedule_{tile}_{_TYPE_NAMES[kernel.type_family]}"


def registration_notice(kernel: CmsKernel) -> str | None:
    """What to do if the hipBLASLt of our catalogue has a function whose decorator matches this kernel; else None."""
    ours = registration(kernel)
    layouts = sorted({known.layout for known in known_kernels().values() if registration(known) == ours})
    if not layouts:
        return None
    return (
        f"hipBLASLt already registers this tile ({', '.join(layouts)}), and the first registration that matches wins: "
        "a second function is dead code after the existing one, and switches off its other layouts before it. "
        "`--format patch --against PATH` adds a branch to the existing function instead."
    )


def registration(kernel: CmsKernel) -> Registration:
    tile = (kernel.macro_tile_0, kernel.macro_tile_1, kernel.depth_u)
    return Registration(
        (*tile, 2, kernel.prefetch_local_read, 1, kernel.dtl_plus_lds_buf, 0, 0),
        f"is{_TYPE_NAMES[kernel.type_family]}",
        [kernel.global_read_vector_width_a, kernel.global_read_vector_width_b, kernel.local_read_vector_width],
        [*kernel.matrix_instruction, 1],
        list(kernel.wave_group),
    )


def guards(kernel: CmsKernel) -> list[str]:
    """A test of each parameter that the schedule assumes and the decorator ignores.

    Registration's stubs and the kernels of TensileLite's unit tests lack some keys, hence `get`.
    """
    tests = [
        f"is{kernel.layout}(kernel)",
        "useLDSTr" if kernel.lds_tr_inst else "not useLDSTr",
        f"TLDS == {kernel.transpose_lds}",
        f'kernel["Use64bShadowLimit"] == {int(kernel.use_64b_shadow_limit)}',
        *(f'kernel.get("VectorWidth{side}") == {width}' for side, width in assumed_widths(kernel).items()),
        *(f'kernel.get("{key}", {value}) == {value}' for key, (value, *_) in UNENFORCED.items()),
        *(f'not kernel["ProblemType"].get("{key}")' for key in UNENFORCED_OF_PROBLEM),
        # Tensile rejects a kernel with either of these if it finds a schedule for it.
        'not (kernel.get("TailloopInNll") or kernel.get("UseSubtileImpl"))',
    ]
    needed = {"ForceUnrollSubIter": kernel.force_unroll_sub_iter, "UseDirect32XEmulation": kernel.is_tf32}
    tests += [f'(kernel.get("{key}") or {_IS_STUB})  # or a probe' for key, is_on in needed.items() if is_on]
    return tests if kernel.force_unroll_sub_iter else [*tests, 'not kernel.get("ForceUnrollSubIter")']


def is_listed(kernel: CmsKernel) -> bool:
    """Whether one of registration's stubs passes the guards, so that the layout enters `query_cms_kernels`."""
    has_stub_widths = all(width in _STUB_WIDTHS for width in assumed_widths(kernel).values())
    return has_stub_widths and kernel.use_64b_shadow_limit and kernel.transpose_lds in (0, 1)


def assumed_widths(kernel: CmsKernel) -> dict[str, int]:
    sides = (side for side in streams.SIDES if streams.vector_width_matters(kernel, side))
    return {side: kernel.side(side).vector_width for side in sides}


def _registration_guards(kernel: CmsKernel) -> list[str]:
    record = kernel.record()
    tests = [
        f'kernel.get("{key}", {record[key]:d}) == {record[key]:d}'
        if key == "DtlPlusLdsBuf"
        else f'kernel["{key}"] == {record[key]}'
        for key in _REGISTERED_KEYS
    ]
    return tests if kernel.is_tf32 else [*tests, 'not kernel.get("UseF32XEmulation")']


def settings(kernel: CmsKernel) -> dict[str, bool]:
    """The keys that the function decides. It sets them also when false, since the kernel may arrive with them on."""
    keys = {
        "SwapGlobalReadOrder": kernel.swap_global_read_order,
        "UsePLRPack": kernel.use_plr_pack,
        "MfmaInitCVgprs": kernel.mfma_init_c_vgprs,
    }
    if kernel.is_tf32:
        keys |= {"UseMFMAF32XEmulation": kernel.use_mfma_f32x_emulation, "UseDot2F32XEmulation": False}
    return keys


def _sync_table(schedule: CmsSchedule) -> list[str]:
    slots = schedule.slots(0).get("SYNC", ())
    if len(slots) != len(schedule.sync_code):
        raise InputError(
            f"SYNC has {len(slots)} slots for {len(schedule.sync_code)} entries of syncCode: make them equal"
        )
    rows = (f"{slot}, {call_source(sync)}," for slot, sync in zip(slots, schedule.sync_code, strict=True))
    return ["syncTable = [", *_indented(rows), "]"]


def _opt_schedule(schedule: CmsSchedule) -> list[str]:
    rows = []
    for key, lists in schedule.opt_schedule.items():
        items = [_list(slots) for slots in lists]
        if key == "SYNC" and items:
            items[0] = ["syncTable[::2]"]
        if len(items) == 1 and len(items[0]) == 1:
            rows.append(f"{_string(key)}: [{items[0][0]}],")
        else:
            paths = [line for item in items for line in (*item[:-1], item[-1] + ",")]
            rows += [f"{_string(key)}: [", *_indented(paths), "],"]
    return [
        "# Instructions of one slot are emitted in the order of these keys.",
        "optSchedule = {",
        *_indented(rows),
        "}",
    ]


def _schedule_info(schedule: CmsSchedule) -> list[str]:
    values = {
        "numCodePaths": schedule.num_code_paths,
        "numMfma": schedule.num_mfma,
        "syncCode": "syncTable[1::2]",
        "nglshift": schedule.nglshift,
        "nllshift": schedule.nllshift,
    }
    lines = [f"{name} = {value}" for name, value in values.items()]
    keywords = ["nllZeroDscnt=True"] if schedule.nll_zero_dscnt else []
    if schedule.mfma_reorder:
        first, *others = _list(schedule.mfma_reorder)
        lines += [f"mfmaReorder = {first}", *_indented(others)]
        keywords.append("mfmaReorder=mfmaReorder")
    if schedule.snop_code:
        lines += ["snopCode = [", *_indented(f"{call_source(nop)}," for nop in schedule.snop_code), "]"]
        keywords.append("snopCode=snopCode")
    arguments = ["numCodePaths", "numMfma", "optSchedule", "syncCode", "nglshift", "nllshift", *keywords]
    return [*lines, f"return True, ScheduleInfo({', '.join(arguments)})"]


def call_source(instruction: Wait | Barrier | Nop) -> str:
    counts = [f"{name}={value}" for name, value in instruction.record().items() if name not in ("op", "comment")]
    return f"{instruction.op}({', '.join([*counts, f'comment={_string(instruction.comment)}'])})"


def _string(text: str) -> str:
    """A Python literal, in double quotes like the rest of the file wherever that needs no escape."""
    literal = repr(text)
    return literal if '"' in text else f'"{literal[1:-1]}"'


def _list(numbers: Sequence[int]) -> list[str]:
    return textwrap.wrap(str(list(numbers)), LIST_WIDTH, subsequent_indent=" ", break_on_hyphens=False)


def _comments(notes: Iterable[str]) -> list[str]:
    lines = [line for note in notes for line in note.splitlines() or [""]]
    return [("# " + "".join(c if c.isprintable() else " " for c in line)).rstrip() for line in lines]


def _indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line for line in lines]
