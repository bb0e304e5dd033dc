import pytest

from synth.families.subtile.baseline import baseline
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.preloop import derive_preloop
from synth.families.subtile.text import parse_paths, parse_preloop, print_paths, print_preloop
from tests.reference import SHARED, needs_reference, records

RECORDS = {record["name"]: record for record in records("subtile/*/*.json")}


@needs_reference
@pytest.mark.parametrize("path", sorted(SHARED.glob("subtile/*/*.txt")), ids=lambda path: path.stem)
def test_every_reference_text_is_reproduced_and_parsed(path):
    name, _, part = path.stem.partition(".")
    made = getattr(baseline(SubtileKernel.from_record(RECORDS[name])), part or "main")
    show, parse = (print_preloop, parse_preloop) if part == "preloop" else (print_paths, parse_paths)
    assert show(made) == path.read_text()
    assert parse(path.read_text()) == made


@needs_reference
@pytest.mark.parametrize("name", [name for name in RECORDS if "offsetPartition" not in RECORDS[name]["config"]])
def test_the_preloop_derived_from_the_baseline_is_tensilelites(name):
    schedule = baseline(SubtileKernel.from_record(RECORDS[name]))
    assert print_preloop(derive_preloop(schedule.kernel, schedule.main)) == print_preloop(schedule.preloop)


@needs_reference
def test_mutants_print_as_they_were_parsed():
    for record in records("subtile/mutants.jsonl"):
        assert print_paths(parse_paths(record["paths"])) == record["paths"], record["name"]
