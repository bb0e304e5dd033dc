from dataclasses import replace
from xml.etree import ElementTree

import pytest

from synth.errors import InputError
from synth.layout import OperandTile, Storage, best_layout, price, svg_picture, text_picture
from synth.layout.picture import COLLIDING
from synth.loop.machine import builtin_machine

GFX950 = builtin_machine("gfx950")
TILE = OperandTile(rows=64, depth=64, element_bits=16, mfma_m=16, mfma_k=32)
TRANSPOSING = replace(TILE, read_bytes=8, storage=Storage.TRANSPOSING_READS)
TILES = [
    TILE,
    TRANSPOSING,
    replace(TILE, depth=96),
    replace(TILE, read_bytes=8),
    replace(TILE, read_bytes=4),
    replace(TILE, mfma_k=16),
    replace(TILE, mfma_m=32, mfma_k=16),
    replace(TILE, element_bits=32),
    replace(TILE, element_bits=8, mfma_k=128, depth=128),
    replace(TILE, element_bits=4, mfma_k=128, depth=256),
    replace(TILE, wave_size=32),
    replace(TILE, storage=Storage.TRANSPOSED, read_bytes=2, rows=48),
    replace(TILE, storage=Storage.TRANSPOSED, read_bytes=8),
    replace(TILE, storage=Storage.TRANSPOSED, element_bits=32),
    replace(TRANSPOSING, mfma_m=32, mfma_k=16),
    replace(TRANSPOSING, rows=96),
]


def with_lds(**changes):
    return GFX950.model_copy(update={"lds": GFX950.lds.model_copy(update=changes)})


@pytest.mark.parametrize(
    ("text", "contiguous", "measured"),
    [("row*64+col", 8, 4), ("row*72+col", 1, 2), ("row*80+col", 2, 1), ("Swizzle(3,3,3)", 2, 1)],
)
def test_the_lane_groups_decide_the_ways(text, contiguous, measured):
    runs = with_lds(lane_groups={16: [list(range(first, first + 16)) for first in range(0, 64, 16)]})
    assert (price(TILE, text, runs).ways, price(TILE, text, GFX950).ways) == (contiguous, measured)


def test_fewer_banks_conflict_more():
    assert price(TILE, "pad:0", with_lds(banks=32)).ways == 8


@pytest.mark.parametrize("tile", TILES)
def test_the_reads_take_each_element_once(tile):
    taken = [first + within for read in tile.reads() for first in read for within in range(tile.vector)]
    assert sorted(taken) == list(range(tile.elements))


def test_transposing_reads_fetch_four_k_of_sixteen_rows():
    lanes = [TRANSPOSING.coordinate(position) for position in TRANSPOSING.reads()[0]]
    assert [lanes[lane] for lane in (0, 3, 4, 15, 16)] == [(0, 0), (12, 0), (0, 1), (12, 3), (0, 8)]


def test_lanes_that_read_one_word_share_it():
    # Each 16 lanes read 8 words, two lanes to a word, and the pad sets the four runs 8 banks apart.
    tile = replace(TILE, storage=Storage.TRANSPOSED, read_bytes=2)
    assert (price(tile, "pad:0", GFX950).ways, price(tile, "pad:16/1024", GFX950).ways) == (4, 1)


@pytest.mark.parametrize(
    "text", ["row*64 + (col ^ row%8*8 * (1 - row//48))", "row*64 + (col ^ row%8*8 * (1 - row//16%2))"]
)
def test_the_worst_read_counts_even_when_the_first_is_free(text):
    priced = price(TILE, text, GFX950)
    assert (priced.ways, priced.layout) == (4, None)


@pytest.mark.parametrize(
    "spellings",
    [
        ["row*72+col", "pad:8", "pad=8", " PAD : 8\n", "pad 8", "Pad(8)", "pad:8/0", "pad:8/128", "ROW*72 + COL"],
        ["row*64+col+row//4*16", "pad:16/512", "pad = 16 / 512"],
        ["row*80+col+col//32*8", "pad:8/64"],
        ["row*64+(col^row%8*8)", "swizzle:3,3,3", "Swizzle(3, 3, 3)", "Swizzle<3,3,3>", "swizzle=[3,3,3]"],
    ],
)
def test_spellings_of_one_layout_cost_the_same(spellings):
    prices = [price(TILE, text, GFX950) for text in spellings]
    assert prices[0].layout is not None
    assert len({(priced.ways, priced.bytes, priced.layout) for priced in prices}) == 1


@pytest.mark.parametrize(
    ("text", "size"),
    [("pad:0", 8192), ("pad:16", 10240), ("pad:16/512", 8704), ("swizzle:3,3,3", 8192), ("64+row*64+col", 8320)],
)
def test_bytes_include_the_padding(text, size):
    assert price(TILE, text, GFX950).bytes == size


def test_the_layout_is_over_row_then_col_in_any_storage():
    assert str(price(TILE, "pad:8", GFX950).layout) == "(64,64):(72,1)"
    assert str(price(TRANSPOSING, "pad:8", GFX950).layout) == "(64,64):(1,72)"


def test_a_misaligned_wide_read_takes_256_cycles():
    priced = price(TILE, "pad:4", GFX950)
    assert not priced.aligned
    assert GFX950.lds.service * priced.ways == 256


@pytest.mark.parametrize(
    ("tile", "text", "cause"),
    [
        (TILE, "row*32+col", r"overlaps itself: \(row 0, col 32\) and \(row 1, col 0\)"),
        (TILE, "row*64+col-8", "negative address -8"),
        (TILE, "col*64+row", r"splits a lane's 16-byte read: \(row 0, col 1\)"),
        (TILE, "swizzle:3,2,3", "splits a lane's"),
        (TRANSPOSING, "row*64+col", r"as in col\*64 \+ row"),
        (replace(TILE, element_bits=4, mfma_k=128, depth=128), "pad:1", "middle of a byte"),
        (TILE, " ", "is empty"),
        (TILE, "pad", "not a pad"),
        (TILE, "pad:-8", "not a pad"),
        (TILE, "pad:8/3", "splits an element"),
        (TILE, "swizzle:3,3", "not a swizzle"),
        (TILE, "swizzle:3,3,999999999", "out of range"),
        (TILE, "swizle:3,3,3", "did you mean swizzle"),
        (TILE, "pad:" + "8" * 600, "longer than"),
    ],
)
def test_bad_layouts_are_refused_with_the_cause(tile, text, cause):
    with pytest.raises(InputError, match=cause):
        price(tile, text, GFX950)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rows": 24}, "multiple of 16"),
        ({"depth": 0}, "multiple of 32"),
        ({"element_bits": 6}, "element width"),
        ({"mfma_k": 0}, "power of two"),
        ({"element_bits": 32, "read_bytes": 2}, "splits an element"),
        ({"storage": Storage.TRANSPOSING_READS}, "8 bytes of 16-bit"),
        ({"rows": 2**20}, "limit"),
    ],
)
def test_bad_tiles_are_refused_with_the_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        replace(TILE, **changes)


def test_a_machine_must_place_every_lane():
    with pytest.raises(InputError, match="list each lane once"):
        price(TILE, "pad:0", builtin_machine("gfx1250"))


@pytest.mark.parametrize("tile", TILES)
def test_the_best_layout_can_be_stated_either_way(tile):
    best = best_layout(tile, GFX950)
    spelled = price(tile, best.expression, GFX950)
    assert price(tile, best.text, GFX950) == best == replace(spelled, text=best.text)
    assert best.ways <= min(2, price(tile, "pad:0", GFX950).ways)


@pytest.mark.parametrize(
    "tile",
    [replace(TILE, rows=32), replace(TILE, rows=16, depth=96), replace(TRANSPOSING, rows=48, depth=32)],
)
def test_no_pad_or_swizzle_beats_the_best(tile):
    texts = [f"pad:{pad}/{lines * tile.line * 2}" for pad in range(0, 64, 4) for lines in (1, 2, 4, 8)]
    texts += [f"swizzle:{b},{m},{s}" for b in (1, 2, 3) for m in (3, 4, 5, 6) for s in range(b, 6)]
    best = best_layout(tile, GFX950)
    assert (best.ways, best.bytes) == min((p.ways, p.bytes) for p in (price(tile, text, GFX950) for text in texts))


def test_a_free_swizzle_is_preferred_to_a_pad():
    best = best_layout(TILE, GFX950)
    assert (best.ways, best.bytes, best.text[:8]) == (1, 8192, "swizzle:")


def test_transposing_reads_are_freed_by_a_second_swizzle():
    tile = replace(TRANSPOSING, rows=128)
    assert price(tile, "swizzle:2,5,2", GFX950).ways == 2
    best = best_layout(tile, GFX950)
    assert (best.text, best.ways, best.bytes) == ("swizzle:2,5,2+1,4,6", 1, 16384)


def test_a_pad_is_proposed_where_no_swizzle_is_free():
    tile, machine = replace(TILE, rows=16, depth=160), with_lds(banks=96)
    best = best_layout(tile, machine)
    assert (best.text, best.ways, best.bytes) == ("pad:16/2560", 1, 2 * (16 * 160 + 2 * 16))


def test_the_text_picture_shows_who_collides():
    lines = text_picture(price(TILE, "pad:0", GFX950)).splitlines()
    assert lines[0].startswith("4-way")
    assert lines[2:4] == ["lane  0  4444" + "." * 60, "lane  1  " + "." * 32 + "4444" + "." * 28]
    assert "".join(text_picture(price(TILE, "pad:16", GFX950)).splitlines()[2:-1]).count("#") == 64


def test_the_svg_marks_collisions_and_keeps_titles_as_text():
    sides = {"<A> & co": price(TILE, "row<<6|col", GFX950), "B": price(TILE, "pad:16", GFX950)}
    panels = ElementTree.fromstring(svg_picture(sides)).findall("{*}g")
    assert panels[0].findtext("{*}text") == "<A> & co: row<<6|col"
    assert [len(panel.findall(f"{{*}}g/{{*}}rect[@fill='{COLLIDING}']")) for panel in panels] == [256, 0]
