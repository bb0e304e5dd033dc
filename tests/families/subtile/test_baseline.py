from collections import Counter

import pytest

from synth.families.subtile.baseline import baseline
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import NodeKind, nodes_of
from synth.families.subtile.preloop import derive_preloop
from synth.families.subtile.text import describe, parse_paths, parse_preloop, print_paths, print_preloop
from synth.families.subtile.tiles import kernel_from_tile
from synth.families.subtile.verdict import check_paths
from synth.loop.machine import builtin_machine
from tests.reference import SHARED, needs_reference, records

RECORDS = {record["name"]: record for record in records("subtile/*/*.json")}


def brief(chain):
    """A transfer is its kind, tensor, iterations ahead and tiles: GR.A+2:01."""
    return " ".join(
        f"{node.kind.upper()}.{node.tensor}+{node.mt}:{''.join(map(str, node.tiles))}" if node.tiles else describe(node)
        for node in chain
    )


def slots(*tile, **options):
    """Per slot, its preMFMA path and its regular paths."""
    return [list(map(brief, (slot.pre, *slot.paths))) for slot in baseline(kernel_from_tile(*tile, **options)).main]


def test_pgr_0_does_everything_before_the_mfmas_and_its_incs_trail():
    assert slots(64, 64, 64, pgr=0) == [
        ["GR.A+0:01 gr_inc(A) GR.B+0:01 gr_inc(B) wait_gr(0) sync LR.A+0:01 LR.B+0:01 wait_lr"],
        ["LR.A+0:01 lr_inc(A) LR.B+0:01 lr_inc(B) wait_lr"],
    ]


def test_pgr_1_loads_no_later_than_the_slot_before_their_reader():
    assert slots(64, 64, 64, pgr=1) == [
        ["wait_lr", "LR.A+0:01 LR.B+0:01", "gr_inc(A) GR.A+1:01 gr_inc(B) GR.B+1:01"],
        ["wait_lr", "wait_gr(0) sync lr_inc(A) lr_inc(B) LR.A+1:01 LR.B+1:01"],
    ]


def test_pgr_1_with_one_slot_loads_and_reads_on_one_path():
    path = "gr_inc(A) GR.A+1:01 gr_inc(B) GR.B+1:01 wait_gr(0) sync lr_inc(A) lr_inc(B) LR.A+1:01 LR.B+1:01"
    assert slots(64, 64, 128, dtype="fp8", pgr=1) == [["wait_lr", path]]


def test_pgr_2_fences_a_load_behind_the_reads_that_it_overwrites():
    assert slots(64, 64, 64) == [
        ["wait_lr", "LR.A+0:01 LR.B+0:01 wait_lr sync gr_inc(A) GR.A+2:01"],
        ["wait_lr", "wait_gr(A=2) sync lr_inc(A) lr_inc(B) LR.A+1:01 LR.B+1:01", "gr_inc(B) GR.B+2:01"],
    ]


def test_partitions_keep_what_is_resident_and_load_only_the_first_two_iterations_ahead():
    assert slots(32, 64, 64, partition=(1, 1)) == [
        ["wait_lr", "LR.A+0:0 LR.B+0:0", "GR.B+1:1"],
        ["wait_lr", "wait_gr(A=1,B=2) sync LR.B+0:1", "sync gr_inc(A) GR.A+2:0"],
        ["wait_lr", "LR.B+0:1", "gr_inc(B) GR.B+2:0"],
        ["wait_lr", "wait_gr(A=1,B=2) sync lr_inc(A) lr_inc(B) LR.A+1:0 LR.B+1:0"],
    ]


def test_atoms_are_dealt_evenly_over_the_slots_with_the_scales_last():
    (_, first), (_, reads, second) = slots(64, 64, 256, dtype="fp4")
    assert first.endswith("gr_inc(A) GR.A+2:01 gr_inc(B) GR.B+2:0")
    assert second == "GR.B+2:1 gr_inc(SA) GR.SA+2:01 gr_inc(SB) GR.SB+2:01"
    assert reads.startswith("wait_gr(A=2,B=1) sync")


def test_the_preloop_and_the_drains_of_pgr_2():
    schedule = baseline(kernel_from_tile(64, 64, 64))
    assert brief(schedule.preloop) == (
        "GR.A+0:01 GR.B+0:01 gr_inc(A) gr_inc(B) inline(initC_overlap) wait_gr(0) sync LR.A+0:01 LR.B+0:01 "
        "skip(LE:1:NLL) GR.A+1:01 GR.B+1:01 skip(LE:2:NGLL)"
    )
    assert brief(schedule.ngll[0].paths[0]) == "LR.A+0:01 LR.B+0:01 wait_lr sync gr_inc(A)"
    assert brief(schedule.nll[1].nodes()) == "wait_lr wait_gr(0) sync lr_inc(A) lr_inc(B)"


@pytest.mark.parametrize(("pgr", "partition"), [(0, None), (1, None), (1, (0, 2)), (2, None), (2, (2, 0)), (2, (2, 2))])
@pytest.mark.parametrize(("dtype", "depth"), [("bf16", 128), ("fp8", 128), ("fp4", 256)])
def test_a_single_du_baseline_is_safe_and_loads_each_atom_once(dtype, depth, pgr, partition):
    schedule = baseline(kernel_from_tile(128, 128, depth, dtype=dtype, pgr=pgr, partition=partition))
    assert check_paths(schedule, builtin_machine("gfx950"), timed=False).valid
    tensors, loads = schedule.kernel.geometry.tensors, [n for n in nodes_of(schedule.main) if n.kind is NodeKind.GR]
    atoms = Counter((n.tensor, atom) for n in loads for atom in tensors[n.tensor].load_atoms(n.tiles, n.steps))
    assert set(atoms.values()) == {1}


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
