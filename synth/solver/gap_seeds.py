"""Runs the list scheduler over the forms and policies, for CP-SAT to start from."""

from collections.abc import Iterable, Iterator
from itertools import product
from random import Random
from typing import Any, NamedTuple

from synth.families.cms.form import GapForm
from synth.loop.instruction import Kind
from synth.solver.gap_filling import Policy, list_schedules
from synth.solver.standings import Candidate, Standings

# The cautious ones come first, since their schedules are the most robust.
_FIRST_POLICIES = (Policy(2.5, 1.5, 0.5), Policy(1.7, 1.5, 0.5), Policy(), Policy(eager_barriers=True))
_POLICY_FOR_PACKS = Policy(stretch=1.2, haste=-2, eager_barriers=True, thrift=8)
_CHOICES: dict[str, tuple[Any, ...]] = {
    "stretch": (0.9, 1.0, 1.05, 1.1, 1.2, 1.3, 1.5, 2.0),
    "haste": (-12, -8, -5, -3, -2, -1, 0, 1, 2),
    "eager_barriers": (True, True, False),
    "thrift": (None, 0, 2, 4, 8, 16, 64),
    "load_latency": (0.7, 1.0, 1.0, 1.3),
    "read_latency": (1.0, 1.0, 1.5),
    "queue_share": (1.0, 1.0, 0.5),
}
_SHARE_OF_BUDGET = 0.3
_COST_PER_ATOM = 4  # of one pass, in timed instructions
# Policies tried in vain before CP-SAT takes over. It is quick on loops without packs, and slow to gain on the others.
_PATIENCE = 6
_PATIENCE_WITH_PACKS = 45


def seed(standings: Standings, forms: Iterable[GapForm]) -> list[Candidate]:
    """The best list schedule of each form that has one."""
    seeder = _Seeder(standings)
    for form in forms:
        # Both load orders get their turn even at the bound, since they tolerate different latencies.
        if seeder.is_out_of_time or (standings.at_bound and len(seeder.best) >= 2):
            break
        policies = (_POLICY_FOR_PACKS, Policy(eager_barriers=True)) if _has_packs(form) else _FIRST_POLICIES
        for policy in (*_with_fixed_barriers(form, standings.limits.max_barriers), *policies):
            seeder.attempt(form, policy)
    seeder.vary_policies()
    return [candidate for candidate, _ in seeder.best.values()]


class _Seed(NamedTuple):
    candidate: Candidate
    policy: Policy


class _Seeder:
    def __init__(self, standings: Standings) -> None:
        self.standings, self.budget = standings, standings.budget
        self.stop_at = max(0, self.budget.left - _SHARE_OF_BUDGET * self.budget.total)
        self.best: dict[GapForm, _Seed] = {}
        self.tried: set[tuple[GapForm, Policy]] = set()

    @property
    def is_out_of_time(self) -> bool:
        """Never before there is a schedule, however short the limit."""
        return bool(self.best) and (self.budget.exhausted or self.budget.left < self.stop_at)

    def attempt(self, form: GapForm, policy: Policy) -> None:
        if self.is_out_of_time or (form, policy) in self.tried:
            return
        self.tried.add((form, policy))
        previous = None
        for plan in list_schedules(form, float(self.standings.bound), policy):
            self.budget.charge_timing(_COST_PER_ATOM * len(plan.stations))
            if plan == previous or self.is_out_of_time:
                return
            previous = plan
            found = self.standings.offer(form, plan)
            if found and (form not in self.best or found.speed <= self.best[form].candidate.speed):
                self.best[form] = _Seed(found, policy)

    def vary_policies(self) -> None:
        """Changes a setting or two of a good policy at a time, mostly for the leading forms."""
        rng, in_vain = Random(0), 0
        while self.best and not self.standings.at_bound and not self.is_out_of_time:
            ranked = sorted(self.best, key=lambda form: self.best[form].candidate.speed)
            form = ranked[min(len(ranked) - 1, int(rng.expovariate(0.7)))]
            record = self.best[ranked[0]].candidate.speed
            if in_vain >= (_PATIENCE_WITH_PACKS if _has_packs(form) else _PATIENCE):
                return
            policy = self.best[rng.choice((form, ranked[0]))].policy
            changes = {name: rng.choice(_CHOICES[name]) for name in rng.sample(list(_CHOICES), rng.randint(1, 3))}
            self.attempt(form, policy._replace(**changes))
            in_vain = 0 if self.best[form].candidate.speed < record else in_vain + 1


def _has_packs(form: GapForm) -> bool:
    return any(atom.kind is Kind.PACK for atom in form.loop.atoms)


def _with_fixed_barriers(form: GapForm, allowed: int | None) -> Iterator[Policy]:
    if allowed is not None and allowed < 4:
        tenths = [max(1, form.station_count * tenth // 10) for tenth in range(2, 9)]
        pairs = [*zip(tenths, tenths, strict=True), *(product(tenths[:3], tenths[3:]) if allowed > 1 else ())]
        yield from (Policy(barriers=pair) for pair in dict.fromkeys(pairs))
