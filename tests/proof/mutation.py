"""Random walks among the schedules that the checker accepts. They know nothing of a Loop's edges."""

from dataclasses import replace

from synth.errors import InputError
from synth.families import judge
from synth.families.cms.schedule import Barrier, CmsSchedule, Nop, Wait
from synth.families.subtile.paths import Node, NodeKind, PathsSchedule, numbered_slot, wait_gr


def walk(schedule, machine, rng, steps):
    """Each legal schedule on the way."""
    is_cms = isinstance(schedule, CmsSchedule)
    schedule = _with_drains(schedule) if is_cms and rng.random() < 0.7 else schedule
    for _ in range(steps):
        try:
            changed = (_changed_cms if is_cms else _changed_paths)(schedule, rng)
            verdict = judge(changed, machine, timed=False)
        except InputError:
            continue
        if verdict.valid and not verdict.race_warnings:
            yield (schedule := changed)


def _rebuilt(schedule, slots, syncs, **changes):
    syncs = sorted(syncs, key=lambda sync: sync[0])
    slots = slots | {"SYNC": [slot for slot, _ in syncs]}
    lists = {key: (tuple(own),) for key, own in slots.items()}
    return schedule.replace(num_code_paths=1, opt_schedule=lists, sync_code=[code for _, code in syncs], **changes)


def _with_drains(schedule):
    """With all accesses awaited in every gap, and wait states to spare, only the order of instructions matters."""
    gaps = range(-1, schedule.num_mfma)
    syncs = [(slot, code) for slot in gaps for code in (Wait(dscnt=0, vlcnt=0), Barrier())]
    slots = schedule.slots(0) | {"SNOP": list(gaps)}
    return _rebuilt(schedule, slots, syncs, snop_code=[Nop(wait_state=3)] * len(gaps))


def _changed_cms(schedule, rng):
    slots, last = {key: list(own) for key, own in schedule.slots(0).items()}, schedule.num_mfma - 1
    syncs = list(zip(slots["SYNC"], schedule.sync_code, strict=True))
    order = list(schedule.mfma_reorder or range(last + 1))
    key = rng.choice([key for key, own in slots.items() if own and key not in ("SYNC", "SNOP")])
    change = rng.choices(("entries", "key", "mfma", "sync", "loads"), (8, 3, 4, 3, 1))[0]
    if change == "entries":
        index, step = rng.randrange(len(slots[key])), rng.choice((-4, -2, -1, 1, 2, 4))
        goal = max(-1, min(last, slots[key][index] + step))
        if key.startswith("Pack") and rng.random() < 0.5:
            slots[key][index] = goal
        else:
            slots[key] = [(min if i < index else max)(slot, goal) for i, slot in enumerate(slots[key])]
            slots[key][index] = goal
    elif change == "key":
        keys = list(slots)
        keys.insert(rng.randrange(len(keys)), keys.pop(rng.randrange(len(keys))))
        slots = {key: slots[key] for key in keys}
    elif change == "mfma":
        index = rng.randrange(last + 1)
        order.insert(max(0, index + rng.randint(-3, 3)), order.pop(index))
    elif change == "sync":
        slot, code = syncs.pop(rng.randrange(len(syncs)))
        if rng.random() < 0.5:
            counts = {"dscnt": rng.randint(-1, 3), "vlcnt": rng.randint(-1, 6)}
            syncs.append((slot, code if isinstance(code, Barrier) else Wait(**counts)))
    else:
        # The second stream of loads goes first.
        slots["GRB"], slots["GRA"] = [min(slots["GRA"])] * len(slots["GRB"]), [max(slots["GRB"])] * len(slots["GRA"])
    return _rebuilt(schedule, slots, syncs, mfma_reorder=order if order != sorted(order) else ())


def _changed_paths(schedule, rng):
    geometry = schedule.kernel.geometry
    chains = [[list(slot.pre), *map(list, slot.paths), []] for slot in schedule.main]
    origin = rng.choice([index for index, own in enumerate(chains) if any(own)])
    chain = rng.choice([chain for chain in chains[origin] if chain])
    node = chain[index := rng.randrange(len(chain))]
    change = rng.choices(("move", "split", "fence", "drop", "serial"), (10, 2, 2, 2, 1))[0]
    fence = [Node(NodeKind.WAIT_LR), wait_gr({"A": rng.choice((0, 0, 1, 2))}), Node(NodeKind.SYNC)]
    if change == "move":
        laps, goal = divmod(origin + rng.choice((-1, 0, 0, 1)), len(chains))
        moved = [replace(node, mt=node.mt - laps) if node.tiles else node]
        if 0 <= moved[0].mt <= geometry.pgr:
            del chain[index]
            target = rng.choice(chains[goal])
            place = rng.randint(0, len(target))
            target[place:place] = rng.choice((moved, moved + fence, fence + moved + fence))
    elif change == "split" and len(node.tiles) > 1:
        cut = rng.randrange(1, len(node.tiles))
        chain[index : index + 1] = [replace(node, tiles=node.tiles[cut:]), replace(node, tiles=node.tiles[:cut])]
    elif change == "fence":
        chain[index:index] = fence
    elif change == "drop":
        del chain[index]
    else:
        chains[origin] = [chains[origin][0], [node for path in chains[origin][1:] for node in path]]
    slots = zip(schedule.main, chains, strict=True)
    main = tuple(numbered_slot(geometry, slot.shape, pre, [p for p in paths if p]) for slot, (pre, *paths) in slots)
    return PathsSchedule(schedule.kernel, main)
