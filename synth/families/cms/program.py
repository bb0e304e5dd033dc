"""A CMS schedule as a program for the abstract machine: prologue, main loop, NGL and NLL."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from synth.checker.program import MAIN, Block, CodePath, Program, Skip
from synth.families.cms import streams
from synth.families.cms.instructions import wait_states
from synth.families.cms.schedule import Barrier, CmsSchedule, Wait
from synth.families.cms.streams import SIDES
from synth.families.cms.timeline import Emitter
from synth.loop.instruction import Fetch, Fill, Instruction, Kind, Unit, Value

PROLOGUE, NGL, NLL = "prologue", "NGL", "NLL"

_NOT_IN_NGL = ("GRA", "GRB", "LWSA", "LWSB", "LCC")
_NOT_IN_NLL = (*_NOT_IN_NGL, "GRIncA", "GRIncB", "LRSA", "LRSB", "branch")
# A comparison and a branch lie between the prologue and any loop.
_ENTRY_STATES = 2


class CmsPrograms:
    """The two programs of a schedule whose streams are all complete."""

    def __init__(self, schedule: CmsSchedule, emitter: Emitter) -> None:
        self._schedule, self._emitter, self._kernel = schedule, emitter, schedule.kernel
        self._suffix = streams.next_suffix(self._kernel)
        self._drained = [emitter.sync(Wait(dscnt=0, vlcnt=0), PROLOGUE), emitter.sync(Barrier(), PROLOGUE)]
        self._bodies = [emitter.body(schedule, path) for path in range(schedule.num_code_paths)]
        self._prologue = self._prologue_of(self._bodies[0])

    def settled(self) -> Program:
        """Nothing is in flight on entry, and each code path drains by itself. These races are the loop's own."""
        prologue = [*self._prologue, _block(PROLOGUE, self._drained)]
        return self._program([CodePath(prologue, _block(MAIN, body), self._drains(body)) for body in self._bodies])

    def as_generated(self) -> Program:
        """The prologue leaves loads and reads in flight, and every wave drains on code path 0."""
        drains = self._drains(self._bodies[0])
        return self._program([CodePath(self._prologue, _block(MAIN, body), drains) for body in self._bodies])

    def _program(self, code_paths: Sequence[CodePath]) -> Program:
        table = wait_states(self._kernel.arch)
        return Program(code_paths, self._kernel.lds_buffers, dict.fromkeys(SIDES, 1), wait_states=table)

    def _prologue_of(self, body: Sequence[Instruction]) -> list[Block | Skip]:
        """Its loads and reads are the loop's own, for the iterations that the loop does not serve."""
        reads, packs = (list(self._early(f"{name}{side}{self._suffix}" for side in SIDES)) for name in ("LR", "Pack"))
        made = {value for each in (*body, *reads, *packs) for value in each.writes}
        # What no iteration makes for itself: addresses, the loop counter and the zeroed accumulators.
        initial = dict.fromkeys(value for each in body for value in each.uses if value not in made)
        scalar = self._emitter.machine.plain(Unit.SCALAR)
        set_up = Instruction(scalar, "set up", PROLOGUE, writes=tuple(initial), states=_ENTRY_STATES)
        first = [*self._loads(0), *self._drained, *reads]
        if packs and self._kernel.use_plr_pack:
            first += [self._drained[0], *packs]
        return [_block(PROLOGUE, [*first, set_up]), Skip(1, NLL), _block(PROLOGUE, self._loads(1)), Skip(2, NGL)]

    def _early(self, keys: Iterable[str]) -> Iterator[Instruction]:
        """The instructions that serve the next iteration, made to serve the first."""
        for each in (each for key in keys for each in self._emitter.streams.get(key, ())):
            if _serves_next(each):
                writes = tuple(Value(register, name, 0) for register, name, _ in each.writes)
                effect = each.effect._replace(version=0) if isinstance(each.effect, Fetch) else None
                yield replace(each, uses=(), writes=writes, effect=effect)

    def _loads(self, version: int) -> list[Instruction]:
        return [
            replace(each, uses=(), effect=each.effect._replace(version=version))
            for key in ("GRA", "GRB")
            for each in self._emitter.streams[key]
            if isinstance(each.effect, Fill)
        ]

    def _drains(self, body: Sequence[Instruction]) -> list[Block]:
        schedule = self._schedule
        ngl = (_shifted(each, schedule.nglshift) for each in body if each.stream not in _NOT_IN_NGL)
        nll = (
            _shifted(each, schedule.nllshift, zero_reads=schedule.nll_zero_dscnt)
            for each in body
            if each.stream not in _NOT_IN_NLL and not _serves_next(each)
        )
        return [_block(NGL, ngl), _block(NLL, nll)]


def _block(name: str, instructions: Iterable[Instruction]) -> Block:
    return Block(name, [[list(instructions)]])


def _serves_next(instruction: Instruction) -> bool:
    return instruction.kind in (Kind.LR, Kind.PACK) and instruction.writes[0].ahead > 0


def _shifted(instruction: Instruction, shift: int | None, *, zero_reads: bool = False) -> Instruction:
    """As a drain loop has it. The branch that follows the NGL has a condition of its own."""
    if instruction.kind is Kind.BRANCH:
        return replace(instruction, uses=())
    if instruction.loads_left is not None:
        instruction = replace(instruction, loads_left=max(0, instruction.loads_left - (shift or 0)))
    return replace(instruction, reads_left=0) if zero_reads and instruction.reads_left else instruction
