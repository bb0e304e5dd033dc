"""The delays and the bound of a loop of assembly hold of every text that is equivalent to it."""

from collections import Counter
from random import Random

import pytest

from synth.checker.clock import timeline
from synth.families import problem_of
from synth.families.assembly.equivalence import added_faults, differences
from synth.loop.instruction import MEMORY_UNITS
from synth.loop.limits import Limits
from synth.proof.arithmetic import strongest_argument
from synth.proof.delays import Delays
from synth.proof.premises import Premise, binding
from tests.families.assembly.random_loops import random_text, with_waits_and_nops
from tests.families.assembly.texts import kernel_of
from tests.proof.samples import GFX950


def equivalents(text, rng, steps):
    """A random walk that moves or drops one line at a time."""
    original = kernel_of(text)
    for _ in range(steps):
        lines = text.split("\n")
        body = range(lines.index("loop:") + 1, lines.index("s_cbranch_scc1 loop"))
        line = lines.pop(index := rng.choice(body))
        if not line.startswith(("s_waitcnt", "s_nop")) or rng.random() < 0.5:
            lines.insert(max(body.start, min(body.stop - 1, index + rng.randint(-6, 6))), line)
        kernel = kernel_of(changed := with_waits_and_nops("\n".join(lines)))
        if not differences(kernel, original) and not added_faults(kernel, original):
            text = changed
            yield kernel


@pytest.mark.parametrize(
    "seed", [*range(3), 38, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 15))]
)
def test_every_delay_and_the_bound_hold_of_an_equivalent_text(seed):
    text = random_text(seed)
    problem = problem_of(kernel_of(text), GFX950, Limits())
    (loop,), premises = problem.cases, binding(problem) - {Premise.WAVES}
    facts, bound = Delays(loop, GFX950, premises), strongest_argument(problem, loop, premises).bound
    texts = Counter(atom.instruction.text for atom in loop.atoms)
    known = {loop.atoms[atom].instruction.text: atom for atom in facts.atoms}
    kernels = list(equivalents(text, Random(seed), 40))
    assert len(kernels) > 3
    for kernel in kernels:
        clock, times = timeline(kernel.body(kernel.loops[0], GFX950), GFX950), {}
        for instruction, start, _, _, done in clock.entries:
            if instruction.text in known and texts[instruction.text] == 1:
                times[atom := known[instruction.text]] = start
                if instruction.cost.unit in MEMORY_UNITS:
                    times[facts.served(atom)] = done - GFX950.pipe(instruction.cost.unit).latency
        assert bound <= clock.cycles
        assert len(times) > len(known) / 2
        assert not [
            (facts.name(source), facts.name(target), reason.delay, reason.rule)
            for source, target, cycles, laps, reason in facts.arcs
            if {source, target} <= times.keys() and times[target] + laps * clock.cycles < times[source] + cycles
        ]
