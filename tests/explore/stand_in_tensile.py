"""The parts of TensileLite that generated tests import, as modules that can be put into sys.modules."""

from collections import namedtuple
from enum import Enum
from types import SimpleNamespace

import synth
from tests.families.cms.stand_in_registry import Registry

ReadGranularity = namedtuple("ReadGranularity", "mn k")
GRPlacementStrategy = Enum("GRPlacementStrategy", "SPREAD BUNCHED")


def modules(functions=(), live_text=None):
    """`functions` is the source in CustomSchedule.py, and `live_text` maps a config to the scheduler's text."""
    registry = Registry(*functions)

    def with_letter(kernel):
        problem = kernel["ProblemType"]
        assert problem["DataType"].isBFloat16()
        assert problem["DataType"].numBytes() == 2
        return kernel | {"ProblemType": problem | {"DataType": "B"}}

    def is_valid(info, context):
        verdict = synth.check(info, with_letter(context["kernel"]), rules="tensile")
        return verdict.valid, "".join(violation.message for violation in verdict.violations)

    def has_custom_schedule(kernel):
        assert kernel["UseCustomMainLoopSchedule"]
        found, info = registry.lookup(with_letter(kernel))
        return found, found and SimpleNamespace(**{"mfmaReorder": []} | vars(info))

    class LogicalScheduler:
        def __init__(self, config):
            self.config = config

        def build(self):
            self.text = live_text(self.config)

        def print_emit_dep_order(self):
            return self.text

    subtile = SimpleNamespace(
        LogicalScheduler=LogicalScheduler,
        SchedulerConfig=SimpleNamespace,
        ReadGranularity=ReadGranularity,
        GRPlacementStrategy=GRPlacementStrategy,
    )
    return {
        "Tensile.Common": SimpleNamespace(IsaVersion=namedtuple("IsaVersion", "major minor patch")),
        "Tensile.Components.CMSValidator": SimpleNamespace(isValid=is_valid),
        "Tensile.Components.CustomSchedule": SimpleNamespace(hasCustomSchedule=has_custom_schedule),
        "Tensile.Components.Subtile": SimpleNamespace(LogicalScheduler=subtile),
    }


def baseline_text(config):
    """What TensileLite's heuristic prints for a SchedulerConfig."""
    fields = {
        key: value._asdict() if isinstance(value, ReadGranularity) else value for key, value in vars(config).items()
    }
    if "grPlacement" in fields:
        fields["grPlacement"] = config.grPlacement.name
    return synth.baseline({"config": fields}).text()
