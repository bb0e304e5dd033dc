import pytest

from synth.checker import clock
from synth.families.subtile.baseline import baseline_main
from synth.families.subtile.interleave import Interleaver, interleave
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import wait_flags
from synth.families.subtile.positions import Positions, Role
from synth.families.subtile.tiles import kernel_from_tile
from synth.loop.instruction import Unit
from synth.loop.machine import builtin_machine
from tests.reference import needs_reference, records


@needs_reference
def test_reference_wait_flags():
    for record in (record for record in records("subtile/*/*.json") if "waitFlags" in record):
        kernel = SubtileKernel.from_record(record)
        found = [
            (slot.partition, slot.step, number, *flags)
            for slot in baseline_main(kernel)
            for number, flags in wait_flags(kernel.geometry, slot).items()
        ]
        assert found == [tuple(flags.values()) for flags in record["waitFlags"]], record["name"]


@pytest.mark.parametrize("tile", [(32, 32, 64), (64, 64, 256), (320, 320, 64)])
@pytest.mark.parametrize("arch", ["gfx950", "gfx1250"])
def test_every_path_keeps_its_order(tile, arch):
    kernel = kernel_from_tile(*tile, arch=arch)
    interleaver = Interleaver(kernel, builtin_machine(arch))
    for slot in baseline_main(kernel):
        for path in slot.paths:
            order = [path.index(one.node) for one in interleaver.slot(slot) if one.node in path]
            assert order == sorted(order)
            assert set(order) == set(range(len(path)))


def test_a_wait_also_tolerates_the_loads_placed_before_it():
    kernel = kernel_from_tile(256, 256, 64)
    body = interleave(kernel, baseline_main(kernel), builtin_machine("gfx950"))
    wait = next(index for index, one in enumerate(body) if one.loads_left is not None)
    assert body[wait].loads_left == sum(one.cost.unit is Unit.LOAD for one in body[:wait]) > 8


def test_multi_du_holds_loads_behind_the_reads():
    kernel = kernel_from_tile(128, 128, 256, dtype="mxfp8", pgr=1)
    slot = Interleaver(kernel, builtin_machine("gfx950")).slot(baseline_main(kernel)[0])
    units = [one.instruction.cost.unit for one in slot]
    assert Unit.READ not in units[units.index(Unit.LOAD) :]


def test_the_baseline_of_the_usual_tile_takes_2088_cycles():
    kernel, machine = kernel_from_tile(256, 256, 64), builtin_machine("gfx950")
    assert clock.cycles(interleave(kernel, baseline_main(kernel), machine), machine) == 2088


def test_reads_keep_their_distance_from_the_slots_end_while_no_wait_is_placed():
    # Positions 0 to 13: the last read may take 6, and any later one is forced in at the cursor.
    assert Positions(8, 4, multi_du=False).place([Role.READ] * 7) == [0, 2, 4, 6, 7, 8, 9]


def test_multi_du_loads_may_precede_a_wait_but_not_the_reads_behind_it():
    positions = Positions(16, 1, multi_du=True)
    waiting = [Role.OTHER] * 3 + [Role.LOAD_WAIT, Role.BARRIER, Role.READ, Role.READ]
    assert positions.place(waiting) == [0, 1, 2, 3, 3, 4, 5]
    assert positions.place([Role.M0, Role.LOAD, Role.M0, Role.LOAD])[:3] == [0, 2, 6]
