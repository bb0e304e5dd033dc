import pytest

from synth.errors import InputError
from synth.families.subtile.baseline import baseline
from synth.families.subtile.instructions import load_count
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import nodes_of
from synth.families.subtile.tiles import kernel_from_tile
from synth.families.subtile.verdict import check_paths
from synth.loop.machine import WIDE_LOAD_BYTES, builtin_machine

GROUPS = [(1, 1), (2, 1), (1, 2), (2, 2), (4, 1), (1, 4)]


@pytest.mark.parametrize("wave_group", GROUPS)
@pytest.mark.parametrize(("dtype", "depth", "layout"), [("bf16", 64, "TN"), ("fp4", 256, "NT"), ("fp4", 256, "NN")])
def test_the_waves_together_load_each_byte_once_and_the_baseline_is_safe(wave_group, dtype, depth, layout):
    kernel = kernel_from_tile(128, 128, depth, dtype=dtype, wave_group=wave_group, layout=layout, pgr=1)
    geometry, schedule = kernel.geometry, baseline(kernel)
    for name in "AB":
        loads = sum(load_count(geometry, node) for node in nodes_of(schedule.main) if node.tensor == name)
        assert loads * geometry.waves * WIDE_LOAD_BYTES == 128 * depth * geometry.dtype.bits // 8
    assert check_paths(schedule, builtin_machine("gfx950"), timed=False).violations == ()
    assert SubtileKernel.from_record(kernel.record()) == kernel


def test_a_transposed_operand_takes_two_narrow_reads_and_one_address():
    kernel = kernel_from_tile(128, 128, 256, dtype="fp4", layout="NN")
    a, b = (kernel.geometry.tensors[name] for name in "AB")
    assert (a.reads_per_atom, a.read_inc_instructions, a.load.mn, a.load.k, a.loads_per_atom) == (2, 1, 4, 1, 2)
    assert (b.reads_per_atom, b.read_inc_instructions, b.load.mn, b.load.k, b.loads_per_atom) == (1, 2, 1, 2, 1)
    assert kernel.name == "128x128x256_fp4_nn_wg2x2_pgr2_p1x1"


def test_the_wave_group_follows_from_both_macro_tiles():
    record = kernel_from_tile(64, 32, 64, wave_group=(1, 1)).record()
    del record["kernel"]["MIWaveGroup"]
    assert SubtileKernel.from_record(record).kernel.MIWaveGroup == (1, 1)


@pytest.mark.parametrize(
    ("tile", "options", "words"),
    [
        ((128, 128, 64), {"layout": "NT"}, "fp4 on gfx950 only"),
        ((128, 128, 256), {"layout": "NT", "dtype": "fp4", "arch": "gfx1250"}, "fp4 on gfx950 only"),
        ((128, 128, 512), {"layout": "NT", "dtype": "fp4", "data_depth": 256}, "no multi-DU"),
        ((256, 64, 256), {"dtype": "fp4", "wave_group": (1, 1)}, "one load"),
    ],
)
def test_what_tensilelite_cannot_generate_is_refused(tile, options, words):
    with pytest.raises(InputError, match=words):
        kernel_from_tile(*tile, **options)
