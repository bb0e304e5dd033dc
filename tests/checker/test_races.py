import random
from dataclasses import replace

import pytest

from synth.checker.finding import Fault
from synth.checker.program import (
    Advance,
    Barrier,
    Block,
    CodePath,
    Compute,
    Load,
    Pointer,
    Program,
    Read,
    Site,
    Skip,
    Value,
    Wait,
)
from synth.checker.races import find_races
from synth.checker.trace import Trace


def site(name):
    return Site(name, name, name)


def load(version, cell=0):
    return Load(site(f"load{cell}"), "A", version, [cell], [cell])


def read(version=0, cell=0):
    return Read(site("read"), "A", version, [cell], [Value("a", version)])


def await_loads(left=0):
    return Wait(site("await loads"), loads_left=left)


AWAIT_READS = Wait(site("await reads"), reads_left=0)
BARRIER = Barrier(site("barrier"))
MFMA = Compute(site("mfma"), [Value("a")])
NEXT_LOAD = Advance(site("next load"), "A", Pointer.GLOBAL)
NEXT_READ = Advance(site("next read"), "A", Pointer.READ)
CONSUME = [read(), AWAIT_READS, MFMA, NEXT_READ]


def program(*code_paths, buffers=2, reuses_registers=False):
    return Program(code_paths, buffers, {"A": 1}, 15, 63, reuses_registers)


def unpipelined(*stages):
    return CodePath([], Block("main loop", stages), [])


def prefetching(body):
    """Loads one iteration ahead."""
    preloop = [Block("preloop", [[[load(0), NEXT_LOAD]]]), Skip(1, "NLL")]
    return CodePath(preloop, Block("main loop", [[body]]), [Block("NLL", [[[await_loads(), BARRIER, *CONSUME]]])])


def faults(checked, trip_counts=None):
    return {finding.fault for finding in find_races(checked, trip_counts)}


@pytest.mark.parametrize(
    ("chain", "expected"),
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
        ([MFMA], Fault.NEVER_READ),
    ],
)
def test_each_fault_is_found_alone(chain, expected):
    assert faults(program(unpipelined([chain]))) == ({expected} if expected else set())


def test_a_third_buffer_lets_a_load_start_before_the_barrier():
    path = prefetching([load(1), NEXT_LOAD, await_loads(1), BARRIER, *CONSUME])
    assert faults(program(path, buffers=2)) == {Fault.READ_NOT_FENCED}
    assert faults(program(path, buffers=3)) == set()


def test_a_fast_wave_can_lap_a_slow_one_with_three_buffers():
    preloop = [Block("preloop", [[[load(0), NEXT_LOAD, load(1), NEXT_LOAD]]])]
    body = Block("main loop", [[[load(2), NEXT_LOAD, await_loads(2), BARRIER, *CONSUME]]])
    assert faults(program(CodePath(preloop, body, []), buffers=3)) == {Fault.READ_NOT_FENCED}


def test_a_count_beyond_the_counter_saturates():
    filler = replace(load(0, cell=1), instructions=63)
    checked = program(unpipelined([[load(0), filler, NEXT_LOAD, await_loads(70), BARRIER, *CONSUME]]))
    assert faults(checked) == set()
    assert faults(replace(checked, max_loads_left=127)) == {Fault.LOAD_NOT_AWAITED}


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


def test_a_pointer_on_a_parallel_chain_is_ambiguous():
    stages = [[load(0)], [NEXT_LOAD]], [[await_loads(), BARRIER]], [[read()], [NEXT_READ]], [[AWAIT_READS, MFMA]]
    assert faults(program(unpipelined(*stages))) == {Fault.LOAD_BESIDE_ADVANCE, Fault.READ_BESIDE_ADVANCE}


def test_a_fault_is_reported_once_with_its_instructions():
    (finding,) = find_races(program(prefetching([load(1), NEXT_LOAD, await_loads(1), BARRIER, *CONSUME])))
    violation = finding.violation({Fault.READ_NOT_FENCED: ("too-early", "{offender} overtakes {other}")})
    assert violation.message == "load0 overtakes read of the previous iteration"
    assert violation.places == ("load0", "read", "await reads")


def merges(chains):
    chains = [chain for chain in chains if chain]
    if not chains:
        yield []
    for index, chain in enumerate(chains):
        for rest in merges([*chains[:index], chain[1:], *chains[index + 1 :]]):
            yield [chain[0], *rest]


def fenced_in_order(ops):
    """The pairs of a load and a later read with a covering wait and then a barrier between, by plain simulation."""
    in_flight, landed, visible, pairs = [], set(), set(), set()
    for op in ops:
        if isinstance(op, Load):
            in_flight.append(op.site)
        elif isinstance(op, Wait):
            landed |= set(in_flight[: max(0, len(in_flight) - op.loads_left)])
        elif isinstance(op, Barrier):
            visible |= landed
        else:
            pairs |= {(source, op.site) for source in visible}
    return pairs


@pytest.mark.parametrize("seed", range(60))
def test_the_partial_order_agrees_with_trying_every_merge(seed):
    rng = random.Random(seed)
    names = iter(range(100))

    def random_op(may_load):
        name = site(str(next(names)))
        choices = [replace(read(), site=name), await_loads(rng.randrange(3)), await_loads(), BARRIER, BARRIER]
        return rng.choice(choices + 3 * may_load * [replace(load(0), site=name)])

    stages = []
    for _ in range(3):
        loading = rng.randrange(2)
        stages.append([[random_op(chain == loading) for _ in range(rng.randint(1, 3))] for chain in range(2)])
    orders = [[]]
    for stage in stages:
        orders = [order + merge for order in orders for merge in merges(stage)]
    trace = Trace(program(unpipelined(*stages)), 0, 1)
    proved = {(a.op.site, b.op.site) for a in trace.loads for b in trace.reads if a.is_fenced_from(b)}
    assert proved == set.intersection(*map(fenced_in_order, orders))
