"""Seeded kernels with every kind of thing that a loop may hold, and any plans of their forms."""

from random import Random

from synth.families.assembly.in_flight import COUNTER_NAMES, Accesses
from synth.families.assembly.instructions import instruction
from synth.families.assembly.spacing import shortfalls
from synth.loop.machine import builtin_machine
from synth.loop.plan import Plan
from synth.loop.wait_states import instruction_set
from tests.families.assembly.texts import kernel_of

# {v} is a register that vector instructions work on, {p} a pair that accesses move, and {a} an accumulator.
ACCESSES = [
    "ds_read_b64 {p}, {v} offset:{n}",
    "ds_read_b64 {p}, v40 offset:{n}",
    "ds_write_b64 v40, {p} offset:{n}",
    "buffer_load_dwordx2 {p}, {v}, s[20:23], 0 offen offset:{n}",
    "s_add_u32 m0, {s}, {n}\nbuffer_load_dword {v}, s[20:23], 0 offen lds",
]
COMMON = [
    *ACCESSES,
    *["v_mfma_f32_16x16x16_f16 {a}, {p}, {q}, {a}"] * 3,
    "v_add_u32 {v}, {n}, {w}",
    "v_add_u32 {v}, {s}, {w}",
    "v_mov_b64 {p}, {q}",
    "s_add_u32 {s}, {t}, {n}",
    "s_cmp_lt_u32 {s}, {n}\ns_cselect_b32 {t}, {s}, 0",
    "s_waitcnt vmcnt({c})",
    "s_waitcnt lgkmcnt({c})",
    "s_barrier",
]
RARE = [
    "s_cmp_eq_u32 {s}, {n}\ns_cbranch_scc1 done",
    "s_cbranch_vccz skip{label}\n{access}\nskip{label}:",
    "s_load_dword {s}, s[20:21], {n}",
    "buffer_store_dwordx2 {p}, {v}, s[20:23], 0 offen",
    "s_setprio 1",
    "v_accvgpr_read_b32 {v}, a4",
    "v_readfirstlane_b32 {s}, {v}",
    "v_cmp_lt_u32 vcc, {v}, {w}\nv_cndmask_b32 {v}, {v}, {w}, vcc",
    "s_addc_u32 {s}, {s}, 0",
    "ds_bpermute_b32 {v}, v40, {w}",
]
ENDING = "s_waitcnt vmcnt(0) lgkmcnt(0)\ns_barrier\nbuffer_store_dwordx4 a[0:3], v40, s[20:23], 0 offen\ns_endpgm"


def random_text(seed, size=24):
    rng = Random(seed)

    def some(templates, count):
        return [filled(rng.choice(templates)) for _ in range(count)]

    def filled(template):
        fields = {name: f"v{rng.randrange(4)}" for name in "vw"} | {name: f"s{rng.randrange(4)}" for name in "st"}
        fields |= {name: "v[{}:{}]".format(*rng.choice([(n, n + 1) for n in range(8, 20, 2)])) for name in "pq"}
        fields |= {
            "a": rng.choice(["a[0:3]", "a[4:7]", "a[8:11]"]),
            "n": 8 * rng.randrange(1, 8),
            "c": rng.randrange(3),
        }
        access = some(ACCESSES, 1)[0] if "{access}" in template else ""
        return template.format(**fields, access=access, label=rng.randrange(10**9))

    body = [*some(COMMON, size), *some(RARE, rng.choice((0, 1, 3))), *some(COMMON[5:6], 2)]
    rng.shuffle(body)
    # A compiler may enter a loop in its middle, and a hand-written kernel at either place.
    entry = rng.choice(["", "", "", "", "s_branch middle", "s_cbranch_vccz middle"])
    body.insert(rng.randrange(len(body)), "middle:")
    before = some([*COMMON, *RARE[5:7]], rng.randrange(6))
    parts = ['.amdgcn_target "amdgcn-amd-amdhsa--gfx950"', *before, entry, "loop:", *body]
    parts += ["s_cmp_lg_u32 s40, 0", "s_cbranch_scc1 loop", "done:", *some([*COMMON, *RARE[5:]], rng.randrange(6))]
    return with_waits_and_nops("\n".join([*parts, ENDING, ""]))


def with_waits_and_nops(text):
    """With the loosest waits and the shortest nops that the text lacks, as a compiler would add them."""
    while True:
        kernel = kernel_of(text)
        uses = sorted(Accesses(kernel.flow).early_uses(), key=lambda use: use.statement)
        added = {
            use.statement: f"s_waitcnt {COUNTER_NAMES[use.access.counter]}({min(use.age.younger, 15)})" for use in uses
        }
        if not added:
            instructions = [instruction(one, builtin_machine(kernel.arch)) for one in kernel.statements]
            short = shortfalls(kernel.flow, instructions, instruction_set(kernel.arch))
            added = {each.later: f"s_nop {each.rule.states - each.states - 1}" for each in short}
        if not added:
            return text
        lines = text.split("\n")
        for index in sorted(added, reverse=True):
            lines.insert(kernel.statements[index].place.line - 1, added[index])
        text = "\n".join(lines)


def random_plan(form, rng):
    """Each atom at one end of what the others leave it, or anywhere between. It has no fences yet."""
    windows = form.room
    for atom in rng.sample(form.movable, len(form.movable)):
        first, last = windows[atom]
        station = rng.choice((first, last, rng.randint(first, last)))
        windows = form.tightened([*windows[:atom], (station, station), *windows[atom + 1 :]])
    return Plan(tuple(first for first, _ in windows))
