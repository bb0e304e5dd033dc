"""A kernel of an assembly file, with its main loops."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import ClassVar

from synth.checker.profile import Measured, Profile, profile
from synth.errors import InputError, unknown_choice
from synth.families.assembly.flow import Flow, MatrixLoop
from synth.families.assembly.instructions import body_instructions
from synth.families.assembly.listing import Function, Listing
from synth.families.assembly.sharing import Sharing, sharing
from synth.families.assembly.statement import Statement
from synth.loop.instruction import MAX_INSTRUCTIONS, Instruction, Kind, Unit
from synth.loop.machine import Machine
from synth.loop.occupancy import Occupancy

# A function is one kernel for each of its loops, and they share what is derived from its flow.
_flow_of = lru_cache(maxsize=4)(Flow)


@dataclass(frozen=True, eq=False)
class AssemblyKernel:
    family: ClassVar[str] = "assembly"

    listing: Listing
    function: Function
    # The one loop that the user means, in place of the main ones.
    label: str | None = None
    # How many share a SIMD, if the user says so; or how they do, if a trace or another file of the kernel shows it.
    waves: int | Occupancy | None = None

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def arch(self) -> str:
        return self.listing.arch

    @property
    def statements(self) -> tuple[Statement, ...]:
        return self.function.statements

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.listing.assumptions

    @cached_property
    def flow(self) -> Flow:
        return _flow_of(self.function)

    @cached_property
    def loops(self) -> tuple[MatrixLoop, ...]:
        """The main loop's copies. A tail loop has at most half their MFMAs, or loads nothing."""
        if self.label is not None:
            at = self.function.labels.get(self.label)
            return tuple(loop for loop in self.flow.loops if at in loop.members or loop.label == self.label)
        ran = [loop for loop in self.flow.loops if not self.listing.measured or self.measured(loop)]
        loading = [loop for loop in ran if self._count(loop, Kind.GR)] or ran
        most = max((self._count(loop, Kind.MFMA) for loop in loading), default=0)
        return tuple(loop for loop in loading if 2 * self._count(loop, Kind.MFMA) > most)

    def body(self, loop: MatrixLoop, machine: Machine) -> list[Instruction]:
        return body_instructions(self.statements, loop.body, machine)

    def sharing(self, machine: Machine) -> Sharing:
        if isinstance(self.waves, Occupancy):
            return Sharing(
                self.waves, "as traced" if self.waves == self.listing.traced_waves else "as in the other file"
            )
        return sharing(self.flow, self.loops[0], machine, self.waves)

    def occupancy(self, machine: Machine) -> Occupancy:
        return self.sharing(machine).occupancy

    def profile(self, loop: MatrixLoop, machine: Machine) -> Profile:
        """With all the waves that share the SIMD."""
        return replace(
            profile(self.body(loop, machine), machine, self.occupancy(machine)), measured=self.measured(loop)
        )

    def measured(self, loop: MatrixLoop) -> Measured | None:
        """None unless a trace saw the loop run."""
        if not self.listing.measured:
            return None
        samples = {index: self.listing.measured[self.statements[index].place.line] for index in loop.members}
        iterations, total = samples[loop.body[0]].hits, sum(sample.cycles for sample in samples.values())
        if not (iterations and total):
            return None
        return Measured(total / iterations, tuple(samples[index].cycles / iterations for index in loop.body))

    def _count(self, loop: MatrixLoop, kind: Kind) -> int:
        return sum(self.statements[index].kind is kind for index in loop.body)


# Per block of an original: its new statements, each with its number there, which a new wait or nop lacks.
Blocks = Mapping[range, Sequence[tuple[int | None, Statement]]]


@dataclass(frozen=True)
class AssemblySchedule:
    """A kernel's text is its schedule. One that `solve` made is also judged against its original."""

    kernel: AssemblyKernel
    original: AssemblyKernel | None = None
    blocks: Blocks = field(default_factory=dict, compare=False)


def kernels_in(
    listing: Listing, name: str | None = None, label: str | None = None, waves: int | Occupancy | None = None
) -> Iterator[AssemblyKernel]:
    """Each kernel that has a loop of MFMAs. `name` is a kernel's name or a part of it, and `label` lies in a loop."""
    passed_over = []
    functions = _named(listing.functions, name)
    for function in functions:
        kernel = AssemblyKernel(listing, function, label, waves or listing.traced_waves)
        if kernel.loops:
            _require_usable(kernel)
            yield kernel
        else:
            passed_over.append(kernel)
    if len(passed_over) == len(functions):
        raise _no_loop(passed_over, label)


def _named(functions: Sequence[Function], name: str | None) -> Sequence[Function]:
    if name is None or not functions:
        return functions
    found = [one for one in functions if one.name == name] or [one for one in functions if name in one.name]
    if not found:
        names = ", ".join(one.name[:60] for one in functions[:5]) + ", ..." * (len(functions) > 5)
        raise InputError(f"no kernel's name holds {name[:60]!r}: there is {names}")
    return found


def _require_usable(kernel: AssemblyKernel) -> None:
    if kernel.function.is_whole and not any(one.opcode in ("s_endpgm", "s_setpc_b64") for one in kernel.statements):
        raise InputError(f"{kernel.name[:60]} has no s_endpgm: is the file cut short?")
    for loop in kernel.loops:
        if len(loop.members) > MAX_INSTRUCTIONS:
            raise InputError(f"the loop at {loop.label} has more than the limit of {MAX_INSTRUCTIONS:,} instructions")


def _no_loop(kernels: Sequence[AssemblyKernel], label: str | None) -> InputError:
    labels = [loop.label for kernel in kernels for loop in kernel.flow.loops]
    if label is not None and labels:
        return unknown_choice("label of a loop", label, list(dict.fromkeys(labels))[:20])
    statements = [statement for kernel in kernels for statement in kernel.statements]
    if foreign := next((one for one in statements if not one.known and "mfma" in one.opcode), None):
        return InputError(f"{foreign.place}: {foreign.opcode[:60]} is no instruction of {kernels[0].arch}: see --arch")
    if any(statement.unit is Unit.MFMA for statement in statements):
        if kernels[0].listing.measured:
            return InputError("no loop of MFMAs ran in it: is the trace cut short?")
        return InputError("it has MFMAs, but none in a loop, and synth works on main loops")
    return InputError("it has no MFMA, and synth works on loops of MFMAs")
