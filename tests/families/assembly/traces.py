"""Thread traces in rocprofv3's formats, of small loops timed on a machine of the test's choice."""

import csv
import io
import json

from synth.families.assembly.kernel import kernels_in
from synth.families.assembly.listing import read_listing
from synth.loop.machine import builtin_machine

GFX950 = builtin_machine("gfx950")
HITS = 100
MFMA = "v_mfma_f32_16x16x32_bf16 a[0:3], v[0:3], v[4:7], a[0:3]"
LOAD = "buffer_load_dwordx4 v8, s[0:3], 0 offen lds"


def loop(loads=2, mfmas=8, in_flight=0):
    return [f"s_waitcnt vmcnt({in_flight})", "s_barrier", *[LOAD] * loads, *[MFMA] * mfmas, "s_cmp_eq_u32 s4, 0"]


def rows(body, machine=GFX950, waves=1):
    """Those of code.json. For simplicity every instruction has one word."""
    text = "\n".join(["top:", *body, "s_cbranch_scc0 top", "s_endpgm"])
    kernel = next(kernels_in(read_listing(text, "gemm.s", "gfx950", is_printed=True), waves=waves))
    spent = [int(step.stall + step.instruction.cost.issue) for step in kernel.profile(kernel.loops[0], machine).steps]
    timed = zip([*body, f"s_cbranch_scc0 {2**16 - len(body) - 1}"], spent, strict=True)
    code = [("s_mov_b32 s4, 0", 1, 4), *((line, HITS, HITS * cycles) for line, cycles in timed), ("s_endpgm", 1, 4)]
    return [
        ["; gemm", 0, 0, "gemm()", 2, 4096, 0, 0, 0, 0],
        *(
            [line, 0, index + 1, "", 2, 4096 + 4 * index, hits, cycles - hits, 0, hits]
            for index, (line, hits, cycles) in enumerate(code)
        ),
    ]


def as_json(code):
    return json.dumps({"code": code, "version": "3.0.0"})


def as_csv(code):
    text = io.StringIO()
    heading = ["CodeObj", "Vaddr", "Instruction", "Hitcount", "Latency", "Stall", "Idle", "Source"]
    csv.writer(text).writerows([heading, *([row[4], row[5], row[0], *row[6:], row[3]] for row in code)])
    return text.getvalue()


def write_trace(parent, code, waves=(), name="ui_output_agent_1_dispatch_1"):
    """`waves` holds, per slot of one SIMD, when that wave left which row's barrier."""
    folder = parent / name
    folder.mkdir()
    (folder / "code.json").write_text(as_json(code))
    (parent / f"stats_{name}.csv").write_text(as_csv(code), newline="")
    for slot, barriers in enumerate(waves):
        wave = {"begin": slot, "end": 9000, "instructions": [[time - 8, 1, 8, 8, row] for time, row in barriers]}
        (folder / f"se0_sm0_sl{slot}_wv0.json").write_text(json.dumps({"wave": wave}))
    return folder
