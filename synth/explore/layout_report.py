"""Layout advice as text for a person, and as a picture."""

from collections.abc import Iterator
from textwrap import indent

from synth.explore.layout_advice import Advice, Outcome, Padded, Side
from synth.layout import PricedLayout, svg_picture, text_picture
from synth.report.summary import model_note, number


def advice_text(advice: Advice) -> str:
    lines = [advice.kernel.name]
    drawn: dict[str, str] = {}
    for name, side in advice.sides.items():
        picture = text_picture(side.current)
        first = drawn.setdefault(picture, name)
        lines += [
            "",
            *_side_lines(name, side),
            indent(picture if first == name else f"lanes meet banks as in {first}", "  "),
        ]
    lines += ["", f"As it is: {_outcome(advice.current, advice)}"]
    if any(side.best != side.current for side in advice.sides.values()):
        lines += [f"Proposed: {_outcome(advice.proposed, advice)}", *_saving(advice)]
    lines += _what_to_set(advice)
    return "\n".join([*lines, model_note(advice.machine)]) + "\n"


def advice_svg(advice: Advice) -> str:
    panels = {}
    for name, side in advice.sides.items():
        panels[name] = side.current
        if side.best != side.current:
            panels[f"{name}, proposed"] = side.best
    return svg_picture(panels)


def _side_lines(name: str, side: Side) -> Iterator[str]:
    own, best = side.own_padding, side.best_padding
    if own and best and not side.stated:
        yield f"{name}: {_padded(own)}"
        for key, value in own.overridden.items():
            yield f"  the kernel gives {key} {value}, which Tensile replaces under DirectToLds"
        yield "  no pad that Tensile can apply does better" if best == own else f"  best: {_padded(best)}"
        return
    yield f"{name}: {side.current.text} {_cost(side.current)}"
    if not side.stated:
        yield "  this stands for TensileLite's own swizzle; --lds-layout prices another"
    proposal = f"  best: {side.best.text} {_cost(side.best)}"
    yield "  no pad or swizzle does better" if side.best == side.current else proposal
    if best:
        yield f"  best in Tensile's terms: {_padded(best)}"


def _padded(padded: Padded) -> str:
    return f"{' with '.join(f'{key} {value}' for key, value in padded.parameters.items())} {_cost(padded.priced)}"


def _cost(layout: PricedLayout) -> str:
    ways = "1 way (conflict-free)" if layout.ways == 1 else f"{layout.ways} ways"
    return f"takes {ways} and {layout.bytes:,} bytes per buffer"


def _outcome(outcome: Outcome, advice: Advice) -> str:
    room = f"{outcome.lds_bytes:,} bytes of LDS"
    if not outcome.fits:
        return f"{room}, which does not fit: {advice.machine.name} has {advice.machine.lds.bytes:,}"
    if outcome.cycles is None:
        return f"{room}; no schedule was found, and `synth solve` says why"
    bound = f" (the lower bound is {number(outcome.lower_bound)})" if outcome.lower_bound else ""
    return f"{room}, {number(outcome.cycles)} cycles per iteration{bound}"


def _saving(advice: Advice) -> Iterator[str]:
    if advice.cycles_saved is not None and advice.current.cycles:
        share = float(advice.cycles_saved / advice.current.cycles)
        yield f"That saves {number(advice.cycles_saved)} cycles ({share:.1%}), between the best schedules found."


def _what_to_set(advice: Advice) -> Iterator[str]:
    sides = advice.sides.values()
    if any(side.stated and side.best != side.current for side in sides):
        a, b = (side.best.text for side in sides)
        both = f"State them in a kernel file: LdsLayoutA is '{a}', and LdsLayoutB is '{b}'."
        yield f"State it with --lds-layout '{a}'." if a == b else both
    if paddings := [side.best_padding.parameters for side in sides if side.best_padding]:
        verb = "set" if any(side.best_padding != side.own_padding for side in sides) else "keep"
        yield f"In Tensile, {verb} {', '.join(f'{key}: [{value}]' for one in paddings for key, value in one.items())}."
    else:
        yield "In Tensile there is nothing to set: this family has a layout of its own, and ignores LdsPad."
