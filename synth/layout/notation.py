"""A side's layout as a user states it: a pad, a swizzle or an address expression."""

import re

from synth.errors import InputError, unknown_choice
from synth.layout.expression import MAX_LENGTH, AddressExpression
from synth.layout.operand import OperandTile
from synth.layout.swizzle import Swizzle

_NUMBER = r"([0-9]{1,9})"
_PAD = re.compile(rf"{_NUMBER}(?: ?/ ?{_NUMBER})?")
_SWIZZLE = re.compile(r"(?: ?, ?| )".join([_NUMBER] * 3))
_KEYWORD = re.compile(r"(pad|swizzle) ?[:=]? ?(?:[(<\[] ?(.*?) ?[)>\]]|(.*))")
_OTHER_KEYWORD = re.compile(r"(?!pad\b|swizzle\b)([a-z_]+) ?[:=] ?[0-9]")


def address_expression(tile: OperandTile, text: str) -> AddressExpression:
    """The stated layout as a function of `row` and `col`, whose variables come in the tile's storage order."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"the LDS layout is longer than the limit of {MAX_LENGTH} characters: shorten it")
    text = " ".join(text.lower().split())
    if not text:
        raise InputError("the LDS layout is empty: give pad:8, swizzle:3,3,3 or an expression such as row*64+col")
    if misspelt := _OTHER_KEYWORD.match(text):
        raise unknown_choice("kind of LDS layout", misspelt[1], ("pad", "swizzle"))
    if keyword := _KEYWORD.fullmatch(text):
        spell = _padded if keyword[1] == "pad" else _swizzled
        text = spell(tile, keyword[2] or keyword[3] or "")
    return AddressExpression(text, _variables(tile))


def _variables(tile: OperandTile) -> tuple[str, str]:
    """The name that runs along a line, then the one that counts lines."""
    return ("col", "row") if tile.k_contiguous else ("row", "col")


def _pitched(tile: OperandTile, pitch: int) -> str:
    within, line = _variables(tile)
    return f"{line}*{pitch} + {within}"


def _padded(tile: OperandTile, arguments: str) -> str:
    numbers = _PAD.fullmatch(arguments)
    if not numbers:
        raise InputError(
            f"{arguments[:40]!r} is not a pad: write pad:ELEMENTS or pad:ELEMENTS/BLOCK_BYTES, as in pad:8"
        )
    pad, block_bytes = map(int, numbers.groups("0"))
    block, spare_bits = divmod(8 * block_bytes, tile.element_bits)
    if spare_bits:
        raise InputError(
            f"a block of {block_bytes} bytes splits an element: use a multiple of {tile.element_bits // 8}"
        )
    if not pad or block in (0, tile.line):
        return _pitched(tile, tile.line + pad)
    plain = _pitched(tile, tile.line)
    if block % tile.line:
        return f"{plain} + ({plain})//{block}*{pad}"
    return f"{plain} + {_variables(tile)[1]}//{block // tile.line}*{pad}"


def _swizzled(tile: OperandTile, arguments: str) -> str:
    """Swizzles joined by + each read the plain address, and their changes are XORed together."""
    plain = _pitched(tile, tile.line)
    terms = [plain]
    for part in arguments.split("+"):
        numbers = _SWIZZLE.fullmatch(part.strip())
        if not numbers:
            raise InputError(f"{part[:40]!r} is not a swizzle: write swizzle:BITS,BASE,SHIFT, as in swizzle:3,3,3")
        swizzle = Swizzle(*map(int, numbers.groups()))
        terms.append(f"(({plain}) >> {swizzle.shift}) & {swizzle.mask}")
    return " ^ ".join(f"({term})" for term in terms)
