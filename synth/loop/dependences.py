"""The edges that follow from instructions' operands and effects on LDS. No family lists these by hand."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from synth.loop.graph import Edge, Exclusion, Guard, Rule
from synth.loop.instruction import M0, SCC, Fetch, Fill, Instruction, Kind, Value
from synth.loop.wait_states import InstructionSet

_RULE_OF_REGISTER = {SCC: Rule.SCC, M0: Rule.M0}
_RULE_OF_WRITER = {Kind.GR_INC: Rule.POINTER, Kind.SWAP: Rule.BUFFER_SWAP, Kind.PACK: Rule.PACK}


def numbered(body: Sequence[Instruction]) -> list[Instruction]:
    """For a body whose operands name registers alone: each use gets the value that it finds in this order."""
    latest = {value.register: index for index, instruction in enumerate(body) for value in instruction.writes}
    holds = {register: Value(register, index, -1) for register, index in latest.items()}
    named = []
    for index, instruction in enumerate(body):
        uses = tuple(holds.get(value.register, value) for value in instruction.uses)
        writes = tuple(Value(value.register, index) for value in instruction.writes)
        holds |= {value.register: value for value in writes}
        named.append(replace(instruction, uses=uses, writes=writes))
    return named


@dataclass
class _Life:
    """One value of one register: its writer, and its users by how many iterations later they run."""

    writer: int
    ahead: int
    users: dict[int, list[int]] = field(default_factory=lambda: defaultdict(list))


class RegisterDependences:
    """The `edges` and `exclusions` that keep each value in its register from its write to its last use.

    The instructions of a stream in `in_order` keep their order anyway, which spares most edges. Two values of one
    register may change places, unless `keeps_order` says otherwise of it.
    """

    def __init__(
        self,
        body: Sequence[Instruction],
        instruction_set: InstructionSet,
        in_order: Collection[str] = (),
        keeps_order: Callable[[str], bool] = lambda register: False,
    ) -> None:
        self._body, self._instruction_set, self._in_order = body, instruction_set, in_order
        self._edges: dict[tuple[int, int, int, Rule, Guard], Edge] = {}
        self.exclusions: list[Exclusion] = []
        for register, lives in self._lives().items():
            for life in lives:
                self._written_before_use(register, life)
            if keeps_order(register):
                for earlier, later in pairwise(lives):
                    self._followed_by(register, earlier, later.writer)
            for life in lives:
                self._kept_until_used(register, life, lives, keeps_order(register))

    @property
    def edges(self) -> list[Edge]:
        return list(self._edges.values())

    def _lives(self) -> dict[str, list[_Life]]:
        lives: dict[str, dict[Hashable, _Life]] = defaultdict(dict)
        for index, instruction in enumerate(self._body):
            for register, name, ahead in instruction.writes:
                lives[register][name] = _Life(index, ahead)
        for index, instruction in enumerate(self._body):
            for register, name, ahead in instruction.uses:
                if register in lives and (life := lives[register].get(name)):
                    life.users[life.ahead - ahead].append(index)
        return {register: list(named.values()) for register, named in lives.items()}

    def _written_before_use(self, register: str, life: _Life) -> None:
        writer = self._body[life.writer]
        rule = _RULE_OF_REGISTER.get(register) or _RULE_OF_WRITER.get(writer.kind, Rule.RESULT)
        for distance, users in life.users.items():
            for user in self._one_per_stream(users):
                if writer.counter:
                    self._link(life.writer, user, Rule.OPERAND, distance, Guard.WAIT)
                else:
                    self._link(life.writer, user, rule, distance)

    def _kept_until_used(self, register: str, life: _Life, lives: Sequence[_Life], keeps_order: bool) -> None:
        others = [other.writer for other in lives if other is not life]
        if carried := life.users.get(1):
            # It is live across the branch, so the register's other values lie between its last use and its write.
            for writer in (*others[: 1 if keeps_order else None], life.writer):
                for user in self._one_per_stream(reversed(carried)):
                    self._overwrites(register, user, writer)
            for other in () if keeps_order else lives:
                if other is not life:
                    self._followed_by(register, other, life.writer)
        if keeps_order:
            return
        users, rule = life.users.get(0, []), _RULE_OF_REGISTER.get(register, Rule.REGISTER_REUSE)
        for writer in others:
            if writer in users:
                self._followed_by(register, life, writer)
                continue
            for user in self._one_per_stream(reversed(users)):
                if user == len(self._body) - 1:
                    self._overwrites(register, writer, life.writer)
                else:
                    self.exclusions.append(Exclusion(life.writer, user, writer, rule))

    def _followed_by(self, register: str, life: _Life, writer: int) -> None:
        users = life.users.get(0)
        for user in self._one_per_stream(reversed(users or ())):
            self._overwrites(register, user, writer)
        if not users:
            # An access that nothing uses still lands, and must not do so on top of a later value.
            counter = self._body[life.writer].counter
            overtakes = counter is not None and self._body[writer].counter is not counter
            self._overwrites(register, life.writer, writer, Guard.WAIT if overtakes else Guard.ORDER)

    def _overwrites(self, register: str, earlier: int, writer: int, guard: Guard = Guard.ORDER) -> None:
        reuse = Rule.BUFFER_SWAP if self._body[writer].kind is Kind.SWAP else Rule.REGISTER_REUSE
        self._link(earlier, writer, _RULE_OF_REGISTER.get(register, reuse), 0, guard)

    def _link(self, source: int, target: int, rule: Rule, distance: int, guard: Guard = Guard.ORDER) -> None:
        earlier, later = self._body[source], self._body[target]
        if source == target or (key := (source, target, distance, rule, guard)) in self._edges:
            return
        states = self._instruction_set.states_between(earlier, later)
        is_implied = earlier.stream == later.stream and earlier.stream in self._in_order and guard is Guard.ORDER
        if states or not is_implied:
            self._edges[key] = Edge(source, target, rule, guard, distance, states=states)

    def _one_per_stream(self, users: Iterable[int]) -> list[int]:
        """Of the users in a stream that keeps its order, the first one given stands for the rest."""
        found: dict[Hashable, int] = {}
        for user in users:
            stream = self._body[user].stream
            found.setdefault(stream if stream in self._in_order else user, user)
        return list(found.values())


def lds_edges(body: Sequence[Instruction], buffers: int, versions: Mapping[str, int]) -> Iterator[Edge]:
    """Each read follows the load of its data, and precedes the load that takes its buffer over.

    `versions` says how many versions of each tensor an iteration consumes.
    """
    delivered: dict[tuple[str, Hashable], list[tuple[int, int]]] = defaultdict(list)
    overwritten: dict[tuple[str, Hashable], list[tuple[int, int]]] = defaultdict(list)
    for index, instruction in enumerate(body):
        if isinstance(fill := instruction.effect, Fill):
            for cells, loads in ((fill.delivers, delivered), (fill.overwrites, overwritten)):
                for cell in cells:
                    loads[fill.tensor, cell].append((index, fill.version))
    reuse = Rule.THIRD_BUFFER if buffers > 2 else Rule.LOAD_AFTER_READ
    for read, instruction in enumerate(body):
        if not isinstance(fetch := instruction.effect, Fetch):
            continue
        for cell in fetch.cells:
            for load, version in delivered[fetch.tensor, cell]:
                distance, other_slice = divmod(version - fetch.version, versions[fetch.tensor])
                if not other_slice:
                    yield Edge(load, read, Rule.READ_AFTER_LOAD, Guard.WAIT_BARRIER, distance)
            for load, version in overwritten[fetch.tensor, cell]:
                distance, other_slice = divmod(fetch.version + buffers - version, versions[fetch.tensor])
                if not other_slice:
                    yield Edge(read, load, reuse, Guard.WAIT_BARRIER, distance)
