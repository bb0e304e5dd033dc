import random

import pytest

from synth.errors import InputError
from synth.families.subtile.baseline import baseline_main
from synth.families.subtile.inference import infer_kernel
from synth.families.subtile.text import parse_paths, print_paths
from synth.families.subtile.tiles import kernel_from_tile

KERNEL = kernel_from_tile(256, 256, 256, dtype="mxfp8", pgr=1)
MAIN = baseline_main(KERNEL)
TEXT = print_paths(MAIN)


def test_spacing_and_line_ends_are_free():
    assert parse_paths("\ufeff\r\n" + "".join(f"\t{line.strip()}  \r\n\r\n" for line in TEXT.splitlines())) == MAIN


def test_an_error_names_its_line():
    with pytest.raises(InputError, match=r"line 6: .*did you mean wait_lr"):
        parse_paths(TEXT.replace("wait_lr", "wait_l", 1))


def test_damaged_text_is_refused_by_line_or_survives_a_round_trip():
    rng = random.Random(1)
    for _ in range(300):
        at = rng.randrange(len(TEXT))
        try:
            body = parse_paths(TEXT[:at] + rng.choice("09[]-,A\n é") + TEXT[at + rng.randrange(4) :])
        except InputError as error:
            assert str(error).startswith("line ")
        else:
            assert parse_paths(print_paths(body)) == body


def test_a_bare_text_tells_its_kernel():
    assert infer_kernel(MAIN).name == KERNEL.name
