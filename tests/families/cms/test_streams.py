from synth.families.cms import capacity, streams
from synth.families.cms.catalogue import known_kernels
from synth.families.cms.kernel import CmsKernel
from synth.loop.instruction import Unit
from synth.loop.machine import builtin_machine
from tests.reference import needs_reference, records

MACHINE = builtin_machine("gfx950")


def test_lengths_of_a_kernel_with_narrow_loads_and_transposing_reads():
    kernel = CmsKernel.from_tile((240, 256, 64), layout="NN")
    lengths = streams.stream_lengths(kernel)
    assert [lengths[key] for key in ("LRA0", "LRB1", "GRA", "GRB", "GRIncA")] == [30, 4, 60, 16, 9]
    assert (kernel.num_mfma, streams.loads_per_iteration(kernel)) == (120, 38)


def test_swapping_the_load_order_moves_lengths_and_costs():
    kernel = CmsKernel.from_tile((240, 256, 64)).replace(swap_global_read_order=True)
    costs = streams.stream_costs(kernel, MACHINE)
    assert [streams.loaded_side(kernel, key) for key in ("GRA", "GRB")] == ["B", "A"]
    assert costs["GRA"] == [MACHINE.plain(Unit.SCALAR), MACHINE.load(1024)] * 8
    assert costs["GRB"][1] == MACHINE.load(256)


def test_costs_follow_bank_conflicts_and_pack_structure():
    costs = streams.stream_costs(CmsKernel.from_tile((256, 256, 32), "tf32", "NN"), MACHINE, {"B": 2})
    assert (costs["LRA3"][0], costs["LRB3"][0]) == (MACHINE.read(16), MACHINE.read(16, 2))
    small = [index for index, cost in enumerate(costs["PackA0"]) if cost.unit is Unit.PACK_MFMA]
    assert small == [16, 17, 26, 27, 36, 37, 46, 47]
    assert (costs["LRSA"][0].unit, costs["LWSA"][0].unit) == (Unit.VECTOR, Unit.SCALAR)


def test_both_8_bit_types_keep_the_matrix_pipe_equally_busy():
    kernels = [CmsKernel.from_tile((256, 256, 128), dtype) for dtype in ("fp8", "int8")]
    assert [kernel.num_mfma * streams.mfma_cost(kernel, MACHINE).service for kernel in kernels] == [2048, 2048]


def test_the_increments_are_shorter_without_the_64_bit_limit():
    kernel = CmsKernel.from_tile((128, 128, 64))
    assert streams.stream_lengths(kernel)["GRIncA"] == 9
    assert streams.stream_lengths(kernel.replace(use_64b_shadow_limit=False))["GRIncA"] == 6


def test_every_known_kernel_fits():
    assert len(known_kernels()) == 62
    assert [list(capacity.excesses(kernel, MACHINE)) for kernel in known_kernels().values()] == [[]] * 62


def test_an_excess_names_its_resource():
    (warning,) = capacity.excesses(CmsKernel.from_tile((256, 256, 64), lds_buffers=3), MACHINE)
    assert "use 2 LDS buffers" in warning
    (warning,) = capacity.excesses(CmsKernel.from_tile((512, 512, 32)), MACHINE)
    assert "VGPRs" in warning


@needs_reference
def test_the_catalogue_gives_every_shipped_schedules_parameters_and_streams():
    for record in records("cms/expert/*.json"):
        kernel = known_kernels()[record["name"]]
        lengths = {key: len(lists[0]) for key, lists in record["optSchedule"].items() if key not in ("SYNC", "SNOP")}
        assert streams.stream_lengths(kernel) == lengths
        assert kernel.num_mfma == record["numMfma"]
        placeholders = {f"VectorWidth{side}" for side in "AB" if not streams.vector_width_matters(kernel, side)}
        assert {key for key, value in record["kernel"].items() if kernel.record()[key] != value} <= placeholders
