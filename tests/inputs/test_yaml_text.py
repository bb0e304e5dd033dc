import pytest
import yaml

from synth.errors import InputError
from synth.inputs.yaml_text import yaml_value
from tests.inputs.samples import EXAMPLES


@pytest.mark.parametrize(
    "text",
    [
        (EXAMPLES / "benchmark.yaml").read_text(),
        "[1, '1', 1.5e+3, 0x10, true, 'true', no, ~, '', -1, 2026-01-01, !!str 3, !!float 3, a b, {}, []]",
        "a: &a {x: 1, y: [2]}\nb: &b {x: 3, z: 4}\nc: {y: 5, <<: *a}\nd: {<<: [*a, *b]}\ne: [*a, &n 7, *n]",
        "---\nkey: |\n  two\n  lines\nempty:\n...\n",
        "# nothing",
    ],
    ids=range(5),
)
def test_the_values_are_pyyamls(text):
    assert yaml_value(text) == yaml.safe_load(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: 1\n\tb: 2", "line 2: not valid YAML"),
        ("a: &a [*a]", "alias"),
        ("a: 1\n---\nb: 2", "several documents"),
        ("a: !!python/object/apply:len [[]]", "not plain data"),
        ("a: !!python/name:len ''", "not valid YAML"),
        ("a: {<<: 3}", "<< takes a map"),
        ("a: 2026-13-45", "not valid YAML"),
        ("{[1]: 2}", "not valid YAML"),
        ("[" * 200 + "]" * 200, "nested"),
        ("a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)), "nested"),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "aliases"),
    ],
    ids=range(11),
)
def test_a_refusal_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        yaml_value(text)
