"""A stand-in for TensileLite's Subtile scheduler: its types, its order of calls and its control flow.

The loop that it emits is empty, and a slot that is left to its interleaver is emitted backwards. The text that it
prints is that of synth's copy of the heuristic, which has tests of its own.
"""

import copy
from dataclasses import asdict, dataclass, field
from enum import IntEnum

from rocisa.code import Label, Module, TextBlock
from rocisa.instruction import Instruction
from Tensile.Components.Subtile.InstructionEmitter import InstructionEmitter

import synth

GRPlacementStrategy = IntEnum("GRPlacementStrategy", "SPREAD BUNCHED", start=0)


@dataclass
class ReadGranularity:
    mn: int
    k: int


@dataclass
class SchedulerConfig:
    numMFMATilesM: int
    numMFMATilesN: int
    numSubIterK: int
    lrA: ReadGranularity
    lrB: ReadGranularity
    grA: ReadGranularity
    grB: ReadGranularity
    lrSA: ReadGranularity = None
    lrSB: ReadGranularity = None
    grSA: ReadGranularity = None
    grSB: ReadGranularity = None
    partitionSizeM: object = 0
    partitionSizeN: object = 0
    pgr: int = 2
    grPlacement: GRPlacementStrategy = GRPlacementStrategy.SPREAD
    pgl: int = 0

    def __post_init__(self):
        self.hasScale = self.lrSA is not None
        self.numUnroll = dict.fromkeys("AB", self.grSA.k // self.numSubIterK if self.hasScale else 1)
        self.offsetPartition = int(self.pgr >= 2)


@dataclass
class MFMATileRange:
    subIterK_start: int
    subIterK_end: int
    tileId_start: int
    tileId_end: int


@dataclass
class MFMAPlacement:
    subIterK: int
    tileA: MFMATileRange
    tileB: MFMATileRange
    vgpr_tile_maps: dict = field(default_factory=dict)
    kind = "mfma"


@dataclass
class GRPlacement:
    tensor: str
    mtIteration: int
    tiles: MFMATileRange
    subIterK_slot: int
    partition: int = 0
    kind = "gr"


@dataclass
class LRPlacement(GRPlacement):
    vgpr_tile_map: list = field(default_factory=list)
    kind = "lr"


@dataclass
class SubIterKSlot:
    subIterK: int
    mfma: MFMAPlacement = None
    lrs: list = field(default_factory=list)


@dataclass
class WaitGRCounts:
    A: int = 0
    B: int = 0
    SA: int = 0
    SB: int = 0


@dataclass
class WaitGROp:
    wait_gr_counts: WaitGRCounts = None
    adjustVmcnt: bool = True
    kind = "wait_gr"


class WaitLROp:
    kind = "wait_lr"


class SyncOp:
    kind = "sync"


@dataclass
class LRIncOp:
    tensor: str = ""
    kind = "lr_inc"


@dataclass
class GRIncOp:
    tensor: str = ""
    kind = "gr_inc"


@dataclass
class SkipOp:
    compare: str = ""
    value: int = 0
    target: str = ""
    kind = "skip"


@dataclass
class InlineModuleOp:
    label: str
    kind = "inline"


@dataclass
class EmittedModule:
    moduleId: int = -1
    instructions: list = field(default_factory=list)
    before: int = None
    source: object = None

    @property
    def opType(self):
        return self.source.kind if self.source else ""


class LogicalScheduler:
    def __init__(self, config):
        self.config = config
        self._partitions = self._emitted = self._preloop_emitted = None

    def build(self, *, stop_after=None):
        self._partitions, self._emitted, self.tile_peaks, self.unroll_factor = [], [[[]]], {}, 1

    def build_preloop(self):
        self._preloop_emitted = [[[EmittedModule(0, source=self._make_initC_op())]]]

    def build_ngll(self):
        self._ngll_emitted = [[[]]]

    def build_nll(self):
        self._nll_emitted = [[[]]]

    def print_emit_dep_order(self):
        assert self._emitted is not None, "call build() first"
        derived = {"grPlacement": self.config.grPlacement.name, "offsetPartition": self.config.offsetPartition}
        return synth.baseline({"config": asdict(self.config) | derived}).text()

    def _make_initC_op(self):
        return InlineModuleOp("initC_overlap")

    def getNumVgpr(self, tileInfoA, tileInfoB, scaleTileInfoA=None, scaleTileInfoB=None):
        sizes = {"A": tileInfoA.mmaTileRegCount, "B": tileInfoB.mmaTileRegCount}
        return sum(tiles * sizes.get(tensor, 1) for tensor, tiles in self.tile_peaks.items())

    def populate_instructions(self, writer, kernel):
        if self._preloop_emitted is None:
            self.build()
        self.build_preloop()
        self.build_ngll()
        self.build_nll()
        emitter = InstructionEmitter(writer, self.config)
        emitter.populate(self._preloop_emitted, unroll_iter=0)
        self._copies = {"MAINLOOP": [], "NGLL": [], "NLL": []}
        for index in range(self.unroll_factor):
            for name, loop in zip(self._copies, (self._emitted, self._ngll_emitted, self._nll_emitted), strict=True):
                self._copies[name].append(copy.deepcopy(loop))
                emitter.populate(self._copies[name][-1], unroll_iter=index)

    def _emitLoop(self, writer, kernel, label, emitted_3d, schedule=True):
        code = Module()
        code.add(TextBlock(label))
        for modules in (modules for partition in emitted_3d for modules in partition):
            is_interleaved = schedule and any(module.opType == "mfma" for module in modules)
            for module in modules[::-1] if is_interleaved else modules:
                for instruction in module.instructions:
                    code.add(instruction)
        return code

    def emitMainAndExitLoops(self, writer, kernel, tensorParametersA=None, tensorParametersB=None):
        code, copies, pgr = Module(), self.unroll_factor, self.config.pgr

        def emit(name, index):
            code.add(self._emitLoop(writer, kernel, f"{name}_C{index}", self._copies[name][index % copies]))

        # With no whole iteration, only initC and what stands between it and the first wait_gr runs.
        (preloop,) = copy.deepcopy(self._preloop_emitted)[0]
        kinds = [module.opType for module in preloop]
        start = kinds.index("inline")
        stop = max(start + 1, kinds.index("wait_gr") if "wait_gr" in kinds else len(kinds))
        preloop.insert(stop, EmittedModule(-1, [Instruction("jump if at most", 0, "SkipToEnd")]))
        setup = Module()
        setup.add(Instruction(None, "the read addresses, which are set up while the first loads are in flight"))
        preloop.insert(stop, EmittedModule(-3, [setup]))
        preloop.insert(start, EmittedModule(-2, [Label("SkipPreloopGR")]))
        if pgr:
            code.add(Instruction("jump if at most", 0, "SkipPreloopGR"))
        code.add(self._emitLoop(writer, kernel, "PRELOOP", [[preloop]], schedule=False))

        code.add(Label("LoopBeginL"))
        for index in range(copies):
            emit("MAINLOOP", index)
            code.add(Instruction("count down"))
            code.add(Instruction("jump if at most", pgr, f"ExitC{index}"))
        code.add(Instruction("jump", "LoopBeginL"))
        for index in range(copies):
            code.add(Label(f"ExitC{index}"))
            if pgr == 2:
                if index == copies - 1:
                    code.add(Label("SkipToNGLL"))
                emit("NGLL", index + 1)
            if (index + pgr) % copies == 0:
                code.add(Label("SkipToNLL"))
            emit("NLL", index + pgr)
            code.add(Instruction("jump", "SkipToEnd"))
        code.add(Label("SkipToEnd"))
        return code
