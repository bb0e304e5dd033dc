"""Main-loop schedules for GEMM kernels on AMD GPUs.

These names, those of `synth.layout` and `synth.report.draw_graph` are the public API. The rest may change.
"""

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
