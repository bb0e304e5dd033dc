import pytest

import synth
from synth.families.subtile import registers
from synth.families.subtile.baseline import baseline_main
from synth.families.subtile.demand import least_demand
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.lifetimes import assign_registers, lifetimes, live_tile_peaks
from synth.families.subtile.registers import two_set_clobbers
from synth.families.subtile.tiles import kernel_from_tile
from synth.loop.machine import builtin_machine
from tests.reference import needs_reference, records

RECORDS = [record for record in records("subtile/*/*.json") if "hazards" in record]


@needs_reference
@pytest.mark.parametrize("record", RECORDS, ids=lambda record: record["name"])
def test_reference_registers(record):
    kernel = SubtileKernel.from_record(record)
    geometry, main = kernel.geometry, baseline_main(kernel)
    machine, peaks = builtin_machine(kernel.arch), registers.reserved_tiles(geometry)
    found = {
        "tilePeaks": peaks,
        "tailTilePeaks": registers.tail_tiles(geometry),
        "liveTilePeaks": live_tile_peaks(geometry, main),
        "operandVgprs": registers.operand_vgprs(geometry, peaks),
        "otherVgprsEstimate": registers.other_vgprs(kernel, machine),
        "fitsEstimate": registers.reservation_fits(kernel, machine),
    }
    assert found.items() <= record["vgpr"].items()
    clobbers = {f"register {name} main {main[slot].place(0)}" for name, slot in two_set_clobbers(geometry, main)}
    hazards = record["hazards"]["anyInterleaving"]
    assert clobbers == {hazard for hazard in hazards if hazard.startswith("register") and " main " in hazard}


@pytest.mark.parametrize("partition", [(0, 0), (4, 4), (0, [2, 6]), (2, 0)])
@pytest.mark.parametrize(("dtype", "depth"), [("bf16", 128), ("fp8", 128), ("fp4", 256), ("mxfp8", 256)])
def test_assigned_registers_are_never_shared_and_stay_within_the_peak(dtype, depth, partition):
    kernel = kernel_from_tile(256, 256, depth, dtype=dtype, pgr=1, partition=partition)
    geometry, main = kernel.geometry, baseline_main(kernel)
    assignment = assign_registers(geometry, main)
    for name, lives in lifetimes(geometry, main).items():
        tensor = assignment["tensors"][name]
        assert len(tensor["rotation"]) == live_tile_peaks(geometry, main)[name]
        tiles, taken = [read["registerTile"] for read in tensor["reads"]], []
        first = tiles
        for lap in range(2 * assignment["unrollFactor"]):
            for life, tile in zip(lives, tiles, strict=True):
                start = lap * len(main) + life.slot
                taken += [(tile, start + age) for age in range(life.end - life.start + 1)]
            tiles = [tensor["rotation"][tile] for tile in tiles]
        assert tiles == first
        assert len(taken) == len(set(taken))


def test_a_loop_that_fits_only_without_prefetching_its_reads_is_not_ruled_out():
    # Two sets of operands would need 271 VGPRs.
    result = synth.solve("256x256x128", dtype="fp8", partition="8x8", time_limit=0.05)
    assert result.kernel.config.pgr == 2 and synth.check(result).valid
    assert registers.live_vgprs(result.kernel, result.machine, result.schedule.main) <= 256


def test_the_least_demand_is_what_reading_just_in_time_takes():
    kernel, machine = kernel_from_tile(128, 192, 256, dtype="fp4", pgr=0), builtin_machine("gfx950")
    reached = registers.live_vgprs(kernel, machine, baseline_main(kernel))
    assert least_demand(kernel.with_config(pgr=2), machine).total == reached
