import pytest

from synth.errors import InputError
from synth.loop.machine import builtin_machine, read_machine


def test_a_narrow_load_is_served_in_proportion():
    machine = builtin_machine("gfx950")
    assert machine.load(4 * 64).service * 4 == machine.load(16 * 64).service


def test_an_unknown_architecture_names_the_nearest():
    with pytest.raises(InputError, match="did you mean gfx950"):
        builtin_machine("gfx951")


def test_a_machine_file_with_a_missing_table_names_it(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text('format_version = 1\nname = "mine"\ncalibrated = false\nread_to_wait_mfmas = 4\n')
    with pytest.raises(InputError, match="issue is missing"):
        read_machine(path)
