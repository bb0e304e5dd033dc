"""Seeded changes to real loops, and a plain interpreter that tells which of them are harmless."""

import random
import re
from collections import Counter
from dataclasses import replace

import networkx as nx

from synth.families.assembly.equivalence import differences
from synth.families.assembly.in_flight import Accesses
from synth.loop.instruction import Unit

_CLASSES = {"read": "ds_read", "write": "ds_write", "fill": r"\w+_load.*[_ ]lds", "barrier": "s_barrier"}
_CLASSES |= {"spill": "scratch_store", "load": "(buffer|global|scratch)_load", "scalar": "s_load"}
_FREE = {("read", "read"), ("fill", "fill"), ("fill", "read")}
_LDS = {"read", "write", "fill", "barrier"}


def ways(kernel):
    """Lists of block numbers: to the loop, three times round it, and on from each exit, skipping little."""
    flow, loop = kernel.flow, kernel.loops[0]
    graph = nx.DiGraph((start, other) for start, others in flow.successors.items() for other in others)
    numbers, round_trip = {start: n for n, start in enumerate(flow.blocks)}, [block.start for block in loop.blocks]
    for position, start in enumerate(round_trip):
        for outside in set(flow.successors[start]) - loop.members:
            way = nx.shortest_path(graph, 0, round_trip[0])[:-1] + 3 * round_trip + round_trip[: position + 1]
            way.append(outside)
            while onward := [start for start in flow.successors[way[-1]] if start not in way]:
                way.append(onward[0])
            yield [numbers[start] for start in way]


def observed(kernel, way):
    """What each instruction computed on, and all that is certain about the order of the accesses."""
    blocks = list(kernel.flow.blocks.values())
    values, computed, certain, issued, queues = {}, Counter(), set(), [], {"lgkm": [], "vm": []}
    priority = 0
    for statement in (kernel.statements[index] for number in way for index in blocks[number]):
        if statement.opcode == "s_waitcnt":
            for counter, left in re.findall(r"(vm|lgkm)cnt\((\d+)", statement.text):
                in_order = [each for each in queues[counter] if each[0] != "scalar"]
                landed = in_order[: -int(left)] if int(left) else queues[counter]
                queues[counter] = [each for each in queues[counter] if each not in landed]
            continue
        if statement.opcode == "s_nop":
            continue
        kind = next((name for name, pattern in _CLASSES.items() if re.match(pattern, statement.text)), None)
        counter = "lgkm" if re.match("ds_|s_load", statement.text) else "vm" if statement.unit is Unit.LOAD else None
        for name, queue in queues.items():
            touched = {*statement.uses, *(() if name == counter else statement.writes)}
            computed["early"] += any(not touched.isdisjoint(writes) for _, _, writes in queue)
        constants = re.sub(r"\b[vas](\d+|\[.*?\])", "", statement.text)
        priority += statement.opcode == "s_setprio"
        value = hash((constants, priority, *(values.get(name, name) for name in statement.uses)))
        computed[value] += 1
        event = kind, hash((value, computed[value])), statement.writes
        values |= {name: hash((event[1] if counter else value, n)) for n, name in enumerate(statement.writes)}
        if kind:
            in_flight = {each[1] for queue in queues.values() for each in queue}
            for earlier, name, _ in issued:
                pair = {earlier, kind}
                if (pair <= _LDS and (earlier, kind) not in _FREE) or (
                    "spill" in pair and not pair & {"read", "write"}
                ):
                    certain.add((name, "before", event[1]))
                needs_data = (kind == "barrier" and earlier != "load") or ("fill" in pair and pair <= _LDS)
                if needs_data and name not in in_flight:
                    certain.add((name, "done at", event[1]))
            issued.append(event)
        if counter:
            queues[counter].append(event)
    return computed, certain


def moved(kernel, block, dice):
    lines, start = [kernel.statements[index].text for index in block], dice.randrange(len(block))
    lines.insert(max(0, start + dice.choice([-40, -9, -3, -1, 1, 2, 6, 30])), lines.pop(start))
    return lines


def dropped(kernel, block, dice):
    gone = dice.choice(block)
    return [kernel.statements[index].text for index in block if index != gone]


def recounted(kernel, block, dice):
    lines = [kernel.statements[index].text for index in block]
    for at in dice.sample(waits := [at for at, line in enumerate(lines) if "cnt(" in line], min(len(waits), 1)):
        step = dice.choice([-1, 1, 1, 4])
        lines[at] = re.sub(r"\d+", lambda count, step=step: str(min(max(int(count[0]) + step, 0), 14)), lines[at])
    return lines


def renamed(kernel, block, dice):
    """One result goes to another register, and so do its readers up to the next write, which may miss some."""
    statements = [kernel.statements[index] for index in block]
    singles = [
        (at, one.operands[0].registers)
        for at, one in enumerate(statements)
        if one.operands and one.operands[0].role == "w" and re.fullmatch(r"[vs]\d+", "".join(one.operands[0].registers))
    ]
    for start, old in dice.sample(singles, min(len(singles), 1)):
        named = {name for one in kernel.statements for name in one.writes if re.fullmatch(rf"{old[0][0]}\d+", name)}
        quiet = named.difference(*((*one.uses, *one.writes) for one in statements))
        new = (dice.choice(sorted(quiet if quiet and dice.random() < 0.7 else named)),)
        statements[start] = statements[start].renamed({0: new}, kernel.arch)
        for at, one in list(enumerate(statements))[start + 1 :]:
            readers = {n: new for n, each in enumerate(one.operands) if each.registers == old and not each.is_written}
            statements[at] = one.renamed(readers, kernel.arch)
            if old[0] in one.writes:
                break
    return [one.text for one in statements]


def mutant(kernel, change, dice):
    """The kernel with one block of its loop changed, all but the block's branch."""
    block = dice.choice([block for block in kernel.loops[0].blocks if len(block) > 4])[:-1]
    first, last = (kernel.statements[index].place.line for index in (block[0], block[-1] + 1))
    lines = kernel.function.lines
    inside = [line for line in lines if first <= line.number < last]
    body = [inside[0]._replace(code=text, labels=()) for text in change(kernel, block, dice)]
    head = [*(line for line in lines if line.number < first), inside[0]._replace(code="")]
    function = replace(kernel.function, lines=[*head, *body, *(line for line in lines if line.number >= last)])
    return replace(kernel, function=function)


def trials(kernel, count, seed):
    """For each mutant: its change, whether the interpreter finds it harmless, and what the checks object to."""
    dice = random.Random(seed)
    originals = [(way, *observed(kernel, way)) for way in ways(kernel)]
    for number in range(count):
        change = (moved, renamed, moved, recounted, moved, renamed, dropped)[number % 7]
        changed = mutant(kernel, change, dice)
        runs = ((observed(changed, way), computed, certain) for way, computed, certain in originals)
        is_harmless = all(new[0] == computed and new[1] >= certain for new, computed, certain in runs)
        objections = [each.message for each in differences(changed, kernel)]
        yield change.__name__, is_harmless, objections or list(Accesses(changed.flow).early_uses())
