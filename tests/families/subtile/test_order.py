import random
from dataclasses import replace

import pytest

from synth.errors import InputError
from synth.families.subtile.baseline import baseline
from synth.families.subtile.exporter import EXPORTER
from synth.families.subtile.family import FAMILY
from synth.families.subtile.instructions import instruction_count, node_instructions
from synth.families.subtile.interleave import Interleaver
from synth.families.subtile.order import carried_order, misfits, ordered_slot, parse_order, print_order
from synth.families.subtile.tiles import kernel_from_tile
from synth.loop.instruction import M0, Kind
from synth.loop.machine import builtin_machine

MACHINE = builtin_machine("gfx950")
KERNELS = [
    kernel_from_tile(128, 128, 64),
    kernel_from_tile(128, 128, 256, dtype="fp4"),
    kernel_from_tile(128, 128, 256, dtype="mxfp8", pgr=1),
    kernel_from_tile(64, 64, 64, arch="gfx1250"),
]


def shuffled(kernel, seed=0):
    """The baseline under a random merge."""
    schedule, chance, slots = baseline(kernel), random.Random(seed), []
    for slot in schedule.main:
        sizes = [sum(instruction_count(kernel.geometry, node) for node in path) for path in slot.paths]
        turns = [None] * slot.shape.mfmas + [index for index, size in enumerate(sizes) for _ in range(size)]
        chance.shuffle(turns)
        slots.append(ordered_slot(kernel.geometry, slot.shape, slot.pre, slot.paths, turns))
    main, order = zip(*slots, strict=True)
    assert main == schedule.main
    return replace(schedule, order=order)


@pytest.mark.parametrize("kernel", KERNELS)
def test_instructions_are_counted_and_every_named_operand_has_a_writer(kernel):
    machine, schedule = builtin_machine(kernel.arch), baseline(kernel)
    for node in (node for slot in schedule.main for node in slot.nodes()):
        assert len(node_instructions(kernel.geometry, machine, node)) == instruction_count(kernel.geometry, node)
    (body,) = FAMILY.bodies(schedule, machine)
    written = {value[:2] for each in body for value in each.writes}
    assert {value[:2] for each in body for value in each.uses if value.name is not None} <= written
    assert all((M0 in {v.register for v in each.uses}) != kernel.geometry.tdm for each in body if each.kind is Kind.GR)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_schedule_is_issued_as_ordered_and_its_drains_follow(kernel):
    schedule, interleaver = shuffled(kernel), Interleaver(kernel, builtin_machine(kernel.arch))
    assert FAMILY.schedule_from_record(FAMILY.schedule_record(schedule)) == schedule
    for slot, merge in zip(schedule.main, schedule.order, strict=True):
        issued = [one.node.number if one.node else 0 for one in interleaver.slot(slot, merge)]
        assert tuple(issued[-len(merge) :]) == merge
    order = carried_order(kernel.geometry, schedule.main, schedule.order, schedule.nll)
    assert not list(misfits(kernel.geometry, schedule.nll, order))
    for merge, drained in zip(schedule.order, order, strict=True):
        assert tuple(number for number in merge if number in drained) == drained


def test_the_order_sets_the_cycles_and_the_wait_counts():
    schedule = shuffled(KERNELS[0])
    plain, ordered = (FAMILY.judge(each, MACHINE) for each in (replace(schedule, order=None), schedule))
    assert ordered.valid and ordered.cycles != plain.cycles
    assert f"{plain.cycles} cycles" in EXPORTER.notes(schedule, MACHINE)[0].replace(",", "")
    (body,) = FAMILY.bodies(schedule, MACHINE)
    wait = next(index for index, one in enumerate(body) if one.loads_left is not None)
    assert body[wait].loads_left == sum(one.kind is Kind.GR for one in body[:wait])


@pytest.mark.parametrize(
    "change",
    [
        lambda order: order[1:],
        lambda order: (order[0][1:], order[1]),
        lambda order: ((*order[0], 0), order[1]),
        lambda order: ((*order[0], 99), order[1]),
        lambda order: (order[0][::-1], order[1]),
    ],
)
def test_an_order_that_is_no_merge_is_a_violation(change):
    schedule = shuffled(KERNELS[0])
    verdict = FAMILY.judge(replace(schedule, order=change(schedule.order)), MACHINE)
    assert [violation.kind for violation in verdict.violations] == ["order-mismatch"]
    assert verdict.cycles is None


def test_the_text_of_an_order():
    assert print_order(((3, 0, 0, 1, 1, 0),)) == ["3 M*2 1*2 M"]
    for bad in ("M 1", [1], ["M*0"], ["m"], ["0"], ["M*999999"], ["M,1"]):
        with pytest.raises(InputError, match="order"):
            parse_order(bad)


@pytest.mark.parametrize(("key", "typo"), [("order", "oder"), ("preloop", "preLoop"), ("nll", "NLL")])
def test_a_misspelt_part_is_not_taken_for_an_absent_one(key, typo):
    record = FAMILY.schedule_record(shuffled(KERNELS[0]))
    record[typo] = record.pop(key)
    with pytest.raises(InputError, match=f"did you mean {key}"):
        FAMILY.schedule_from_record(record)
