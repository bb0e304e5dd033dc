import pytest

from synth.errors import InputError
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.tiles import kernel_from_tile
from tests.reference import needs_reference, records


@needs_reference
@pytest.mark.parametrize("record", records("subtile/more/*.json"), ids=lambda record: record["name"])
def test_tiles_rebuild_the_reference_configs(record):
    config, given = record["config"], record["kernel"]
    manual = record["partitionChoice"] == "manual"
    kernel = kernel_from_tile(
        given["MacroTile0"],
        given["MacroTile1"],
        given["DepthU"],
        dtype=given["dtype"],
        arch=given["arch"],
        wave_group=given["MIWaveGroup"],
        pgr=config["pgr"],
        partition=(config["partitionSizeM"], config["partitionSizeN"]) if manual else None,
    )
    assert kernel.record() == {"config": config, "kernel": given}
    assert kernel.name == record["name"]
    assert SubtileKernel.from_record({"config": config}) == kernel


@pytest.mark.parametrize(
    ("tile", "options", "message"),
    [
        ((250, 256, 64), {}, "use 224 or 256"),
        ((256, 256, 64), {"dtype": "bf17"}, "did you mean bf16"),
        ((96, 256, 256), {"dtype": "fp4"}, "use 64 or 128"),
        ((256, 256, 64), {"pgr": 0, "partition": (4, 0)}, "PGR 0 allows one partition"),
        ((256, 256, 64), {"partition": ([3, 3], 0)}, "add up to 8"),
        ((256, 256, 64), {"lds_buffers": 4}, "use 2 or 3"),
        ((2**20, 2**20, 64), {}, "limit of 20,000"),
    ],
)
def test_bad_tiles_name_the_remedy(tile, options, message):
    with pytest.raises(InputError, match=message):
        kernel_from_tile(*tile, **options)


def test_a_kernel_that_contradicts_its_config_is_refused():
    record = kernel_from_tile(256, 256, 64).record()
    record["kernel"]["MacroTile1"] = 128
    with pytest.raises(InputError, match=r"MacroTile1 is 128.*use 256"):
        SubtileKernel.from_record(record)
