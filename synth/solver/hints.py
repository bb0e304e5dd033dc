"""Runs the list scheduler over the forms and policies, for CP-SAT to start from."""

from collections.abc import Iterable, Iterator
from itertools import product
from random import Random
from typing import Any, NamedTuple

from synth.loop.form import Form
from synth.solver.list_scheduler import Policy, list_schedules
from synth.solver.neighbourhoods import has_busy_port
from synth.solver.ranking import Entry, Ranking

# The cautious ones come first, since their schedules are the most robust.
_FIRST_POLICIES = (
    Policy(2.0, 1.5, 0.5, haste=-1000),
    Policy(2.5, 1.5, 0.5),
    Policy(1.7, 1.5, 0.5),
    Policy(insists=True),
    Policy(barrier_worth=0),
)
_POLICIES_FOR_A_BUSY_PORT = (
    Policy(2.0, stretch=1.2, haste=-2, barrier_worth=0, thrift=8),
    Policy(2.0, 1.5, barrier_worth=0),
)
# Where memory is the limit, a load is worth more than the MFMA that it holds up.
_EAGER_POLICIES = (
    Policy(4.0, 0.0, stretch=0.3, haste=1000, barrier_worth=0),
    Policy(1.5, haste=2, barrier_worth=0),
    Policy(1.5, stretch=0.3),
    Policy(2.5, 1.5, haste=8),
)
_CHOICES: dict[str, tuple[Any, ...]] = {
    "stretch": (0.9, 1.0, 1.05, 1.1, 1.2, 1.3, 1.5, 2.0),
    "haste": (-1000, -12, -8, -5, -3, -2, -1, 0, 1, 2, 8),
    "barrier_worth": (0, 0, 0.25, 0.5, 1),
    "thrift": (None, 0, 2, 4, 8, 16, 64),
    "load_latency": (0.7, 1.0, 1.0, 1.3, 1.7, 2.0, 2.5),
    "read_latency": (1.0, 1.0, 1.5),
    "queue_share": (1.0, 1.0, 0.5),
    "insists": (False, True),
}
_SHARE_OF_BUDGET = 0.3
_COST_PER_ATOM = 6  # of one pass, in timed instructions
_LONG_LOOP = 1000  # atoms, beyond which a pass costs in proportion to their square
# Policies tried in vain before CP-SAT takes over. It is slow to gain where vector work crowds the port.
_PATIENCE = 12
_PATIENCE_FOR_A_BUSY_PORT = 150


class _Hint(NamedTuple):
    entry: Entry
    policy: Policy


class Hints:
    def __init__(self, ranking: Ranking, forms: Iterable[Form[Any]]) -> None:
        self.ranking, self.budget, self._untried = ranking, ranking.budget, iter(forms)
        self._allowance = _SHARE_OF_BUDGET * self.budget.total
        self.best: dict[Form[Any], _Hint] = {}
        self.tried: set[tuple[Form[Any], Policy]] = set()
        self.forms: dict[Form[Any], None] = {}

    def by_form(self) -> Iterator[list[Entry]]:
        """What the usual policies make of each form that has not had its turn."""
        while not self.is_out_of_time and (form := next(self._untried, None)):
            policies = _POLICIES_FOR_A_BUSY_PORT if has_busy_port(form) else _FIRST_POLICIES
            fixed = _with_fixed_barriers(form, self.ranking.limits.max_barriers)
            entries: list[Entry] = []
            for policy in (*fixed, *policies):
                if not any(map(self._leaves_nothing_to_gain, entries)):
                    entries += self.attempt(form, policy)
            if entries:
                yield entries

    def _leaves_nothing_to_gain(self, entry: Entry) -> bool:
        bound = self.ranking.bound
        return entry.reaches(bound) and entry.cycles_on(entry.cautious) <= bound and not entry.loss

    def quickest(self) -> list[Entry]:
        """The best list schedule of each form. Short of the bound, more forms and policies get their turn first."""
        forms = self.by_form()
        while not self.ranking.at_bound and next(forms, None):
            pass
        for form, policy in product(list(self.forms), _EAGER_POLICIES):
            if not self.ranking.at_bound and not has_busy_port(form):
                self.attempt(form, policy)
        self.vary_policies()
        return [entry for entry, _ in self.best.values()]

    @property
    def is_out_of_time(self) -> bool:
        """Never before there is a schedule, however short the limit."""
        return bool(self.best) and (self.budget.exhausted or self._allowance <= 0)

    def attempt(self, form: Form[Any], policy: Policy) -> list[Entry]:
        if self.is_out_of_time or (form, policy) in self.tried:
            return []
        self.tried.add((form, policy))
        self.forms[form] = None
        machine = self.ranking.corners.get(policy.corner, form.machine)
        period = form.least_period(machine) if policy.corner else self.ranking.bound
        previous, entries = None, []
        for plan in list_schedules(form, machine, float(period), policy):
            before = self.budget.left
            atoms = len(plan.stations)
            self.budget.charge_timing(_COST_PER_ATOM * atoms * max(atoms, _LONG_LOOP) // _LONG_LOOP)
            if plan == previous or self.is_out_of_time:
                break
            previous, found = plan, self.ranking.offer(form, plan)
            self._allowance -= before - self.budget.left
            if found:
                entries.append(found)
                if form not in self.best or found is self.ranking.best or self._is_quicker(found):
                    self.best[form] = _Hint(found, policy)
        return entries

    def _is_quicker(self, entry: Entry) -> bool:
        held = self.best[entry.form].entry
        return entry.speed <= held.speed and held is not self.ranking.best

    def vary_policies(self) -> None:
        """Changes a setting or two of a good policy at a time, mostly for the leading forms."""
        rng, in_vain = Random(0), 0
        choices = _CHOICES | {"corner": ("", "", *self.ranking.corners)}
        while self.forms and not self.is_out_of_time:
            ranked = sorted(self.best, key=lambda form: self.best[form].entry.speed) or list(self.forms)
            form, record = ranked[min(len(ranked) - 1, int(rng.expovariate(0.7)))], self.ranking.best
            is_busy = has_busy_port(form) and not self.ranking.at_bound
            if in_vain >= (_PATIENCE_FOR_A_BUSY_PORT if is_busy else _PATIENCE):
                return
            policy = self.best[rng.choice((form, ranked[0]))].policy if self.best else Policy()
            changes: dict[str, Any] = {
                name: rng.choice(choices[name]) for name in rng.sample(list(choices), rng.randint(1, 3))
            }
            self.attempt(form, policy._replace(**changes))
            in_vain = in_vain + 1 if self.ranking.best is record else 0


def _with_fixed_barriers(form: Form[Any], allowed: int | None) -> Iterator[Policy]:
    if allowed is not None and allowed < 4:
        tenths = [max(1, form.station_count * tenth // 10) for tenth in range(2, 9)]
        pairs = [*zip(tenths, tenths, strict=True), *(product(tenths[:3], tenths[3:]) if allowed > 1 else ())]
        yield from (Policy(barriers=pair) for pair in dict.fromkeys(pairs))
