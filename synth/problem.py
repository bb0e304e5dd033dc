"""A question for the solver: a kernel, a machine and limits, with the Loops and forms that follow from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from synth.cms.form import GapForm
from synth.cms.kernel import CmsKernel
from synth.cms.loop import Arrangement, Increments, build_loop
from synth.cms.operands import mfma_orders
from synth.families import Kernel
from synth.lds import LdsUse, lds_use
from synth.loop.graph import Loop
from synth.loop.limits import Limits
from synth.loop.machine import Machine
from synth.loop.plan import Form
from synth.subtile.form import SlotForm
from synth.subtile.kernel import SubtileKernel
from synth.subtile.loop import SubtileLoop, tensors_to_reread

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class Problem:
    kernel: Kernel
    machine: Machine
    limits: Limits

    @cached_property
    def lds(self) -> LdsUse:
        return lds_use(self.kernel, self.machine)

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

    def forms(self) -> Iterator[Form[Any]]:
        """The narrowed forms to search in, the likeliest first."""
        kernel, limits = self.kernel, self.limits
        if isinstance(kernel, SubtileKernel):
            vgprs = limits.vgpr_budget(self.machine)
            built = self._subtile_loop(kernel, tensors_to_reread(kernel, self.machine, vgprs))
            yield SlotForm(kernel, self.machine, built, self.lds.ways, vgprs)
            return
        placements = list(Increments) if limits.pins else [Increments.BETWEEN_LOADS, Increments.BEFORE_LOADS]
        for reorder in [()] if limits.pins else mfma_orders(kernel):
            for increments in placements:
                for variant in self._load_orders(kernel):
                    yield self.gap_form(variant, Arrangement(increments, reorder))

    def gap_form(self, kernel: CmsKernel, arrangement: Arrangement) -> GapForm:
        loop = build_loop(kernel, self.machine, arrangement, self.lds.ways, self.lds.bytes, self.limits.pins)
        return GapForm(kernel, self.machine, loop, arrangement)

    def _subtile_loop(self, kernel: SubtileKernel, reread: tuple[str, ...]) -> SubtileLoop:
        return SubtileLoop(kernel, self.machine, self.lds.ways, self.lds.bytes, self.limits.pins, reread)

    def _load_orders(self, kernel: CmsKernel) -> list[CmsKernel]:
        # A pin on GRA or GRB means the operand that the given kernel loads with it.
        if any(name.strip().upper().startswith(("GRA", "GRB")) for name in self.limits.pins):
            return [kernel]
        return [kernel.replace(swap_global_read_order=swap) for swap in (False, True)]
