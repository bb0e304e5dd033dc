"""Any input gives a result or an InputError."""

import json
import random
import re

import pytest

from synth.errors import InputError
from synth.inputs.options import KernelOptions
from synth.inputs.schedules import read_schedules
from tests.families.cms.samples import small_record
from tests.inputs.samples import EXAMPLES, FUNCTION, PATHS_RECORD, read_kernels
from tests.inputs.test_solutions import NAME, SOLUTION, TABLES, benchmark, logic

ODD_TOKENS = [
    *("null", "true", "None", "-1", "0", "1.5", "1e999", "NaN", "9" * 30, "[]", "{}", "[[]]", '"x"', '""', "kernel"),
    *("\0", "\n", "...", "*", "&a", "!!int", "_", "x", "\N{SUPERSCRIPT TWO}", "(", "]", ",", ":", ""),
]
TRIALS = 150


def mutated(text, generator):
    tokens = re.findall(r'"\w*"|\[[0-9, ]*\]|[A-Za-z]+|[0-9]+|.', text, re.DOTALL)
    values = [index for index, token in enumerate(tokens) if token[0].isalnum() or token[1:]]
    for index in generator.sample(values, generator.randint(1, 2)):
        tokens[index] = generator.choice(ODD_TOKENS) if generator.random() < 0.6 else tokens[generator.choice(values)]
    return "".join(tokens)


def schedules(text):
    return [found.schedule for found in read_schedules(text)]


def with_options(text):
    return read_kernels(
        "256x256x64", KernelOptions(**dict(zip(("partition", "wave_group"), text.split(";", 1), strict=False)))
    )


CASES = {
    **{name: (read_kernels, (EXAMPLES / name).read_text()) for name in ("pinned.toml", "tiles.txt", "benchmark.yaml")},
    "name": (read_kernels, NAME),
    "logic": (read_kernels, logic(SOLUTION)),
    "subtile": (read_kernels, benchmark(UseSubtileImpl=True)),
    "log": (read_kernels, TABLES[0]),
    "config": (read_kernels, json.dumps(PATHS_RECORD | {"paths": ""})),
    "options": (with_options, "8x3,5;2x2"),
    "record": (schedules, json.dumps(small_record())),
    "paths": (schedules, PATHS_RECORD["paths"]),
    "python": (schedules, FUNCTION),
}


@pytest.mark.parametrize("case", CASES)
def test_mutations_give_a_result_or_a_message(case):
    read, text = CASES[case]
    generator, refused = random.Random(case), 0
    for _ in range(TRIALS):
        try:
            assert read(mutated(text, generator))
        except InputError:
            refused += 1
    assert 0 < refused < TRIALS
