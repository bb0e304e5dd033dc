import random

import pytest

from synth.errors import InputError
from synth.layout import AddressExpression

pytestmark = pytest.mark.filterwarnings("error")

OPERATORS = ["+", "-", "*", "//", "%", "&", "|", "^", "<<", ">>", "**"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("row*64+col", 197),
        ("  row * 0x40\r\n\t+ col\u00a0", 197),
        ("(row << 0b110 | col) ^ 1", 196),
        ("-row // 2 + ~col % 4 + 2**row", 8),
        ("row & 1 + col", 2),
    ],
)
def test_values_follow_python(text, value):
    assert AddressExpression(text)(3, 5) == value


def test_a_table_runs_through_the_first_variable_first():
    assert AddressExpression("10*b + a", "ab").table((3, 2)) == [0, 1, 2, 10, 11, 12]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "malformed"),
        ("row*64+", "malformed"),
        ("row*064", "leading zeros"),
        ("rows*64", "did you mean row"),
        ("row/2", "use //"),
        ("row*1.5", "contains '.'"),
        ("row\u00d764", "contains"),
        ("row\0", "contains"),
        ("print(row)", "unknown name"),
        ("1if row else 2", "unknown name"),
        ("True", "unknown name"),
        ("row(col)", "not plain arithmetic"),
        ("row < col", "not plain arithmetic"),
        ("()", "not plain arithmetic"),
        ("row // (col - 1)", "divides by zero"),
        ("row % 0", "divides by zero"),
        ("1 << -1", "out of range"),
        ("2 ** -1", "out of range"),
        ("9**9**9", "out of range"),
        ("(9**19)**60", "limit of 2"),
        ("4 << 62", "limit of 2"),
        ("9" * 30, "limit of 2"),
        ("-" * 499 + "1", "nests deeper"),
        ("(" * 249 + "1" + ")" * 249, "nested parentheses"),
        ("1+" * 300 + "1", "longer than"),
    ],
)
def test_refusals_name_their_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        AddressExpression(text).table((4, 4))


def random_expression(rng, depth):
    if not depth:
        return rng.choice(["row", "col", "0", "1", "3", "8"])
    return f"({random_expression(rng, depth - 1)}{rng.choice(OPERATORS)}{random_expression(rng, rng.randrange(depth))})"


def test_mangled_expressions_give_integers_or_one_line():
    rng = random.Random(4)
    noise = [*OPERATORS, *"()~/<.,'#\\ \n_9e\u0663\ud800", "", "", "0x", "if", "row"]
    accepted = 0
    for _ in range(3000):
        text = random_expression(rng, rng.randint(1, 4))
        for _ in range(rng.randint(0, 2)):
            place = rng.randrange(len(text))
            text = text[:place] + rng.choice(noise) + text[place + rng.randint(0, 1) :]
        try:
            values = AddressExpression(text).table((3, 3))
        except InputError as error:
            assert str(error).isprintable()
        else:
            accepted += 1
            assert [type(value) for value in values] == [int] * 9
    assert 500 < accepted < 2500
