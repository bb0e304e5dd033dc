"""Extents and strides: integers, or SymPy expressions over integer symbols."""

from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from sympy import Expr

Scalar: TypeAlias = "int | Expr"


def is_symbolic(value: object) -> bool:
    """Asks the value rather than SymPy, so that integer layouts never import it."""
    return bool(getattr(value, "free_symbols", False))


def simplest(value: Scalar) -> Scalar:
    """A Python int wherever the symbols have cancelled."""
    return int(value) if getattr(value, "is_Integer", False) else value


def exact_quotient(dividend: Scalar, divisor: Scalar) -> "Scalar | None":
    """The quotient if it is whole for every value of the symbols, else None."""
    if isinstance(dividend, int) and isinstance(divisor, int):
        return None if dividend % divisor else dividend // divisor
    from sympy import cancel

    quotient = cancel(dividend / divisor)
    return simplest(quotient) if quotient.as_numer_denom()[1] == 1 else None


def divide(dividend: Scalar, divisor: Scalar) -> tuple[Scalar, Scalar]:
    """Quotient and remainder, without floor or Mod where the division is exact."""
    quotient = exact_quotient(dividend, divisor)
    if quotient is not None:
        return quotient, 0
    return simplest(dividend // divisor), simplest(dividend % divisor)


def ceil_div(dividend: Scalar, divisor: Scalar) -> Scalar:
    return simplest(-divide(-dividend, divisor)[0])


def surely_less(left: Scalar, right: Scalar) -> bool:
    """Whether left < right for every value of the symbols."""
    gap = simplest(right - left)
    return gap > 0 if isinstance(gap, int) else bool(gap.is_positive)
