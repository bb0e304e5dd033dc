"""A schedule as Python source for hipBLASLt's CustomSchedule.py."""

import textwrap
from collections.abc import Iterable, Sequence

from synth.errors import InputError
from synth.families.cms import streams
from synth.families.cms.catalogue import known_kernels
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait

INDENT = "    "
LIST_WIDTH = 96
_TYPE_NAMES = {"16bit": "16bit", "8bit": "8bit", "tf32": "TF32"}


def function_source(schedule: CmsSchedule, header: Iterable[str] = ()) -> str:
    """A complete, registered function, under `header` as comments. Its body is `branch_source` and a refusal."""
    kernel = schedule.kernel
    notice = registration_notice(kernel)
    notes = [*header, *(textwrap.wrap(notice, LIST_WIDTH) if notice else ())]
    if schedule.disabled_passes:
        notes.append(f"Its author switched these validator passes off: {', '.join(schedule.disabled_passes)}.")
    lines = [
        *_comments(notes),
        "@RegisterSchedule(",
        *_indented(f"{keyword}={value}," for keyword, value in _registration(kernel).items()),
        ")",
        f"def {function_name(kernel)}(kernel, useLDSTr, TLDS):",
    ]
    return "\n".join(lines) + f"\n{branch_source(schedule)}{INDENT}return False, None\n"


def branch_source(schedule: CmsSchedule) -> str:
    """One `if` statement that needs nothing around it, indented to open the body of a registered function."""
    first, *others = _guards(schedule.kernel)
    body = [
        *(f'kernel["{key}"] = {value}' for key, value in _settings(schedule.kernel).items()),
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
    """What to do if hipBLASLt already has a function whose decorator matches this kernel; else None."""
    registration = _registration(kernel)
    layouts = sorted({known.layout for known in known_kernels().values() if _registration(known) == registration})
    if not layouts:
        return None
    return (
        f"hipBLASLt already registers this tile ({', '.join(layouts)}), and the first registration that matches wins: "
        "a second function is dead code after the existing one, and switches off its other layouts before it. "
        "Instead, add this function's `if` branch as the first statement of the function that has the same decorator."
    )


def _registration(kernel: CmsKernel) -> dict[str, str]:
    """The decorator's arguments, which are all that the registry matches on."""
    tile = (kernel.macro_tile_0, kernel.macro_tile_1, kernel.depth_u)
    widths = [kernel.global_read_vector_width_a, kernel.global_read_vector_width_b, kernel.local_read_vector_width]
    return {
        "tile_config": f"TileConfig{(*tile, 2, kernel.prefetch_local_read, 1, kernel.dtl_plus_lds_buf, 0, 0)}",
        "dtype_predicate": f"is{_TYPE_NAMES[kernel.type_family]}",
        "vector_widths": str(widths),
        "matrix_inst": str([*kernel.matrix_instruction, 1]),
        "mfma_wave_group": str(list(kernel.wave_group)),
    }


def _guards(kernel: CmsKernel) -> list[str]:
    """A test of each parameter that the schedule assumes and the decorator ignores."""
    guards = [
        f"is{kernel.layout}(kernel)",
        "useLDSTr" if kernel.lds_tr_inst else "not useLDSTr",
        f"TLDS == {kernel.transpose_lds}",
        f'kernel["Use64bShadowLimit"] == {int(kernel.use_64b_shadow_limit)}',
    ]
    for side in streams.SIDES:
        if streams.vector_width_matters(kernel, side):
            guards.append(f'kernel["VectorWidth{side}"] == {kernel.side(side).vector_width}')
    # The stub kernel that registration passes may lack these.
    sub_iterations = f'kernel.get("ForceUnrollSubIter", {kernel.force_unroll_sub_iter})'
    guards.append(sub_iterations if kernel.force_unroll_sub_iter else f"not {sub_iterations}")
    guards.append('kernel.get("LocalSplitU", 1) == 1')
    if kernel.is_tf32:
        guards.append('kernel.get("UseDirect32XEmulation", True)')
    return guards


def _settings(kernel: CmsKernel) -> dict[str, bool]:
    """The keys that the function decides. It sets them also when false, since the kernel may arrive with them on."""
    settings = {
        "SwapGlobalReadOrder": kernel.swap_global_read_order,
        "UsePLRPack": kernel.use_plr_pack,
        "MfmaInitCVgprs": kernel.mfma_init_c_vgprs,
    }
    if kernel.is_tf32:
        settings |= {"UseMFMAF32XEmulation": kernel.use_mfma_f32x_emulation, "UseDot2F32XEmulation": False}
    return settings


def _sync_table(schedule: CmsSchedule) -> list[str]:
    slots = schedule.slots(0).get("SYNC", ())
    if len(slots) != len(schedule.sync_code):
        raise InputError(
            f"SYNC has {len(slots)} slots for {len(schedule.sync_code)} entries of syncCode: make them equal"
        )
    rows = (f"{slot}, {_call(sync)}," for slot, sync in zip(slots, schedule.sync_code, strict=True))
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
        lines += ["snopCode = [", *_indented(f"{_call(nop)}," for nop in schedule.snop_code), "]"]
        keywords.append("snopCode=snopCode")
    arguments = ["numCodePaths", "numMfma", "optSchedule", "syncCode", "nglshift", "nllshift", *keywords]
    return [*lines, f"return True, ScheduleInfo({', '.join(arguments)})"]


def _call(instruction: Wait | Barrier | Nop) -> str:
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
