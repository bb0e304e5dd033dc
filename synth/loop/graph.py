"""One iteration of a main loop: its atoms, the rules between them, and what it needs of the machine."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from synth.loop.instruction import Cost, Kind, Unit

if TYPE_CHECKING:
    import networkx as nx


class Guard(StrEnum):
    """What must lie between an edge's ends. The waits and barriers are the solver's to place."""

    ORDER = "order"
    WAIT = "wait"
    WAIT_BARRIER = "wait, barrier"


class Rule(StrEnum):
    LOAD_AFTER_READ = "LR -> wait -> barrier -> GR"
    READ_AFTER_LOAD = "GR -> wait -> barrier -> LR"
    THIRD_BUFFER = "LR -> wait -> barrier -> GR, one iteration further with a third buffer"
    OPERAND = "LR -> wait -> MFMA or pack"
    POINTER = "GRInc before GR"
    PACK = "pack before its consumer"
    REGISTER_REUSE = "registers are overwritten only after their last use"
    BUFFER_SWAP = "buffer swaps lie between the accesses that they separate"
    M0 = "m0 serves one load at a time"
    SCC = "nothing clobbers SCC"
    STREAM_ORDER = "a stream issues in order"


@dataclass(frozen=True, slots=True)
class Atom:
    """One instruction of the iteration."""

    name: str
    kind: Kind
    stream: str
    cost: Cost
    # How many iterations ahead of its own it may be issued: the `mt` of the paths form.
    max_lead: int = 0
    # False for one that some legal schedule does without, such as a second read of a tile. Proofs ignore it.
    required: bool = True


class Edge(NamedTuple):
    """`target`, `distance` iterations later, comes after `source`. Both are indices into the Loop's atoms."""

    source: int
    target: int
    rule: Rule
    guard: Guard = Guard.ORDER
    distance: int = 0
    # False for a choice that narrows the search, which a legal schedule may break. Proofs ignore it.
    required: bool = True
    # The source is in flight when the loop is entered, so the guard must lie in the target's own iteration.
    on_entry: bool = False
    # For the search only: the target lies at least `separation` stations later or, if `together`, in the same one.
    separation: int = 0
    together: bool = False


class Exclusion(NamedTuple):
    """`intruder` comes before `first` or after `last`. The search settles which by an edge that is not required."""

    first: int
    last: int
    intruder: int
    rule: Rule


class Lifetime(NamedTuple):
    """Registers held from a read until the last MFMA that uses them."""

    read: int
    last_use: int
    vgprs: int


class Pin(NamedTuple):
    """A user's demand that some atoms lie in the slots from `first` to `last`."""

    name: str
    atoms: tuple[int, ...]
    first: int
    last: int


class Demand(NamedTuple):
    """What any schedule of the kernel needs of a resource, as terms that add up."""

    terms: tuple[tuple[str, int], ...]

    @property
    def total(self) -> int:
        return sum(amount for _, amount in self.terms)


@dataclass(frozen=True)
class Loop:
    """The steady state of a main loop. The last atom is the branch."""

    name: str
    atoms: tuple[Atom, ...]
    edges: tuple[Edge, ...]
    vgprs: Demand
    lds_bytes: Demand
    # Per slot that a pin can name, the MFMAs that everything in it follows and precedes; None is the body's edge.
    slot_bounds: dict[int, tuple[int | None, int | None]]
    pins: tuple[Pin, ...] = ()
    exclusions: tuple[Exclusion, ...] = ()
    lifetimes: tuple[Lifetime, ...] = ()
    # VGPRs that no lifetime covers: addresses, and accumulators beyond the AGPRs.
    fixed_vgprs: int = 0
    # By how much `vgprs` may overestimate. Only a demand beyond the machine's registers and this is impossible.
    vgpr_doubt: int = 0
    # The reads in flight on entry, in the prologue's order.
    entry_reads: tuple[int, ...] = ()
    # Whatever the order of the MFMAs, the first one needs a wait between the top of the body and itself.
    opens_with_wait: bool = False
    # What sets this Loop apart from the others that the same kernel allows.
    case: str = ""

    def on_unit(self, unit: Unit) -> list[int]:
        return [index for index, atom in enumerate(self.atoms) if atom.cost.unit is unit]

    def binds_on_entry(self, edge: Edge) -> bool:
        """Whether every legal schedule guards the edge in its target's own iteration, as the search always does."""
        return edge.on_entry and (edge.guard is Guard.WAIT_BARRIER or self.opens_with_wait)

    @cached_property
    def mfma_cycles(self) -> int:
        return sum(atom.cost.service for atom in self.atoms if atom.cost.unit is Unit.MFMA)

    @cached_property
    def graph(self) -> "nx.MultiDiGraph[str]":
        """The Loop as a networkx graph whose nodes are the atoms' names."""
        import networkx as nx

        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(name=self.name)
        for atom in self.atoms:
            graph.add_node(atom.name, kind=atom.kind, stream=atom.stream, **atom.cost._asdict())
        for edge in self.edges:
            source, target = self.atoms[edge.source].name, self.atoms[edge.target].name
            graph.add_edge(
                source, target, rule=edge.rule, guard=edge.guard, distance=edge.distance, required=edge.required
            )
        return graph

    @cached_property
    def topological_order(self) -> list[int]:
        """The atoms in an order that every edge within an iteration follows."""
        import networkx as nx

        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.add_nodes_from(range(len(self.atoms)))
        graph.add_edges_from((edge.source, edge.target) for edge in self.edges if edge.distance == 0)
        return list(nx.topological_sort(graph))
