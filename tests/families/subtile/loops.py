"""Loops that are safe in the steady state, found by mutating TensileLite's and judged apart from the checker."""

from dataclasses import replace

from synth.families.subtile.baseline import baseline_main
from synth.families.subtile.instructions import node_instructions
from synth.families.subtile.paths import Node, NodeKind, numbered_slot, tolerated_loads, wait_flags, wait_gr
from synth.loop.instruction import Fetch, Fill, Pointer
from synth.loop.machine import builtin_machine

LAPS = 6


def steady_state_is_safe(kernel, main):
    """Runs a loop whose slots have at most one regular path, and judges its middle iterations."""
    geometry, machine = kernel.geometry, builtin_machine(kernel.arch)
    loads, reads, offsets = [], [], {}
    # Per queue: how many accesses are retired, and how many were at the last barrier.
    retired, fenced = [0, 0], [0, 0]
    steps = dict.fromkeys(((name, pointer) for name in geometry.tensors for pointer in Pointer), 0)
    landed, last_read, values, overwritten = {}, {}, {}, set()
    for lap in range(LAPS):
        judged = lap >= 3
        for slot in main:
            flags, start = wait_flags(geometry, slot), len(loads)
            for node in (*slot.pre, None, *(node for path in slot.paths for node in path)):
                if node is None:
                    for name, tensor in geometry.tensors.items():
                        for atom in tensor.read_atoms(slot.shape.tiles(tensor), range(slot.step, slot.step + 1)):
                            if judged and values.get((name, atom, lap), len(reads) + 1) > retired[1]:
                                return False
                elif node.kind is NodeKind.WAIT_GR:
                    counted = start if flags[node.number].adjust_vmcnt and not geometry.tdm else len(loads)
                    retired[0] = max(retired[0], counted - tolerated_loads(geometry, node))
                elif node.kind is NodeKind.WAIT_LR:
                    retired[1] = len(reads)
                elif node.kind is NodeKind.SYNC:
                    fenced = list(retired)
                else:
                    for effect in filter(None, (each.effect for each in node_instructions(geometry, machine, node))):
                        if not isinstance(effect, Fill | Fetch):
                            steps[effect] += 1
                            continue
                        name = effect.tensor
                        version = lap * geometry.tensors[name].unroll + effect.version
                        if isinstance(effect, Fill):
                            offset, pointer = version - steps[name, Pointer.GLOBAL], Pointer.GLOBAL
                            loads.append(effect)
                            landed |= {(name, version, cell): len(loads) for cell in effect.delivers}
                            old = [(name, version - geometry.buffers, cell) for cell in effect.overwrites]
                            overwritten.update(old)
                            safe = offset >= 0 and all(last_read.get(cell, 0) <= fenced[1] for cell in old)
                        else:
                            offset, pointer = (version - steps[name, Pointer.READ]) % geometry.buffers, Pointer.READ
                            reads.append(effect)
                            cells = [(name, version, cell) for cell in effect.cells]
                            last_read |= dict.fromkeys(cells, len(reads))
                            safe = all(landed.get(cell, len(loads) + 1) <= fenced[0] for cell in cells)
                            # No drain loop can turn the read half under PGR 0.
                            safe &= overwritten.isdisjoint(cells) and (geometry.pgr > 0 or offset == 0)
                        if offsets.setdefault((name, pointer), offset) != offset or (judged and not safe):
                            return False
                    if node.kind is NodeKind.LR:
                        atoms = geometry.tensors[node.tensor].read_atoms(node.tiles, node.steps)
                        values |= {(node.tensor, atom, lap + node.mt): len(reads) for atom in atoms}
    return True


def _body(kernel, chains):
    geometry = kernel.geometry
    return tuple(
        numbered_slot(geometry, shape, chains[2 * index], [chains[2 * index + 1]])
        for index, shape in enumerate(geometry.slots)
    )


def _mutated(kernel, chains, chance):
    """One node moved, which may take it into another iteration, or a wait or barrier added, removed or recounted."""
    chains = [list(chain) for chain in chains]
    index = chance.choice([index for index, chain in enumerate(chains) if chain])
    node = chains[index].pop(chance.randrange(len(chains[index])))
    if node.kind in (NodeKind.WAIT_GR, NodeKind.WAIT_LR, NodeKind.SYNC) and chance.random() < 0.6:
        return chains
    if chance.random() < 0.1:
        waits = [Node(NodeKind.WAIT_LR), Node(NodeKind.SYNC), wait_gr({"A": chance.randrange(5)})]
        chance.choice(chains).extend(chance.sample(waits, chance.randint(1, 3)))
    if node.kind is NodeKind.WAIT_GR and chance.random() < 0.5:
        node = wait_gr({"A": chance.randrange(8)})
    lap, index = divmod(index + chance.choice((-2, -1, -1, 0, 1, 1, 2)), len(chains))
    if node.tiles:
        node = replace(node, mt=node.mt - lap)
        if not 0 <= node.mt <= min(kernel.geometry.pgr, 1 if node.kind is NodeKind.LR else 2):
            return None
    chains[index].insert(chance.randint(0, len(chains[index])), node)
    return chains


def safe_loops(kernel, chance, tries):
    """A random walk over safe loops. It starts from TensileLite's, with each transfer split into atoms."""

    def split(node):
        if not node.tiles:
            return [node]
        tensor = kernel.geometry.tensors[node.tensor]
        atoms = (tensor.read_atoms if node.kind is NodeKind.LR else tensor.load_atoms)(node.tiles, node.steps)
        return [replace(node, tiles=atom.tiles, steps=atom.steps) for atom in atoms]

    fence = [Node(NodeKind.WAIT_LR), Node(NodeKind.SYNC)]
    chains = [
        [part for node in chain for part in (*(fence if node.kind is NodeKind.GR else ()), *split(node))]
        for slot in baseline_main(kernel.with_config(ldsBuffers=2))
        for chain in (slot.pre, sum(slot.paths, ()))
    ]
    assert steady_state_is_safe(kernel, _body(kernel, chains))
    for _ in range(tries):
        if (changed := _mutated(kernel, chains, chance)) and steady_state_is_safe(kernel, _body(kernel, changed)):
            chains = changed
            yield _body(kernel, chains)
