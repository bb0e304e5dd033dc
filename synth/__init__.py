"""Main-loop schedules for GEMM kernels on AMD GPUs.

These names, those of `synth.layout` and `synth.triton`, and `synth.report.draw_graph` are the public API.
The rest may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from synth.api import baseline, check, graph, repair, search, solve, verify
    from synth.checker.verdict import Verdict, Violation
    from synth.errors import InputError
    from synth.result import Result

__all__ = [
    "InputError",
    "Result",
    "Verdict",
    "Violation",
    "baseline",
    "check",
    "graph",
    "repair",
    "search",
    "solve",
    "verify",
]

_HOMES = {"InputError": "errors", "Result": "result", "Verdict": "checker.verdict", "Violation": "checker.verdict"}


def __getattr__(name: str) -> Any:
    """Each name is loaded when it is first used, so that a command pays only for its own."""
    if name in ("layout", "report", "triton"):
        return import_module(f"synth.{name}")
    if name not in __all__:
        raise AttributeError(f"module 'synth' has no attribute {name!r}")
    return getattr(import_module(f"synth.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "layout", "report", "triton"]
