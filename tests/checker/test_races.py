import random
from dataclasses import replace

import pytest

from synth.checker.finding import Fault
from synth.checker.program import Block, CodePath, Program, Skip
from synth.checker.races import find_races
from synth.checker.trace import Event, Trace
from synth.loop.instruction import Advance, Cost, Fetch, Fill, Instruction, Pointer, Unit, Value
from synth.loop.wait_states import instruction_set


def made(unit, place, **fields):
    return Instruction(Cost(unit, 4), place, place, **fields)


def load(version, cell=0):
    return made(Unit.LOAD, f"load{cell}", effect=Fill("A", version, (cell,), (cell,)))


def read(version=0, cell=0):
    return made(Unit.READ, "read", effect=Fetch("A", version, (cell,)), writes=(Value("va", "operand", version),))


def await_loads(left=0):
    return made(Unit.WAIT, "await loads", loads_left=left)


AWAIT_READS = made(Unit.WAIT, "await reads", reads_left=0)
BARRIER = made(Unit.BARRIER, "barrier")
MFMA = made(Unit.MFMA, "mfma", uses=(Value("va", "operand"),))
NEXT_LOAD = made(Unit.SCALAR, "next load", effect=Advance("A", Pointer.GLOBAL))
NEXT_READ = made(Unit.VECTOR, "next read", effect=Advance("A", Pointer.READ))
CONSUME = [read(), AWAIT_READS, MFMA, NEXT_READ]


def program(*code_paths, buffers=2, reuses_registers=False, wait_states=None):
    return Program(code_paths, buffers, {"A": 1}, reuses_registers, has_advances=True, wait_states=wait_states)


def unpipelined(*stages):
    return CodePath([], Block("main loop", stages), [])


def prefetching(body):
    """Loads one iteration ahead."""
    preloop = [Block("preloop", [[[load(0), NEXT_LOAD]]]), Skip(1, "NLL")]
    return CodePath(preloop, Block("main loop", [[body]]), [Block("NLL", [[[await_loads(), BARRIER, *CONSUME]]])])


def faults(checked, trip_counts=None):
    return {finding.fault for finding in find_races(checked, trip_counts)}


@pytest.mark.parametrize(
    ("strand", "expected"),
    [
        ([load(0), NEXT_LOAD, await_loads(), BARRIER, *CONSUME], None),
        ([load(0), NEXT_LOAD, await_loads(1), BARRIER, *CONSUME], Fault.LOAD_NOT_AWAITED),
        ([load(0), NEXT_LOAD, BARRIER, await_loads(), *CONSUME], Fault.LOAD_NOT_FENCED),
        ([BARRIER, *CONSUME, load(0), NEXT_LOAD], Fault.LOAD_NOT_ISSUED),
        ([BARRIER, *CONSUME], Fault.NEVER_LOADED),
        ([load(0), await_loads(), BARRIER, *CONSUME], Fault.WRONG_VERSION),
        ([load(0), NEXT_LOAD, await_loads(), BARRIER, *CONSUME[:-1]], Fault.WRONG_BUFFER),
        ([load(0), NEXT_LOAD, await_loads(), BARRIER, read(), MFMA, AWAIT_READS, NEXT_READ], Fault.OPERAND_NOT_AWAITED),
        ([load(0), NEXT_LOAD, await_loads(), BARRIER, MFMA, read(), AWAIT_READS, NEXT_READ], Fault.OPERAND_NOT_ISSUED),
        ([MFMA], Fault.NEVER_WRITTEN),
    ],
)
def test_each_fault_is_found_alone(strand, expected):
    assert faults(program(unpipelined([strand]))) == ({expected} if expected else set())


def test_a_third_buffer_lets_a_load_start_before_the_barrier():
    path = prefetching([load(1), NEXT_LOAD, await_loads(1), BARRIER, *CONSUME])
    assert faults(program(path, buffers=2)) == {Fault.READ_NOT_FENCED}
    assert faults(program(path, buffers=3)) == set()


def test_a_fast_wave_can_lap_a_slow_one_with_three_buffers():
    preloop = [Block("preloop", [[[load(0), NEXT_LOAD, load(1), NEXT_LOAD]]])]
    body = Block("main loop", [[[load(2), NEXT_LOAD, await_loads(2), BARRIER, *CONSUME]]])
    assert faults(program(CodePath(preloop, body, []), buffers=3)) == {Fault.READ_NOT_FENCED}


def test_a_loose_count_comes_with_the_wait_and_by_how_much():
    younger = [load(0, cell) for cell in (1, 2, 3)]
    strand = [load(0), await_loads(9), *younger, NEXT_LOAD, replace(await_loads(5), place="last"), BARRIER, *CONSUME]
    (finding,) = find_races(program(unpipelined([[*strand, replace(await_loads(), place="too late")]])))
    assert (finding.recount.place, finding.recount.excess) == ("last", 2)


def scalar(place, uses=(), writes=()):
    return made(Unit.SCALAR, place, uses=tuple(uses), writes=tuple(writes))


def test_a_use_must_find_the_value_that_it_means():
    mine, other, any_value = Value("s1", "mine"), Value("s1", "other"), Value("s1")
    write, clobber, use = scalar("write", writes=[mine]), scalar("clobber", writes=[other]), scalar("use", [mine])

    def found(*strand):
        findings = find_races(program(unpipelined([strand]), reuses_registers=True))
        return [(finding.fault, finding.places) for finding in findings]

    assert found(write, use, clobber) == found(write, clobber, scalar("use", [any_value])) == []
    assert found(write, use, clobber, use) == [(Fault.OPERAND_OVERWRITTEN, ("clobber", "use", "write"))]
    assert found(use, write) == [(Fault.OPERAND_NOT_ISSUED, ("use", "write"))]


def test_wait_states_count_what_lies_between_and_around_the_loop():
    pack, use = made(Unit.VECTOR, "pack", writes=(Value("v1"),)), made(Unit.MFMA, "mfma", uses=(Value("v1"),))
    other, long_nop = scalar("other"), replace(scalar("nop"), states=2)

    def missing(*strand):
        return [
            finding.number
            for finding in find_races(program(unpipelined([strand]), wait_states=instruction_set("gfx950")))
        ]

    assert (missing(pack, use), missing(pack, other, use), missing(use, pack, other)) == ([2], [1], [1])
    assert missing(pack, other, other, use) == missing(pack, long_nop, use) == []


@pytest.mark.parametrize("shape", ["barriers", "strands"])
def test_the_work_grows_linearly(shape, monkeypatch):
    def comparisons(size):
        fences = [[await_loads(), AWAIT_READS, BARRIER]] * size
        fences = [[fence] for fence in fences] if shape == "barriers" else [fences]
        loads, reads = [load(0)] * size, [read()] * size
        stages = [[*loads, NEXT_LOAD]], *fences, [reads], *fences, [[MFMA, NEXT_READ]]
        calls.clear()
        assert not find_races(program(unpipelined(*stages)))
        return len(calls)

    calls = []
    for name in ("precedes", "is_retired_before"):
        plain = getattr(Event, name)
        monkeypatch.setattr(Event, name, lambda a, b, plain=plain: calls.append(0) or plain(a, b))
    assert comparisons(200) < 2.2 * comparisons(100)


def test_code_paths_meet_at_their_nth_barrier():
    early = unpipelined([[load(0), NEXT_LOAD, await_loads(), BARRIER, *CONSUME, BARRIER]])
    late = unpipelined([[BARRIER, load(0), NEXT_LOAD, await_loads(), BARRIER, *CONSUME]])
    assert faults(program(early, early)) == faults(program(late, late)) == set()
    assert faults(program(early, late)) == {Fault.LOAD_ON_OTHER_PATH}


def test_a_read_may_replace_live_registers_only_if_it_gets_its_own():
    preloop = [Block("preloop", [[[load(0), NEXT_LOAD, await_loads(), BARRIER, read(), AWAIT_READS]]])]
    body = [load(1), NEXT_LOAD, await_loads(), BARRIER, NEXT_READ, read(1), MFMA, AWAIT_READS]
    path = CodePath(preloop, Block("main loop", [[body]]), [])
    assert faults(program(path)) == set()
    assert faults(program(path, reuses_registers=True)) == {Fault.OPERAND_OVERWRITTEN}


def test_a_skip_that_leaves_iterations_out_is_found():
    path = prefetching([await_loads(), BARRIER, load(1), NEXT_LOAD, *CONSUME])
    assert faults(program(path)) == set()
    assert faults(program(replace(path, preloop=[path.preloop[0], Skip(2, "NLL")]))) == {Fault.TRIP_COUNT}


def test_a_pointer_on_a_parallel_strand_is_ambiguous():
    stages = [[load(0)], [NEXT_LOAD]], [[await_loads(), BARRIER]], [[read()], [NEXT_READ]], [[AWAIT_READS, MFMA]]
    assert faults(program(unpipelined(*stages))) == {Fault.LOAD_BESIDE_ADVANCE, Fault.READ_BESIDE_ADVANCE}


def test_a_fault_is_reported_once_with_its_instructions():
    (finding,) = find_races(program(prefetching([load(1), NEXT_LOAD, await_loads(1), BARRIER, *CONSUME])))
    violation = finding.violation("too-early", "{offender} overtakes {other}", lambda event: event.instruction.place)
    assert violation.message == "load0 overtakes read of the previous iteration"
    assert violation.places == ("load0", "read", "await reads")


def merges(strands):
    strands = [strand for strand in strands if strand]
    if not strands:
        yield []
    for index, strand in enumerate(strands):
        for rest in merges([*strands[:index], strand[1:], *strands[index + 1 :]]):
            yield [strand[0], *rest]


def fenced_in_order(ops):
    """The pairs of a load and a later read with a covering wait and then a barrier between, by plain simulation."""
    in_flight, landed, visible, pairs = [], set(), set(), set()
    for op in ops:
        if op.cost.unit is Unit.LOAD:
            in_flight.append(op.place)
        elif op.cost.unit is Unit.WAIT:
            landed |= set(in_flight[: max(0, len(in_flight) - op.loads_left)])
        elif op.cost.unit is Unit.BARRIER:
            visible |= landed
        else:
            pairs |= {(source, op.place) for source in visible}
    return pairs


@pytest.mark.parametrize("seed", range(150))
def test_the_partial_order_agrees_with_trying_every_merge(seed):
    rng = random.Random(seed)
    names = iter(range(100))

    def random_op(may_load):
        name = str(next(names))
        choices = [replace(read(), place=name), await_loads(rng.randrange(3)), await_loads(), BARRIER, BARRIER]
        return rng.choice(choices + 3 * may_load * [replace(load(0), place=name)])

    stages = []
    for _ in range(3):
        loading = rng.randrange(2)
        stages.append([[random_op(strand == loading) for _ in range(rng.randint(1, 3))] for strand in range(2)])
    orders = [[]]
    for stage in stages:
        orders = [order + merge for order in orders for merge in merges(stage)]
    trace = Trace(program(unpipelined(*stages)), 0, 1)
    loads, reads = ([e for e in trace.events if e.instruction.counter is unit] for unit in (Unit.LOAD, Unit.READ))
    proved = {(a.instruction.place, b.instruction.place) for a in loads for b in reads if a.is_fenced_from(b)}
    assert proved == set.intersection(*map(fenced_in_order, orders))
