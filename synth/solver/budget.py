"""A time limit turned into deterministic work, so that equal input gives equal output on any machine."""

import time

from ortools.sat.python import cp_model

# Seconds that each kind of work takes on a slow core. The machine of docs/performance.md needs about two thirds.
_PER_DETERMINISTIC_SECOND = 5.0
_PER_CONSTRAINT_BUILT = 30e-6
_PER_CONSTRAINT_LOADED = 10e-6
_PER_STEP = 200e-6
_PER_INSTRUCTION_TIMED = 13e-6

# The wall clock ends a run only if the machine is far slower than that.
_BACKSTOP_FACTOR = 2
_BACKSTOP_GRACE = 10


class Budget:
    def __init__(self, seconds: float) -> None:
        self.total = self.left = seconds
        self.reproducible = True
        self._last_model: cp_model.CpModel | None = None
        self._deadline = time.monotonic() + _BACKSTOP_FACTOR * seconds + _BACKSTOP_GRACE

    @property
    def exhausted(self) -> bool:
        if self.left > 0 and time.monotonic() > self._deadline:
            self.abandon()
        return self.left <= 0

    def abandon(self) -> None:
        """Ends the run for a reason that another run might not meet."""
        self.left, self.reproducible = 0, False

    def absorb(self, allowance: "Budget") -> None:
        """Pays for work that was done on a budget of its own."""
        self.left -= allowance.total - allowance.left
        if not allowance.reproducible:
            self.abandon()

    def charge_timing(self, instructions: int) -> None:
        self.left -= _PER_STEP + instructions * _PER_INSTRUCTION_TIMED

    def run(
        self,
        model: cp_model.CpModel,
        solver: cp_model.CpSolver,
        seconds: float,
        callback: cp_model.CpSolverSolutionCallback | None = None,
    ) -> cp_model.CpSolverStatus:
        """Solves for about `seconds` at the most, and charges for building and solving."""
        constraints = len(model.proto.constraints)
        self.left -= constraints * (_PER_CONSTRAINT_LOADED + _PER_CONSTRAINT_BUILT * (model is not self._last_model))
        self._last_model = model
        parameters = solver.parameters
        # Several workers are not reproducible; sweeps use the other cores for other kernels.
        parameters.num_workers = 1
        parameters.max_deterministic_time = max(0, min(seconds, self.left)) / _PER_DETERMINISTIC_SECOND
        parameters.max_time_in_seconds = max(0, self._deadline - time.monotonic())
        # Python raises KeyboardInterrupt when this call returns, and the search keeps its best schedule.
        parameters.catch_sigint_signal = False
        status = solver.solve(model, callback)
        if status == cp_model.MODEL_INVALID:
            raise RuntimeError(f"CP-SAT refused the model: {model.validate()}")
        self.left -= solver.deterministic_time * _PER_DETERMINISTIC_SECOND
        if time.monotonic() > self._deadline:
            self.abandon()
        return status
