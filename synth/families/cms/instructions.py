"""Every instruction of a CMS kernel, with the operands of TensileLite's real one under symbolic names.

Every value has a name, so each use means one write: that of its register and name, for its iteration.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise

from synth.families.cms import streams
from synth.families.cms.dataflow import Result, dataflow, register
from synth.families.cms.kernel import CmsKernel
from synth.families.cms.mfma_order import Mfma
from synth.families.cms.streams import KEYS, SIDES, StreamKind
from synth.loop.instruction import M0, MATRIX_UNITS, SCC, Cost, Fetch, Fill, Instruction, Kind, Unit, Value
from synth.loop.machine import Machine, Ways
from synth.loop.wait_states import InstructionSet, instruction_set

MFMA = "MFMA"
LOADS_AHEAD = 2
# Any read may touch what any load of its side wrote, so a buffer is a single cell.
BUFFER = (0,)

# What the names of registers open with, by their purpose.
ACCUMULATOR, COUNTER, STEP = "aC", "sLoopCounter", "sStep"
READ_ADDRESS, WRITE_ADDRESS, SOURCE = ("sRead", "vRead"), "sWrite", ("sDescriptor", "sLimit")

_Operands = tuple[Sequence[Value], Sequence[Value]]


def stream_instructions(kernel: CmsKernel, machine: Machine, ways: Ways | None = None) -> dict[str, list[Instruction]]:
    """The entries of every stream but SYNC and SNOP."""
    makers = {
        StreamKind.READ: _reads,
        StreamKind.PACK: _packs,
        StreamKind.LOAD: _loads,
        StreamKind.INCREMENT: _increments,
        StreamKind.READ_SWAP: _read_swaps,
        StreamKind.WRITE_SWAP: _write_swaps,
        StreamKind.COUNTER: _counter,
    }
    found = {}
    for key, costs in streams.stream_costs(kernel, machine, ways).items():
        blanks = [
            Instruction(cost, "", f"{key}[{index}]", stream=key, states=_states(kernel, cost))
            for index, cost in enumerate(costs)
        ]
        found[key] = list(makers[KEYS[key].kind](kernel, key, blanks))
    return found


def mfma_instructions(kernel: CmsKernel, machine: Machine, executed: Sequence[Mfma]) -> list[Instruction]:
    """The MFMA that opens each slot. Each adds to the sum that the one before it in the natural order left."""
    cost, operands = streams.mfma_cost(kernel, machine), dataflow(kernel).operands
    value = cache(partial(_vector, kernel))
    additions = kernel.k_steps * kernel.mfma_terms
    made = []
    for slot, mfma in enumerate(executed):
        accumulator, turn = f"{ACCUMULATOR}{mfma.tile_a}.{mfma.tile_b}", mfma.k_step * kernel.mfma_terms + mfma.term
        before = Value(accumulator, turn - 1) if turn else Value(accumulator, additions - 1, -1)
        uses = (*map(value, operands(mfma)), before)
        text = f"mfma A{mfma.tile_a} B{mfma.tile_b} k{mfma.k_step}" + (f" term {mfma.term}" if kernel.is_tf32 else "")
        writes = (Value(accumulator, turn),)
        blank = Instruction(cost, text, f"{MFMA}[{slot}]", stream=MFMA, states=_states(kernel, cost))
        made.append(_filled(blank, Kind.MFMA, text, (uses, writes)))
    return made


def branch(machine: Machine) -> Instruction:
    condition = (Value(SCC, "LCC[1]"),)
    return Instruction(
        machine.plain(Unit.BRANCH), "branch", "branch", kind=Kind.BRANCH, stream="branch", uses=condition
    )


@cache
def wait_states(arch: str) -> InstructionSet:
    """The table without its rows on m0: TensileLite itself puts a load directly behind its m0 write."""
    rows = tuple(row for row in instruction_set(arch).wait_states if row.files != {M0})
    return InstructionSet.model_construct(format_version=1, wait_states=rows)


def _states(kernel: CmsKernel, cost: Cost) -> int:
    """TensileLite times TF32 by the cycles that pass, and a matrix instruction holds the next up for at least two."""
    return 2 if kernel.is_tf32 and cost.unit in MATRIX_UNITS else 1


def _filled(blank: Instruction, kind: Kind, text: str, operands: _Operands) -> Instruction:
    return replace(blank, kind=kind, text=text, uses=tuple(operands[0]), writes=tuple(operands[1]))


def _vector(kernel: CmsKernel, result: Result, ahead: int = 0) -> Value:
    return Value(register(kernel, result), "{}[{}]".format(*result), ahead)


def _stepped(name: str, ahead: int = 0) -> Value:
    """A register that moves on once in each iteration."""
    return Value(name, "stepped", ahead)


def _read_addresses(kernel: CmsKernel, side: str, ahead: int) -> list[Value]:
    """With a third buffer, one rotation serves both sides, and every read is taken to depend on all of it."""
    names = ("sReadBuffer", "vReadAddress") if kernel.dtl_plus_lds_buf else (f"vReadAddress{side}",)
    return [_stepped(name, ahead) for name in names]


def _reads(kernel: CmsKernel, key: str, blanks: list[Instruction]) -> Iterator[Instruction]:
    _, side, suffix = KEYS[key]
    ahead = int(suffix != 0)
    for index, blank in enumerate(blanks):
        operands = _read_addresses(kernel, side, ahead), [_vector(kernel, (key, index), ahead)]
        yield replace(_filled(blank, Kind.LR, f"read {side} from LDS", operands), effect=Fetch(side, ahead, BUFFER))


def _packs(kernel: CmsKernel, key: str, blanks: list[Instruction]) -> Iterator[Instruction]:
    _, side, suffix = KEYS[key]
    ahead = int(suffix != 0 and kernel.use_plr_pack)
    for index, (blank, inputs) in enumerate(zip(blanks, dataflow(kernel).pack_inputs[key], strict=True)):
        operands = [_vector(kernel, result, ahead) for result in inputs], [_vector(kernel, (key, index), ahead)]
        yield _filled(blank, Kind.PACK, f"pack {side}", operands)


def _loads(kernel: CmsKernel, key: str, blanks: list[Instruction]) -> Iterator[Instruction]:
    """The first m0 write copies the write address, and each later one adds to m0."""
    side = streams.loaded_side(kernel, key)
    address = _stepped("sWriteBuffer" if kernel.dtl_plus_lds_buf else f"sWriteAddress{side}")
    descriptor = [_stepped(f"sDescriptor{side}{word}", LOADS_AHEAD) for word in range(3)]
    if kernel.dtl_plus_lds_buf:
        descriptor.append(address)
    for index in range(0, len(blanks), 2):
        setter, load = blanks[index : index + 2]
        m0 = Value(M0, setter.place)
        operands: _Operands = [address], [m0]
        if index:
            operands = [Value(M0, blanks[index - 2].place)], [m0, Value(SCC, setter.place)]
        yield _filled(setter, Kind.M0, f"set m0 for {side}", operands)
        fill = Fill(side, LOADS_AHEAD, () if index else BUFFER, BUFFER if load is blanks[-1] else ())
        yield replace(_filled(load, Kind.GR, f"load {side} into LDS", ([m0, *descriptor], [])), effect=fill)


def _increments(kernel: CmsKernel, key: str, blanks: list[Instruction]) -> Iterator[Instruction]:
    """Selects this iteration's step into two temporaries, adds it to the address and takes it off the limit."""
    side = KEYS[key].side
    low, high = Value(f"{STEP}Low", key), Value(f"{STEP}High", key)

    def scc(entry: int) -> Value:
        return Value(SCC, f"{key}[{entry}]")

    def old(name: str) -> Value:
        return _stepped(f"s{name}", LOADS_AHEAD - 1)

    def new(name: str) -> Value:
        return _stepped(f"s{name}", LOADS_AHEAD)

    address_low, address_high, size = (f"Descriptor{side}{word}" for word in range(3))
    limit_low, limit_high = f"Limit{side}0", f"Limit{side}1"
    rows: list[_Operands] = [
        ([_stepped(COUNTER)], [scc(0)]),
        ([scc(0)], [low]),
        ([scc(0)], [high]),
        ([old(address_low), low], [new(address_low), scc(3)]),
        ([old(address_high), high, scc(3)], [new(address_high), scc(4)]),
    ]
    if kernel.use_64b_shadow_limit:
        rows += [
            ([old(limit_low), low], [new(limit_low), scc(5)]),
            ([old(limit_high), high, scc(5)], [new(limit_high), scc(6)]),
            ([new(limit_high)], [scc(7)]),
            ([new(limit_low), scc(7)], [new(size)]),
        ]
    else:
        rows.append(([old(size), low], [new(size), scc(5)]))
    for blank, operands in zip(blanks, rows, strict=True):
        yield _filled(blank, Kind.GR_INC, f"advance the pointer to {side}", operands)


def _rotation(name: str, blanks: list[Instruction]) -> list[_Operands]:
    """Turns to the next of three buffers. Its entries are taken for one group that passes values through SCC."""
    carries = [Value(SCC, blank.place) for blank in blanks]
    rows: list[_Operands] = [([_stepped(name)], [_stepped(name, 1), carries[0]])]
    return rows + [([earlier], [later]) for earlier, later in pairwise(carries)]


def _read_swaps(kernel: CmsKernel, key: str, blanks: list[Instruction]) -> Iterator[Instruction]:
    side = KEYS[key].side
    before, after = (_read_addresses(kernel, side, ahead)[-1] for ahead in (0, 1))
    rows: list[_Operands] = [([before], [after])]
    if kernel.dtl_plus_lds_buf:
        offset = _stepped("vReadOffset", 1)
        rows = [([before, offset], [after])]
        if side == SIDES[0]:
            *rows, (uses, writes) = _rotation("sReadBuffer", blanks)
            rows.append((uses, [*writes, offset]))
    for blank, operands in zip(blanks, rows, strict=True):
        yield _filled(blank, Kind.SWAP, f"swap the read buffer of {side}", operands)


def _write_swaps(kernel: CmsKernel, key: str, blanks: list[Instruction]) -> Iterator[Instruction]:
    side = KEYS[key].side
    if blanks:
        rows = _rotation("sWriteBuffer" if kernel.dtl_plus_lds_buf else f"sWriteAddress{side}", blanks)
        for blank, operands in zip(blanks, rows, strict=True):
            yield _filled(blank, Kind.SWAP, f"swap the write buffer of {side}", operands)


def _counter(kernel: CmsKernel, key: str, blanks: list[Instruction]) -> Iterator[Instruction]:
    counted = _stepped(COUNTER, 1)
    rows = [([_stepped(COUNTER)], [counted, Value(SCC, "LCC[0]")]), ([counted], [Value(SCC, "LCC[1]")])]
    for blank, operands in zip(blanks, rows, strict=True):
        yield _filled(blank, Kind.COUNTER, "count the iteration", operands)
