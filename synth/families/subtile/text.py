"""Printing and parsing the paths text and the flat preloop text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from synth.errors import InputError, unknown_choice
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, Slot, wait_gr
from synth.loop.instruction import MAX_INSTRUCTIONS

PATHS_HEADER = "MAINLOOP (dependency paths):"
PRELOOP_HEADER = ("MAINLOOP:", "  Partition 0:", "    subIterK=0:")
_ITERATIONS = ("n", "n+1", "n+2")
# A line has at most four ranges or numbers in brackets, and the largest configs get twice the limit.
_MOST_BRACKETS = 8 * MAX_INSTRUCTIONS


def describe(node: Node) -> str:
    """A node's text, without its number and kind."""
    uid = "" if node.uid is None else f" uid={node.uid}"
    match node.kind:
        case NodeKind.LR | NodeKind.GR:
            steps = node.steps[0] if len(node.steps) == 1 else f"{node.steps[0]},{node.steps[-1]}"
            when = f"(MT {_ITERATIONS[node.mt]}, subIterK [{steps}])"
            if node.kind is NodeKind.LR:
                return f"LR {node.tensor:2} {when} {_span(node.tiles)}{uid}"
            return f"GR {node.tensor} {when} ids {_span(node.tiles)}{uid}"
        case NodeKind.WAIT_GR:
            return f"wait_gr({','.join(f'{name}={count}' for name, count in node.counts) or 0})"
        case NodeKind.LR_INC | NodeKind.GR_INC:
            return f"{node.kind}({node.tensor}){uid}"
        case NodeKind.SKIP:
            return f"skip(LE:{node.remaining}:{node.target})"
        case NodeKind.INLINE:
            return "inline(initC_overlap)"
    return str(node.kind)


def _span(tiles: range) -> str:
    return f"[{tiles[0]}-{tiles[-1]}]"


def _node_lines(chain: Chain, indent: int) -> list[str]:
    return [f"{' ' * indent}[{node.number:2}] {node.kind:10} {describe(node)}" for node in chain]


def print_paths(body: Body) -> str:
    lines = [PATHS_HEADER]
    partition = None
    for slot in body:
        if slot.partition != partition:
            partition = slot.partition
            lines.append(f"  Partition {partition}:")
        arrow = f" <- [{slot.pre[-1].number}]" if slot.pre else ""
        operands = f"A : {_span(slot.tiles_a)} , B : {_span(slot.tiles_b)}"
        lines.append(f"    subIterK={slot.step}:")
        lines.append(f"      MFMA: [ 0] MFMAs (MT n, subIterK {slot.step}  ) {operands}{arrow}")
        if slot.pre:
            lines += ["      preMFMA path 0:", *_node_lines(slot.pre, 8)]
        for index, path in enumerate(slot.paths):
            lines += [f"      path {index}:", *_node_lines(path, 8)]
    return "\n".join(lines) + "\n"


def print_preloop(preloop: Chain) -> str:
    return "\n".join([*PRELOOP_HEADER, *_node_lines(preloop, 6)]) + "\n"


def _pattern(template: str) -> re.Pattern[str]:
    """In a template, a blank stands for any spacing or none, and # for a number."""
    return re.compile(template.replace(" ", r"\s*").replace("#", "[0-9]{1,6}"))


_TENSOR = "(?P<tensor>S?[AB])"
_UID = "(?: uid = (?P<uid>#))?"
_WHEN = r"\( MT (?P<mt>n(?: \+ [12])?) , subIterK \[ (?P<first>#)(?: , (?P<last>#))? \] \)"
_TILES = r"\[ (?P<low>#) - (?P<high>#) \]"
_COUNT = "S?[AB] = #"
# Per kind, the pattern of its text and an example for messages.
_NODE_TEXTS = {
    NodeKind.LR: (_pattern(f"LR {_TENSOR} {_WHEN} {_TILES}{_UID}"), "LR A  (MT n+1, subIterK [0]) [0-7]"),
    NodeKind.GR: (_pattern(f"GR {_TENSOR} {_WHEN} ids {_TILES}{_UID}"), "GR A (MT n+2, subIterK [0,1]) ids [0-7]"),
    NodeKind.WAIT_GR: (_pattern(rf"wait_gr \( (?:0|(?P<counts>{_COUNT}(?: , {_COUNT})*)) \)"), "wait_gr(A=8,B=1)"),
    NodeKind.WAIT_LR: (_pattern("wait_lr"), "wait_lr"),
    NodeKind.SYNC: (_pattern("sync"), "sync"),
    NodeKind.LR_INC: (_pattern(rf"lr_inc \( {_TENSOR} \){_UID}"), "lr_inc(A)"),
    NodeKind.GR_INC: (_pattern(rf"gr_inc \( {_TENSOR} \){_UID}"), "gr_inc(A)"),
    NodeKind.SKIP: (_pattern(r"skip \( LE : (?P<remaining>#) : (?P<target>NLL|NGLL) \)"), "skip(LE:1:NLL)"),
    NodeKind.INLINE: (_pattern(r"inline \( initC_overlap \)"), "inline(initC_overlap)"),
}
_NODE = _pattern(r"\[ (#) \] (\w+) (.*)")
_PARTITION = _pattern("Partition (#) :")
_STEP = _pattern("subIterK = (#) :")
_PATH = _pattern("(preMFMA)? path # :")
_MFMA = _pattern(
    r"MFMA : \[ 0 \] MFMAs \( MT n , subIterK (#) \) A : \[ (#) - (#) \] , B : \[ (#) - (#) \](?: <- \[ # \])?"
)


def _inclusive(first: str, last: str) -> range:
    if int(last) < int(first):
        raise InputError(f"the range from {first} to {last} runs backwards: put {last} first")
    return range(int(first), int(last) + 1)


def _parse_node(number: str, kind_name: str, text: str) -> Node:
    if kind_name not in _NODE_TEXTS:
        raise unknown_choice("kind of node", kind_name, NodeKind)
    kind = NodeKind(kind_name)
    pattern, example = _NODE_TEXTS[kind]
    found = pattern.fullmatch(text)
    if not found:
        raise InputError(f"cannot read {text[:60]!r} as {kind}: write it like '{example}'")
    parts = {name: value for name, value in found.groupdict().items() if value is not None}
    counts = re.findall(r"(\w+)\s*=\s*(\d+)", parts.get("counts", ""))
    if len(dict(counts)) < len(counts):
        raise InputError("wait_gr names a tensor twice: give each one count")
    return Node(
        kind,
        tensor=parts.get("tensor", ""),
        mt=_ITERATIONS.index("".join(parts.get("mt", "n").split())),
        steps=_inclusive(parts["first"], parts.get("last", parts["first"])) if "first" in parts else range(0),
        tiles=_inclusive(parts["low"], parts["high"]) if "low" in parts else range(0),
        uid=int(parts["uid"]) if "uid" in parts else None,
        counts=wait_gr({name: int(count) for name, count in counts}).counts,
        remaining=int(parts.get("remaining", 0)),
        target=parts.get("target", ""),
        number=int(number),
    )


@dataclass
class _DraftSlot:
    line: int
    partition: int
    step: int
    operands: tuple[range, range] | None = None
    pre: list[Node] | None = None
    paths: list[list[Node]] = field(default_factory=list)
    open_path: list[Node] | None = None
    numbers: set[int] = field(default_factory=lambda: {0})

    def read(self, line: str) -> None:
        if found := _NODE.fullmatch(line):
            self._add(_parse_node(*found.groups()))
        elif found := _MFMA.fullmatch(line):
            if self.operands:
                raise InputError("a second MFMA line in one slot: start a new slot with 'subIterK=k:'")
            if int(found[1]) != self.step:
                raise InputError(f"MFMAs of subIterK {found[1]} stand in another step's slot: use {self.step}")
            self.operands = _inclusive(found[2], found[3]), _inclusive(found[4], found[5])
        elif found := _PATH.fullmatch(line):
            self.open_path = []
            if not found[1]:
                self.paths.append(self.open_path)
            elif self.pre is None:
                self.pre = self.open_path
            else:
                raise InputError("a second preMFMA path in one slot: join the two")
        else:
            raise InputError(f"cannot read {line[:60]!r}: expected a Partition, subIterK, MFMA, path or node line")

    def _add(self, node: Node) -> None:
        if self.open_path is None:
            raise InputError("a node stands outside any path: put 'path 0:' before it")
        if node.kind in (NodeKind.SKIP, NodeKind.INLINE):
            raise InputError(f"{node.kind} belongs in a preloop: remove it from the loop")
        if node.number in self.numbers:
            raise InputError(f"node number {node.number} is taken in this slot: use {max(self.numbers) + 1}")
        self.numbers.add(node.number)
        self.open_path.append(node)

    def finished(self) -> Slot:
        if self.operands is None:
            raise InputError(f"line {self.line}: this slot has no MFMA line: add one after it")
        paths = tuple(tuple(path) for path in self.paths if path)
        return Slot(self.partition, self.step, *self.operands, tuple(self.pre or ()), paths)


def _lines_after(header: str, text: str) -> Iterator[tuple[int, str]]:
    """The lines that follow `header`, stripped and numbered, without the blank ones."""
    if text.count("]") > _MOST_BRACKETS:
        raise InputError(f"the text is longer than any loop: the limit of instructions is {MAX_INSTRUCTIONS:,}")
    numbered = enumerate(text.removeprefix("\ufeff").splitlines(), 1)
    lines = ((number, " ".join(line.split())) for number, line in numbered if line.strip())
    number, first = next(lines, (1, ""))
    if first != header:
        raise InputError(f"line {number}: the text starts with {first[:60]!r}: start it with '{header}'")
    return lines


def parse_paths(text: str) -> Body:
    """A main loop, NGLL or NLL. Spacing is free. Path numbers and the MFMA's arrow say nothing new and are not kept."""
    slots: list[_DraftSlot] = []
    partition = current = None
    for number, line in _lines_after(PATHS_HEADER, text):
        try:
            if found := _PARTITION.fullmatch(line):
                partition, current = int(found[1]), None
            elif partition is None:
                raise InputError(f"expected 'Partition 0:' before {line[:60]!r}")
            elif found := _STEP.fullmatch(line):
                current = _DraftSlot(number, partition, int(found[1]))
                slots.append(current)
            elif current is None:
                raise InputError(f"expected 'subIterK=0:' before {line[:60]!r}")
            else:
                current.read(line)
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    if not slots:
        raise InputError("line 1: the text has no slots: add 'Partition 0:', 'subIterK=0:' and an MFMA line")
    return tuple(slot.finished() for slot in slots)


def parse_preloop(text: str) -> Chain:
    nodes = []
    for number, line in _lines_after(PRELOOP_HEADER[0], text):
        try:
            if found := _NODE.fullmatch(line):
                nodes.append(_parse_node(*found.groups()))
            elif nodes or not (_PARTITION.fullmatch(line) or _STEP.fullmatch(line)):
                raise InputError(f"cannot read {line[:60]!r}: expected a node such as '[ 5] sync sync'")
        except InputError as error:
            raise InputError(f"line {number}: {error}") from None
    return tuple(nodes)
