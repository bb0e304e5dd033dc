"""Integer address expressions typed by users. They are parsed and interpreted, never run as Python."""

import ast
import operator
import re
from collections.abc import Callable, Sequence
from math import prod

from synth.errors import InputError, unknown_choice
from synth.layout.swizzle import ADDRESS_BITS

MAX_LENGTH = 500
MAX_NESTING = 40
GRAMMAR = "integers, parentheses and + - * // % ** << >> & | ^ ~"

_UNARY: dict[type[ast.AST], Callable[[int], int]] = {
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
}
_BINARY: dict[type[ast.AST], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
}
_INTEGER = re.compile(r"[0-9][0-9_]*|0[xX][0-9a-fA-F_]+|0[bB][01_]+")
_FOREIGN_CHARACTER = re.compile(r"[^\w ()+\-*/%<>&|^~]")


class AddressExpression:
    """An integer function of `variables`, written with Python's operators and precedence."""

    def __init__(self, text: str, variables: Sequence[str] = ("row", "col")) -> None:
        if len(text) > MAX_LENGTH:
            raise InputError(f"the address expression is longer than the limit of {MAX_LENGTH} characters: shorten it")
        self.text = " ".join(text.split())
        self.variables = tuple(variables)
        self._check_words()
        try:
            self._tree = ast.parse(self.text, mode="eval").body
        except SyntaxError as error:
            cause = error.msg.partition(";")[0]
            raise self._refusal(f"is malformed ({cause}): use {', '.join(variables)}, {GRAMMAR}") from None
        self._check_tree(self._tree, MAX_NESTING)

    def __repr__(self) -> str:
        return f"AddressExpression({self.text!r}, {self.variables})"

    def __call__(self, *coordinate: int) -> int:
        return self.at(*([value] for value in coordinate))[0]

    def at(self, *columns: list[int]) -> list[int]:
        """The values at many points, given as one list per variable."""
        if len(columns) != len(self.variables):
            raise self._refusal(f"got {len(columns)} values: give one for each of {', '.join(self.variables)}")
        return self._evaluate(self._tree, columns)

    def table(self, extents: Sequence[int]) -> list[int]:
        """The value at every point of `extents`, the first variable varying fastest."""
        columns = []
        for place, extent in enumerate(extents):
            column: list[int] = []
            for value in range(extent):
                column += [value] * prod(extents[:place])
            columns.append(column * prod(extents[place + 1 :]))
        return self.at(*columns)

    def _refusal(self, cause: str) -> InputError:
        shown = self.text if len(self.text) <= 60 else self.text[:57] + "..."
        return InputError(f"address expression {shown!r} {cause}")

    def _check_words(self) -> None:
        """Strings, keywords and other literals stop here, before Python's parser can warn about them."""
        if foreign := _FOREIGN_CHARACTER.search(self.text):
            raise self._refusal(f"contains {foreign[0]!r}: use {', '.join(self.variables)}, {GRAMMAR}")
        for word in re.findall(r"\w+", self.text):
            if word not in self.variables and not _INTEGER.fullmatch(word):
                raise unknown_choice("name in an address expression", word, self.variables)

    def _check_tree(self, node: ast.expr, levels: int) -> None:
        if not levels:
            raise self._refusal(f"nests deeper than the limit of {MAX_NESTING} operations: simplify it")
        match node:
            case ast.Name(id=name) if name in self.variables:
                pass
            case ast.Constant(value=int(value)):
                self._check_size([value])
            case ast.UnaryOp(op=op) if type(op) in _UNARY:
                self._check_tree(node.operand, levels - 1)
            case ast.BinOp(op=op) if type(op) in _BINARY:
                self._check_tree(node.left, levels - 1)
                self._check_tree(node.right, levels - 1)
            case ast.BinOp(op=ast.Div()):
                raise self._refusal("divides with /: use // for integer division")
            case _:
                raise self._refusal(f"is not plain arithmetic at {ast.unparse(node)[:30]!r}: use {GRAMMAR}")

    def _check_size(self, values: list[int]) -> None:
        if max(max(values), -min(values)).bit_length() > ADDRESS_BITS:
            raise self._refusal(f"passes the limit of 2**{ADDRESS_BITS}: use smaller numbers")

    def _evaluate(self, node: ast.expr, columns: Sequence[list[int]]) -> list[int]:
        match node:
            case ast.Name(id=name):
                return columns[self.variables.index(name)]
            case ast.UnaryOp(op=op):
                return list(map(_UNARY[type(op)], self._evaluate(node.operand, columns)))
            case ast.BinOp(op=op):
                return self._apply(op, self._evaluate(node.left, columns), self._evaluate(node.right, columns))
        return [ast.literal_eval(node)] * len(columns[0])

    def _apply(self, op: ast.operator, left: list[int], right: list[int]) -> list[int]:
        if isinstance(op, ast.LShift | ast.RShift | ast.Pow) and not 0 <= min(right) <= max(right) <= ADDRESS_BITS:
            raise self._refusal(f"has a shift or power out of range: keep it from 0 to {ADDRESS_BITS}")
        if isinstance(op, ast.Pow):
            # The extremes decide, and refusing on them spares a table of huge numbers.
            self._check_size([min(left) ** max(right), max(left) ** max(right)])
        try:
            values = list(map(_BINARY[type(op)], left, right))
        except ZeroDivisionError:
            raise self._refusal("divides by zero: use a divisor that is never 0") from None
        if isinstance(op, ast.Mult | ast.LShift):
            self._check_size(values)
        return values
