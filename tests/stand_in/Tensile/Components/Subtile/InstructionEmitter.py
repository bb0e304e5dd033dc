"""A stand-in for TensileLite's emitter: the instructions of each op."""

from rocisa import instruction as isa
from rocisa.code import TextBlock


class InstructionEmitter:
    def __init__(self, writer, config):
        self.config = config
        self.infos = {"A": writer.states.a.tileInfo, "B": writer.states.b.tileInfo}

    def populate(self, loop, unroll_iter):
        for module in (module for partition in loop for modules in partition for module in modules):
            module.instructions = list(getattr(self, module.opType)(module.source, unroll_iter))

    def _loads_per_atom(self, tensor):
        return max(1, int(1 / self.infos[tensor].loadRatioGR)) if tensor in self.infos else 1

    def mfma(self, op, copy):
        kind = isa.MXMFMAInstruction if self.config.hasScale else isa.MFMAInstruction
        for a in range(op.tileA.tileId_start, op.tileA.tileId_end):
            for b in range(op.tileB.tileId_start, op.tileB.tileId_end):
                operands = []
                for tensor, maps in op.vgpr_tile_maps.items():
                    atom, tile = getattr(self.config, f"lr{tensor}"), a if tensor.endswith("A") else b
                    first = tile - tile % atom.mn
                    operands.append((tensor, maps[copy][first], first, op.subIterK - op.subIterK % atom.k))
                yield kind("mfma", a, b, op.subIterK, operands)

    def lr(self, op, copy):
        atom, span = getattr(self.config, f"lr{op.tensor}"), op.tiles
        reads = self.infos[op.tensor].mmaTileRegCount // 4 if op.tensor in self.infos else 1
        for tile in range(span.tileId_start, span.tileId_end, atom.mn):
            for step in range(span.subIterK_start, span.subIterK_end, atom.k):
                for _ in range(reads):
                    yield isa.LocalReadInstruction("read", op.tensor, tile, step, op.vgpr_tile_map[copy][tile])

    def gr(self, op, copy):
        atom, span = getattr(self.config, f"gr{op.tensor}"), op.tiles
        for tile in range(span.tileId_start, span.tileId_end, atom.mn):
            for step in range(span.subIterK_start, span.subIterK_end, atom.k):
                for _ in range(self._loads_per_atom(op.tensor)):
                    yield isa.Instruction("m0", op.tensor)
                    yield isa.GlobalReadInstruction(
                        "load", op.tensor, range(tile, tile + atom.mn), range(step, step + atom.k)
                    )

    def wait_gr(self, op, copy):
        counts = vars(op.wait_gr_counts)
        yield isa.SWaitCnt(vlcnt=sum(count * self._loads_per_atom(tensor) for tensor, count in counts.items()))

    def wait_lr(self, op, copy):
        yield isa.SWaitCnt(dscnt=0)

    def sync(self, op, copy):
        yield isa.SBarrier()

    def lr_inc(self, op, copy):
        yield TextBlock("swap the read addresses")
        if op.tensor in self.infos:
            yield isa.Instruction("part of lr_inc", op.tensor)
        yield isa.Instruction("lr_inc", op.tensor)

    def gr_inc(self, op, copy):
        yield TextBlock("advance the pointer")
        yield isa.Instruction("part of gr_inc", op.tensor)
        yield isa.Instruction("part of gr_inc", op.tensor)
        yield isa.Instruction("gr_inc", op.tensor)

    def skip(self, op, copy):
        yield isa.Instruction("jump if at most", op.value, f"SkipTo{op.target}")

    def inline(self, op, copy):
        yield isa.Instruction("initC")
