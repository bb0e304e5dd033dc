"""The part of TensileLite's Subtile scheduler that generated tests import, as a module for sys.modules."""

from dataclasses import asdict, dataclass
from enum import IntEnum
from types import SimpleNamespace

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
    lrSA: ReadGranularity | None = None
    lrSB: ReadGranularity | None = None
    grSA: ReadGranularity | None = None
    grSB: ReadGranularity | None = None
    partitionSizeM: int | list = 0
    partitionSizeN: int | list = 0
    pgr: int = 2
    grPlacement: GRPlacementStrategy = GRPlacementStrategy.SPREAD
    pgl: int = 0

    def __post_init__(self):
        # It is no argument.
        self.offsetPartition = int(self.pgr >= 2)


def subtile_package(live_text):
    """`live_text` maps a config to the scheduler's text."""

    class LogicalScheduler:
        def __init__(self, config):
            self.config = config

        def build(self):
            self.text = live_text(self.config)

        def print_emit_dep_order(self):
            return self.text

    module = SimpleNamespace(
        LogicalScheduler=LogicalScheduler,
        SchedulerConfig=SchedulerConfig,
        ReadGranularity=ReadGranularity,
        GRPlacementStrategy=GRPlacementStrategy,
    )
    return SimpleNamespace(LogicalScheduler=module)


def baseline_text(config):
    """What TensileLite's heuristic prints for a SchedulerConfig."""
    fields = asdict(config) | {"grPlacement": config.grPlacement.name, "offsetPartition": config.offsetPartition}
    return synth.baseline({"config": fields}).text()
