from itertools import combinations

import pytest

import synth
from synth.report import draw_graph
from tests.inputs.samples import EXAMPLES


def texts(figure):
    return [text for text in figure.axes[0].texts if text.get_text()]


@pytest.mark.parametrize(
    ("tile", "options"),
    [
        ("128x128x64", {}),
        ("128x128x32", {"family": "cms", "dtype": "tf32"}),
        ("128x128x256", {"dtype": "mxfp8"}),
        (EXAMPLES / "gemm.s", {}),
    ],
)
def test_each_stream_has_a_box_and_no_two_texts_overlap(tile, options):
    graph = synth.graph(tile, **options)
    figure = draw_graph(graph)
    figure.draw_without_rendering()
    boxed = sorted(text.get_text().split("\n")[0] for text in texts(figure) if "\n" in text.get_text())
    assert boxed == sorted({stream for _, stream in graph.nodes(data="stream")})
    for first, second in combinations(texts(figure), 2):
        assert not first.get_window_extent().overlaps(second.get_window_extent()), (first, second)


@pytest.mark.parametrize("buffers", [2, 3])
def test_guards_and_distances_are_labelled(buffers):
    labels = {text.get_text() for text in texts(draw_graph(synth.graph("128x128x64", lds_buffers=buffers)))}
    assert {"wait", "wait, barrier", f"wait, barrier +{buffers}"} <= labels
