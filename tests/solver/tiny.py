"""Loops of a few atoms, small enough to enumerate."""

from fractions import Fraction
from functools import cache
from itertools import combinations, product

from synth.checker.clock import cycles
from synth.loop.builder import LoopBuilder
from synth.loop.form import Form
from synth.loop.graph import Atom, Demand, Edge, Exclusion, Guard, Lifetime, Loop, Rule
from synth.loop.instruction import Cost, Instruction, Unit
from synth.loop.limits import Limits
from synth.loop.lowering import lowered
from synth.loop.plan import Plan
from synth.solver.budget import Budget
from synth.solver.model import Model, Target
from synth.solver.neighbourhoods import everything
from tests.solver.samples import GFX950

MACHINE = GFX950.model_copy(update={"ranges": {}}).with_figures({"loads.latency": 40, "lds.latency": 24})
COSTS = {
    "M": Cost(Unit.MFMA, 4, 16),
    "p": Cost(Unit.PACK_MFMA, 4, 8),
    "r": Cost(Unit.READ, 8, 16),
    "g": Cost(Unit.LOAD, 8, 32),
    "v": Cost(Unit.VECTOR, 4),
    "s": Cost(Unit.SCALAR, 4),
}
WAIT, BARRIER = {"guard": Guard.WAIT}, {"guard": Guard.WAIT_BARRIER}


class TinyForm(Form):
    """An atom's name opens with a letter of COSTS. Station s is the gap before MFMA `Ms`."""

    def __init__(self, atoms, mfmas, edges=(), windows=None, figures=None, exclusions=(), lifetimes=(), **settings):
        names, builder = [*atoms.split(), *(f"M{number}" for number in range(mfmas))], LoopBuilder()
        index, machine = names.index, MACHINE.with_figures(figures or {})
        for name in names:
            builder.add(Atom(Instruction(COSTS[name[0]], name, name, stream=name)))
        branch = builder.add(Atom(Instruction(machine.plain(Unit.BRANCH), "branch", "branch")))
        closers = range(branch - mfmas, branch + 1)
        builder.chain(closers, Rule.STREAM_ORDER)
        builder.link(*(Edge(index(source), index(target), Rule.RESULT, **fields) for source, target, fields in edges))
        loop = Loop(
            "tiny",
            tuple(builder.atoms),
            builder.graph,
            Demand(()),
            Demand(()),
            {},
            exclusions=tuple(Exclusion(*map(index, triple), Rule.SCC) for triple in exclusions),
            lifetimes=tuple(Lifetime(index(read), index(use), 1) for read, use in lifetimes),
        )
        super().__init__(loop, machine, closers, range(closers[0]))
        for name, window in (windows or {}).items():
            self.windows[index(name)] = window
        self.__dict__.update(settings)

    def schedules(self, plan):
        yield lowered(self, plan).body


def clocked(form, plan, limits):
    """The cycles of a plan that is safe as it stands and within the limits, and otherwise None."""
    safe = lowered(form, plan)
    if safe is None or safe.plan.fences_in_use - plan.fences_in_use or safe.plan.barriers - plan.barriers:
        return None
    if limits.max_barriers is not None and len(safe.plan.barriers) > limits.max_barriers:
        return None
    return cycles(safe.body, form.machine)


def by_cp_sat(form, limits, guide=None):
    """The model's least period and its plan, from no hint unless there is a guide."""
    around = everything(form)._replace(windows=form.windows, guide=guide, keeps_accesses=guide is not None)
    model = Model(form, around, limits, [Target(form.machine, Fraction(1), Fraction(400))])
    found, is_complete = model.solutions(model.cycles(), Budget(600), 600)
    assert is_complete
    return (found[-1].cycles[0], found[-1].plan) if found else (None, None)


@cache
def by_enumeration(form, most_barriers):
    """The least cycles over all stations, and all places for a wait and a barrier per guarded edge."""
    stations, limits = range(form.station_count), Limits(max_barriers=most_barriers)

    def subsets(most):
        return [frozenset(chosen) for size in range(1 + most) for chosen in combinations(stations, size)]

    units = [form.loop.atoms[edge.source].cost.unit for edge in form.guarded_edges]
    barriers = sum(edge.guard is Guard.WAIT_BARRIER for edge in form.guarded_edges)
    fences = [subsets(units.count(Unit.READ)), subsets(units.count(Unit.LOAD)), subsets(barriers)]
    places = product(*(range(first, last + 1) for first, last in form.windows))
    plans = (Plan(place, *sets) for place in places if lowered(form, Plan(place)) for sets in product(*fences))
    return min(filter(None, (clocked(form, plan, limits) for plan in plans)), default=None)
