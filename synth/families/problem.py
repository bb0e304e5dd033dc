"""A question for the solver: a kernel, a machine and limits, with the Loops and forms that follow from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, cast

from synth.families import Kernel
from synth.families.cms.form import GapForm
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.loop import Arrangement, Increments, build_loop
from synth.families.cms.operands import mfma_orders
from synth.families.subtile.demand import tensors_to_reread
from synth.families.subtile.form import SlotForm
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.loop import SubtileLoop
from synth.families.tiled import LdsUse, tiled_family_of
from synth.loop.builder import plain_name
from synth.loop.graph import Loop
from synth.loop.limits import Limits
from synth.loop.machine import Machine

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class Problem:
    kernel: Kernel
    machine: Machine
    limits: Limits

    @cached_property
    def lds(self) -> LdsUse:
        return tiled_family_of(self.kernel).lds_use(self.kernel, self.machine)

    @cached_property
    def cases(self) -> tuple[Loop, ...]:
        """Every legal schedule is a schedule of one of these Loops, once all that is not `required` is left out."""
        if isinstance(self.kernel, SubtileKernel):
            return (self._subtile_loop(self.kernel, ()).loop,)
        return tuple(self.gap_form(kernel, Arrangement()).loop for kernel in self._load_orders(self.kernel))

    @property
    def graph(self) -> "nx.MultiDiGraph[str]":
        """The dependency graph of the kernel as it was given."""
        kernel = self.kernel
        return (self.gap_form(kernel, Arrangement()).loop if isinstance(kernel, CmsKernel) else self.cases[0]).graph

    def slot_form(self) -> SlotForm:
        """The narrowed form to search a Subtile kernel in."""
        kernel, vgprs = cast(SubtileKernel, self.kernel), self.limits.vgpr_budget(self.machine)
        built = self._subtile_loop(kernel, tensors_to_reread(kernel, self.machine, vgprs))
        return SlotForm(kernel, self.machine, built, self.lds.ways, vgprs)

    def gap_forms(self) -> Iterator[GapForm]:
        """The narrowed forms to search a CMS kernel in, the likeliest first."""
        kernel, pins = cast(CmsKernel, self.kernel), self.limits.pins
        placements = list(Increments) if pins else [Increments.BETWEEN_LOADS, Increments.BEFORE_LOADS]
        orders = [()] if pins else mfma_orders(kernel)
        for spaced_loads in (True, False):
            has_room = False
            for increments, reorder, variant in product(placements, orders, self._load_orders(kernel)):
                form = self.gap_form(variant, Arrangement(increments, reorder, spaced_loads))
                has_room = has_room or form.tightened(form.windows) is not None
                yield form
            if has_room:
                return

    def gap_form(self, kernel: CmsKernel, arrangement: Arrangement) -> GapForm:
        loop = build_loop(kernel, self.machine, arrangement, self.lds.ways, self.lds.bytes, self.limits.pins)
        return GapForm(kernel, self.machine, loop, arrangement)

    def _subtile_loop(self, kernel: SubtileKernel, reread: tuple[str, ...]) -> SubtileLoop:
        return SubtileLoop(kernel, self.machine, self.lds.ways, self.lds.bytes, self.limits.pins, reread)

    def _load_orders(self, kernel: CmsKernel) -> list[CmsKernel]:
        # A pin on GRA or GRB means the operand that the given kernel loads with it.
        if any(plain_name(name).startswith(("gra", "grb")) for name in self.limits.pins):
            return [kernel]
        return [kernel.replace(swap_global_read_order=swap) for swap in (False, True)]
