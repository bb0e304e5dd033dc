"""One iteration of a main loop: its atoms, the rules between them, and what it needs of the machine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from synth.loop.instruction import Cost, Instruction, Kind, Unit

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
    RESULT = "a register is written before it is read"
    MFMA_ORDER = "the MFMAs keep the original's order"
    BARRIER = "an access stays between its barriers, and what the original has awaited by a barrier still is"
    MEMORY_ORDER = "accesses that may touch the same memory keep their order, and the waits between them"
    WALL = "nothing crosses a branch, or an instruction with effects outside the registers"
    IN_FLIGHT = "what the original has awaited by an exit still is"
    WAIT_STATES = "the wait states of the instruction set hold"
    START_UP = "the first MFMAs wait until their operands are made"


class Atom(NamedTuple):
    """An instruction of the iteration, and the freedom that a schedule has with it."""

    instruction: Instruction
    # How many iterations ahead of its own it may be issued: the `mt` of the paths form.
    max_lead: int = 0
    # False for one that some legal schedule does without, such as a second read of a tile. Proofs ignore it.
    required: bool = True

    @property
    def name(self) -> str:
        return self.instruction.place

    @property
    def kind(self) -> Kind:
        return self.instruction.kind

    @property
    def stream(self) -> str:
        return self.instruction.stream

    @property
    def cost(self) -> Cost:
        return self.instruction.cost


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
    # Wait states: how many instructions must lie between the two.
    states: int = 0
    # For the search only: the target lies at least `separation` stations later or, if `together`, in the same one.
    separation: int = 0
    together: bool = False
    # For the search only: nothing lies between the two, unless it is the MFMA that closes the source's station.
    adjacent: bool = False
    # Not `required`, but kept by every schedule that follows the Loop's convention.
    conventional: bool = False


class Exclusion(NamedTuple):
    """`intruder` comes before `first` or after `last`, since it writes a register that carries a value between them."""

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


@dataclass(frozen=True, eq=False)
class Loop:
    """The steady state of a main loop. The last atom is the branch."""

    name: str
    atoms: tuple[Atom, ...]
    # A node per atom, by its index. Each edge holds its Edge under the key "edge".
    graph: "nx.MultiDiGraph[int]"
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
    # What the `conventional` edges assume, as a clause that can follow "if".
    convention: str = ""
    # What its bounds and proofs speak of, where that is less than the kernel: a phrase that can follow "for".
    scope: str = ""
    # How many waves run it on one SIMD. The search times one of them alone.
    waves: int = 1
    # Cycles from the top of the body to an atom that every schedule takes, for a reason that no single edge can state.
    head_starts: Mapping[int, Demand] = field(default_factory=dict)

    def on_unit(self, unit: Unit) -> list[int]:
        return [index for index, atom in enumerate(self.atoms) if atom.cost.unit is unit]

    def binds_on_entry(self, edge: Edge) -> bool:
        """Whether every legal schedule guards the edge in its target's own iteration, as the search always does."""
        return edge.on_entry and (edge.guard is Guard.WAIT_BARRIER or self.opens_with_wait)

    @cached_property
    def mfma_cycles(self) -> int:
        return sum(atom.cost.service for atom in self.atoms if atom.cost.unit is Unit.MFMA)

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(data["edge"] for _, _, data in self.graph.edges(data=True))

    def edges_from(self, atom: int) -> list[Edge]:
        return [data["edge"] for _, _, data in self.graph.out_edges(atom, data=True)]

    def edges_to(self, atom: int) -> list[Edge]:
        return [data["edge"] for _, _, data in self.graph.in_edges(atom, data=True)]

    @cached_property
    def precedence(self) -> "nx.DiGraph[int]":
        """The edges within an iteration."""
        return precedence_of(self.graph)

    @cached_property
    def topological_order(self) -> list[int]:
        import networkx as nx

        return list(nx.lexicographical_topological_sort(self.precedence))

    @cached_property
    def descendants(self) -> list[int]:
        return descendants_in(self.precedence)

    def named_graph(self) -> "nx.MultiDiGraph[str]":
        """The graph for users, with names for nodes and plain attributes."""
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


def precedence_of(graph: "nx.MultiDiGraph[int]") -> "nx.DiGraph[int]":
    import networkx as nx

    within: nx.DiGraph[int] = nx.DiGraph()
    within.add_nodes_from(graph)
    within.add_edges_from((one, other) for one, other, data in graph.edges(data=True) if not data["edge"].distance)
    return within


def descendants_in(precedence: "nx.DiGraph[int]") -> list[int]:
    """Per atom, a set of bits: the atoms that must follow it."""
    import networkx as nx

    later = [0] * len(precedence)
    for atom in reversed(list(nx.topological_sort(precedence))):
        for successor in precedence.successors(atom):
            later[atom] |= later[successor] | 1 << successor
    return later
