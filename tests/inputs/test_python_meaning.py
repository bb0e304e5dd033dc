"""Interpreted Python means what Python makes of it, or is refused."""

import ast
import random
import textwrap
from contextlib import redirect_stdout
from io import StringIO

import pytest

from synth.inputs.python import standard, values
from synth.inputs.python.module import Module
from synth.inputs.python.values import Exhausted, Scope, Unreadable

FAILED = object()


def as_function(snippet):
    return f"def snippet():\n{textwrap.indent(snippet, '    ')}\n    return r\nr = snippet()"


def interpreted(text):
    module = Module(tree := ast.parse(text))
    scope = Scope({}, module.standard)
    module.interpreter.run(tree.body, scope)
    return scope.names["r"]


def executed(text):
    names = {name: value for name, value in vars(standard).items() if not name.startswith("__")}
    try:
        with redirect_stdout(StringIO()):
            exec(text, names)
    except Exception:
        return FAILED
    return names["r"]


FOLLOWED = [
    "a = [1, 2, 3]; print(a.pop()); r = a",
    "def drop(xs):\n    del xs[0]\na = [1, 2]; drop(a); r = a",
    "g = (i for i in range(3)); r = list(g), list(g)",
    "z = zip([1, 2], [3, 4]); r = [*z], [*z]",
    "v = reversed([1, 2]); r = 2 in v, list(v)",
    "a = [1]; g = (i + n for i in a); n = 5; a.append(2); a = [9]; r = list(g)",
    "it = iter(range(6)); r = list(zip(it, it))",
    "a = [1]; b = a; a += [2]; a = a + [3]; r = a, b",
    "a = [[0] * 2] * 2; a[0][0] = 1; r = a",
    "a = (1,); b = a; a += (2,); r = a, b",
    "a = [1]; b = a; b *= 2; r = a",
    "d = {'a': 1}; e = d; e |= {'b': 2}; d.pop('a'); d['a'] = 3; r = list(e.items())",
    "def f(x, seen=[]):\n    seen.append(x)\n    return seen\nf(1); r = f(2)",
    "fs = [lambda: i for i in range(3)]; r = [f() for f in fs]",
    "i = 7; xs = [i for i in range(3)]; r = i, xs",
    "r = [y := 2, y * 2], [t := i for i in range(3)], t",
    "a = [1, 2]; r = 0 > 1 > a.pop(), a",
    "a = [1, 2]; r = (a.pop() or a.pop()), (0 and a.pop()), a",
    "a = [0, 0]; i = 0; i, a[i] = 1, 5; r = a",
    "a = [0, 1, 2]; a[a.pop(0)] += 10; r = a",
    "first, *middle, last = range(5); r = first, middle, last",
    "r = 7 / 2, 7 // -2, -7 % 3, 2**5, 2**-1, 1 << 4, ~5, round(2.5), int(-3.7), divmod(9, 4), True + 1",
    "s = 'A'; r = f'LR{s}{1:02d}{s!r}', 'Pack%s%u' % (s, 3), 'GR{}{n}'.format(s, n=1), s + str(0), '-'.join('ab')",
    "r = []\nfor i in range(9):\n    if i == 1:\n        continue\n    if i == 4:\n        break\n    r.append(i)"
    "\nelse:\n    r = 0",
    "n = 3; r = []\nwhile n:\n    n -= 1; r.insert(0, n)\nelse:\n    r.reverse()",
    "r = [1, 2, 3, 4]\nfor x in r:\n    r.remove(x)",
    "r = list(range(8)); r[1::2] = 'abcd'; del r[:2]",
    "r = sorted([(2, 'b'), (1, 'c'), (2, 'a')], key=lambda pair: -pair[0]), max([], default=3), sum([[1], [2]], [])",
    "r = sorted({3, 1, 3} | {2}), {k: v for k, v in enumerate('ab', 1)}, dict(a=1, **{'b': 2}), any(map(abs, [0, -1]))",
    "def f(a, /, b=2, *rest, c, **more):\n    return a, b, rest, c, more\nr = f(1, 2, 3, c=4, d=5), f(0, c=1)",
    "def counter():\n    n = 0\n    def step():\n        nonlocal n\n        n += 1\n        return n\n    return step"
    "\ns = counter(); r = s(), s(), counter()()",
    "def fib(n):\n    return n if n < 2 else fib(n - 1) + fib(n - 2)\nr = fib(7)",
    "from copy import deepcopy\na = [1]; b = deepcopy([a, a]); b[0].append(2); r = a, b",
    "import math\nfrom itertools import product, chain\nr = math.ceil(7 / 2), list(chain(*product('ab', [1])))",
    "import itertools\nr = list(itertools.chain.from_iterable([slot] * 2 for slot in (5, 6)))",
    "k = 1\nclass Plan:\n    k = 2\n    def __init__(self):\n        self.xs = [k, self.k]\n    def add(self, x):"
    "\n        self.xs += [x]\np = Plan(); p.add(3); r = p.xs, isinstance(p, Plan), p == Plan()",
    "s, t = SyncSchedule(), SyncSchedule(); s.add(3, dscnt=0, barrier=True, barrier_idx=4)\n"
    "r = s.get_indicies(), t.get_indicies(), s.get_code()[0].dscnt",
]
PYTHON_STOPS = [
    "x = 1\ndef f():\n    x += 1\nf(); r = x",
    "a, b = [1, 2, 3]; r = a",
    "d = {1: 1}\nfor k in d:\n    d[k + 1] = 0\nr = d",
    "r = len(i for i in [1])",
    "r = zip([1], [2])[0]",
    "r = [1] + range(2)",
    "r = list(range(4 / 2))",
    "r = 1; assert r > 2",
    "t = (1, 2); t[0] = 5; r = t",
    "def f(a): return a\nr = f(1, a=2)",
    "r = [i for i in range(2)]; r = i",
    "r = next(iter([]))",
    "c = TileConfig(*range(9)); c.depth_u = 3; r = 1",
]
NOT_FOLLOWED = [
    "def f():\n    return [1]\n    yield\nr = list(f())",
    "try:\n    r = 1\nfinally:\n    r = 2",
    "r = list({'a', 'b'})",
    "r = [*{11, 3, 8}]",
    "r = {11, 3, 8}.pop()",
    "r = 1000 is 999 + 1",
    "r = [].__class__",
    "r = '{0.real}'.format(1)",
    "class Odd:\n    def __len__(self): return 0\nr = bool(Odd())",
    "from random import shuffle\nr = [1, 2]; shuffle(r)",
    "from elsewhere import create_range\nr = create_range(0, 2)",
]
TOO_MUCH = [
    "while True:\n    pass",
    "r = [0] * 10**9",
    "r = list(range(10**12))",
    "r = 9**9**9",
    "r = 'a'\nfor _ in range(99):\n    r += r",
    "r = 'a'\nfor _ in range(99):\n    r = f'{r}{r}'",
    "r = ('a' * 9999).replace('a', 'a' * 9999)",
    "r = f'{1:999999999}' + '%999999999d' % 1",
    "a = [0]\nfor _ in range(60):\n    a = [a, a]\nr = a == a[:]",
    "a = []; a.append(a); r = str(a)",
    "def f(): return f()\nr = f()",
    "r = sum(iter(int, 1))",
    "r = [1]; r.extend(x for x in r)",
]


@pytest.mark.parametrize("wrap", [str, as_function], ids=["top level", "in a function"])
def test_snippets_mean_what_they_mean_to_python(wrap):
    for snippet in FOLLOWED:
        assert repr(interpreted(wrap(snippet))) == repr(executed(wrap(snippet))), snippet
    for snippet in PYTHON_STOPS:
        assert executed(wrap(snippet)) is FAILED, snippet
    for snippet in PYTHON_STOPS + NOT_FOLLOWED:
        with pytest.raises(Unreadable, match=r"^line \d"):
            interpreted(wrap(snippet))


@pytest.mark.parametrize("snippet", TOO_MUCH)
def test_work_is_limited(snippet, monkeypatch):
    monkeypatch.setattr(values, "MAX_STEPS", 30_000)
    with pytest.raises((Unreadable, Exhausted), match="limit"):
        interpreted(snippet)


def test_the_standard_helpers():
    assert interpreted("r = create_range(10, 4, 14, 2, 2)") == [10, 10, 12, 12, 14, 14, 14, 14]
    assert interpreted("r = create_range(min_val=3, num=2, repeat=1)") == [3, 4]
    assert interpreted("r = duplicate_list_items([4, 9], 2, 1)") == [4, 5, 9, 10]
    assert interpreted("r = inflight([1, 4, 6], 4), count_items([2, 5, 7], sv=5), count_items([2, 5], ev=9)") == (
        1,
        1,
        2,
    )
    keys = interpreted("r = list(switch_A_B_schedule(dict(GRA=0, PackB3=0, GRIncB=0, LCC=0, SYNC=0)))")
    assert keys == ["GRB", "PackA3", "GRIncA", "LCC", "SYNC"]
    assert interpreted("w = SWaitCnt(4, -1, 2); r = w.vlcnt, w.dscnt, max({3, 11})") == (4, 2, 11)


def random_program(generator):
    """Statements over three lists and an iterator, which alias, change and use up one another."""
    pick = generator.choice

    def number(depth):
        forms = ["{k}", "{k}", "len({L})", "sum({L})", "{v}.pop()", "{v}[{k}]", "next(g, {k})", "max({L}, default=0)"]
        return fill(pick([*forms, "({N} // 2 - {N})", "({N} if {N} < {N} <= {N} else {N})", "({N} or {N})"]), depth)

    def items(depth):
        forms = ["{v}", "{v}", "[{N}, {N}, {N}]", "({L} + {L})", "{L}[{k}::2]", "[*g, {N}]", "sorted({L})", "bump({L})"]
        return fill(pick([*forms, "[x + {N} for x in {L}[:3] if x != {N}]", "duplicate_list_items({L}, 2)"]), depth)

    def fill(form, depth):
        makers = {"k": lambda: str(generator.randint(-1, 2)), "v": lambda: pick("abc")}
        makers["N"] = (lambda: number(depth - 1)) if depth else makers["k"]
        makers["L"] = (lambda: items(depth - 1)) if depth else makers["v"]
        first, *rest = form.split("{")
        return first + "".join(makers[part[0]]() + part[2:] for part in rest)

    forms = ["{v} = {L}", "{v} += {L}", "{v}.append({N})", "{v}[{k}] -= {N}", "{v}[{k}:] = {L}", "print({L})"]
    forms += ["{v}, {v} = {L}, {L}", "g = (x * {N} for x in {L}[:4])", "g = reversed({L})", "del {v}[{k}]"]
    forms += ["for x in {L}[:3]:\n    {v}.insert({k}, x)", "if {N} > {N}:\n    {v}.sort()\nelse:\n    {v}.reverse()"]
    head = "def bump(xs):\n    xs[:1] = [5]\n    return xs\na, b, c, g = [1, 2, 3], [6, 5, 4], [7, 9, 8], iter([4, 2])"
    return "\n".join([head, *(fill(pick(forms), 2) for _ in range(6)), "r = a, b, c, list(g), a is b, b is c"])


def test_random_programs_mean_what_they_mean_to_python():
    generator, finished = random.Random(7), 0
    for _ in range(250):
        text = generator.choice([str, as_function])(random_program(generator))
        if (expected := executed(text)) is FAILED:
            with pytest.raises(Unreadable, match="Python would stop"):
                interpreted(text)
        else:
            assert interpreted(text) == expected, text
            finished += 1
    assert 100 < finished < 250
