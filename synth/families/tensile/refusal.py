"""The refusal of a kernel that exists, but whose loop no family models."""

from synth.errors import InputError


class UnmodelledError(InputError):
    """`cause` is the parameter or the feature at fault, without its value, so that a sweep can count by it."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause
