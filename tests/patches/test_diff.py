import random

import pytest

from synth.errors import InputError
from synth.patches.checkout import Checkout
from synth.patches.patch import Patch
from synth.patches.source import Source
from tests.stand_in.checkout import apply, copy_into, git


def patched(path, text):
    patch = Patch(path, {Source.read(path): text})
    apply(patch.diff(), patch.root)
    return path.read_bytes().decode()


@pytest.mark.parametrize(
    ("stored", "text", "expected"),
    [
        ("a\r\nb\r\n", "a\nx\nb\n", "a\r\nx\r\nb\r\n"),
        ("a\r\nb", "a\nb\nx", "a\r\nb\r\nx"),
        ("a\nb", "x\nb", "x\nb"),
        ("\ufeffa\nb\n", "x\nb\n", "\ufeffx\nb\n"),
        ("a\r\nb\nc\r\n", "a\nb\nx\nc\n", "a\r\nb\nx\r\nc\r\n"),
        ("a\x0cb\u2028\nc\n", "a\x0cb\u2028\nx\n", "a\x0cb\u2028\nx\n"),
    ],
)
def test_a_file_keeps_its_line_ends_and_its_mark(tmp_path, stored, text, expected):
    (tmp_path / "file").write_bytes(stored.encode())
    assert patched(tmp_path / "file", text) == expected


def test_any_change_of_lines_applies(tmp_path):
    rng, path = random.Random(1), tmp_path / "file"
    for _ in range(25):
        end = rng.choice(["\n", "\r\n"])
        old, new = ("\n".join(rng.choices(["", "a", "-- b", "++ c", "é"], k=12)) for _ in range(2))
        path.write_bytes(old.replace("\n", end).encode())
        assert patched(path, new) == new.replace("\n", end)


def test_paths_are_given_from_the_top_of_the_repository(tmp_path):
    folder = copy_into(tmp_path / 'my "é" folder')
    checkout = Checkout.at(folder)
    patch = Patch(folder, {checkout.target("New.py"): "new\n", checkout.target("__init__.py"): "changed\n"})
    assert patch.root == folder
    git(tmp_path, "init")
    assert patch.root == tmp_path
    apply(patch.diff(), folder)
    assert [(folder / "Tensile" / name).read_text() for name in ("New.py", "__init__.py")] == ["new\n", "changed\n"]


@pytest.mark.parametrize("named", [".", "projects/hipblaslt", "projects/hipblaslt/tensilelite/Tensile/Components"])
def test_the_package_is_found_from_any_folder_on_its_way(tmp_path, named):
    folder = copy_into(tmp_path / "projects/hipblaslt/tensilelite")
    assert Checkout.at(tmp_path / named).package == folder / "Tensile"


@pytest.mark.parametrize("name", ["missing", ".", "x" * 5000, "a\0b"], ids=range(4))
def test_any_other_path_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="TensileLite's folder"):
        Checkout.at(f"{tmp_path}/{name}")
