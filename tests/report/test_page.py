import json
import re
import sys
from dataclasses import replace
from html import unescape
from itertools import pairwise
from typing import NamedTuple

import pytest

import synth
from synth.checker.profile import Measured, profile
from synth.cli import main
from synth.families import bodies, judge, profiles, schedule_record
from synth.inputs.schedules import read_schedule
from synth.loop.occupancy import Occupancy
from synth.report.listing import listing
from synth.report.page import embedded, page
from synth.report.perfetto import trace
from tests.inputs.samples import EXAMPLES
from tests.report.browser import CHROMIUM, chromium
from tests.report.subjects import (
    ASSEMBLY,
    MACHINE,
    across_paths,
    assembly,
    racy,
    small,
    tile_baseline,
    two_paths,
    untimeable,
)

MARKUP = '</title><img src=x onerror="document.title=1"> & "more"'


@pytest.fixture(scope="module")
def tab():
    if CHROMIUM is None:
        pytest.skip("no Chromium or Chrome is on PATH")
    with chromium() as opened:
        yield opened


@pytest.fixture
def show(tab, tmp_path):
    """Opens a page. After the test, it must have made no request and raised no error."""
    path = tmp_path / "page.html"

    def opened(html, **view):
        path.write_text(html, encoding="utf-8")
        tab.open(path, **view)
        return tab

    yield opened
    assert {sent["request"]["url"] for sent in tab.heard("Network.requestWillBeSent")} == {path.as_uri()}
    assert not tab.heard("Runtime.exceptionThrown") + tab.heard("Log.entryAdded")


def test_hovering_over_a_wait_shows_what_it_awaits_and_for_whom(show):
    tab = show(page([("small", small())], MACHINE))
    assert tab.box("#tip")["height"] == 0
    tab.hover('.wait[data-tip*="SYNC[3]"]')
    [tip] = tab.texts("#tip")
    assert "Awaits loads (4):\n  GRA[1] … GRA[3], previous iteration" in tip
    assert "For the first reads of their data (2):\n  LRA1[0]" in tip
    assert tab.box("#tip")["height"] > 0
    assert (len(tab.texts(".source.load")), len(tab.texts(".target.read"))) == (4, 2)
    tab.hover("h1")
    assert tab.texts("#tip, .source") == [""]


def test_a_stall_names_its_cause(show):
    tab = show(page([("baseline", tile_baseline())], MACHINE))
    tab.hover(".stall")
    assert "cycles: LDS read in flight" in tab.texts("#tip")[0]


def test_two_schedules_share_one_scale(show):
    schedules = tile_baseline(), tile_baseline(128, 128, 64)
    tab = show(page(list(zip("AB", schedules, strict=True)), MACHINE))
    origin = tab.box("#ruler")["x"]
    first, second = (tab.box(f".track:nth-of-type({n}) .end")["x"] - origin for n in (1, 2))
    long, short = (judge(schedule, MACHINE).cycles for schedule in schedules)
    assert first / second == pytest.approx(long / short, rel=0.01)
    assert "Another kernel" in tab.texts(".card")[1] and "fewer" not in tab.texts(".card")[1]


def test_schedules_of_one_kernel_are_compared():
    slow, fast = small(LRB1=[7, 7]), small()
    saved = judge(slow, MACHINE).cycles - judge(fast, MACHINE).cycles
    assert saved > 0 and f"<li>{saved} (" in page([("slow", slow), ("fast", fast)], MACHINE)


def test_the_loops_of_an_assembly_kernel_go_by_their_labels():
    head, loop = ASSEMBLY.replace("COUNT", "0").removesuffix("  s_endpgm\n").split(".LBB0_1:")
    second = loop.replace("LBB0_1", "LBB0_2")
    schedule = read_schedule(f"{head}.LBB0_1:{loop}.LBB0_2:{second}  s_endpgm\n").schedule
    assert "x, loop .LBB0_2" in page([("x", schedule)], MACHINE)
    assert "# Loop .LBB0_2:" in listing(schedule, MACHINE)
    assert "Loop .LBB0_2" in trace(schedule, MACHINE)


def test_kernels_that_only_share_a_name_are_not_compared():
    other = read_schedule(ASSEMBLY.replace("COUNT", "0").replace("ds_write_b128 v0, v[12:15]", "s_nop 0")).schedule
    assert "Another kernel" in page([("first", assembly()), ("second", other)], MACHINE)
    assert "Another kernel" not in page([("first", assembly()), ("second", assembly(1))], MACHINE)


def test_the_mfmas_of_the_other_waves_are_drawn(monkeypatch):
    shared = profile(bodies(small(), MACHINE)[0], MACHINE, Occupancy(2, 1))
    monkeypatch.setattr("synth.report.subject.profiles", lambda *_: [shared])
    html = page([("small", small())], MACHINE)
    assert html.count('class="mark other"') >= html.count('class="mark mfma"') == 8


def test_the_ruler_has_ticks_before_the_page_is_laid_out(show):
    tab = show(page([("small", small())], MACHINE).replace("<body>", "<body hidden>"))
    assert tab.box("#ruler")["width"] == 0
    assert len(tab.texts(".tick")) > 2


def test_zoom_by_button_and_by_dragging(show):
    tab = show(page([("baseline", tile_baseline())], MACHINE))
    lane = tab.box("#ruler")
    tab.click('[data-zoom="2"]')
    assert tab.box("#ruler")["width"] > 1.9 * lane["width"]
    tab.click('[data-zoom="0"]')
    assert tab.box("#ruler") == lane
    for kind, share in (("Pressed", 0.5), ("Released", 0.6)):
        tab.mouse(kind, lane["x"] + share * lane["width"], lane["y"] + 5)
    zoomed = tab.box("#ruler")
    assert (lane["x"] - zoomed["x"]) / zoomed["width"] == pytest.approx(0.5, abs=0.02)
    assert zoomed["width"] > 9 * lane["width"]


def test_a_violation_is_listed_and_flagged_at_its_instruction(show):
    violation = judge(racy(), MACHINE).violations[0]
    tab = show(page([("racy", racy())], MACHINE))
    assert violation.message in tab.texts(".violations li")[0]
    offender = tab.box(f'.offends[data-tip*="{violation.places[0]}"]')
    assert tab.box('[data-flags~="1"]')["x"] == offender["x"]
    tab.click('[data-flags~="1"]')
    assert violation.message in tab.texts("#pinned")[0]


def sites(tab, selector):
    """The track and the name of each match."""
    name = 'each => [each.closest(".track").querySelector("h3").firstChild.data, each.dataset.name]'
    return [tuple(pair) for pair in tab.value(f"[...document.querySelectorAll('{selector}')].map({name})")]


@pytest.mark.parametrize(
    "size", [(1024, 640), *(pytest.param(size, marks=pytest.mark.slow) for size in [(1600, 1000), (480, 480)])]
)
def test_a_race_across_code_paths_shows_both_instructions(show, size):
    first = judge(across_paths(), MACHINE).violations[0]
    assert (first.kind, first.places) == ("across-code-paths", ("GRA[1]", "LRA0[1]"))
    tab = show(page([("x", across_paths())], MACHINE), width=size[0], height=size[1])
    tab.click('[data-flag="1"]')
    assert sites(tab, ".source") == [("x, code path 0", "GRA[1] at slot 3")]
    assert sites(tab, ".target.read") == [("x, code path 1", "LRA0[1] at slot 0")]
    assert first.message in tab.texts("#pinned")[0] and all(tab.in_view(".source, .target, .call"))
    tab.hover(".source")
    assert tab.texts("#tip")[0] and all(tab.in_view(".source, .target, .call"))


@pytest.mark.parametrize("schedule", [racy, lambda: assembly(1)], ids=["at the right edge", "an MFMA"])
def test_each_instruction_of_a_violation_is_named_in_full_and_hides_nothing(show, schedule):
    tab = show(page([("x", schedule())], MACHINE), width=700, height=500)
    tab.click('[data-flag="1"]')
    assert sorted(tab.texts(".call")) == sorted(name for _, name in sites(tab, ".source, .target"))
    calls, marks = (
        tab.value(f'[...document.querySelectorAll("{css}")].map(each => each.getBoundingClientRect().toJSON())')
        for css in (".call", ".mark")
    )
    for call in calls:
        assert tab.box(".track .label")["right"] <= call["left"] and call["right"] <= tab.box("#chart")["right"]
        assert all(mark["bottom"] <= call["top"] or mark["top"] >= call["bottom"] for mark in marks)
    tab.press("Escape")
    assert not tab.texts(".calls")


def test_labels_are_whole_words_and_none_is_doubled():
    assert not re.search("branch:? branch", page([("x", small())], MACHINE))
    padded = read_schedule(ASSEMBLY.replace("COUNT)", "0)\n  s_nop 7")).schedule
    assert re.search(r'data-labels="line 10: s_nop 7[^"]*\nnop"', page([("x", padded)], MACHINE))


@pytest.mark.parametrize(("count", "last"), [(4, "parting 3"), (5, "2 more places")])
def test_a_parting_outlines_its_measured_mark(show, monkeypatch, count, last):
    class Parting(NamedTuple):
        step: int

        def __str__(self):
            return f"parting {self.step}"

    traced = replace(profiles(assembly(), MACHINE)[0], measured=Measured(500, (10, 10, 10, 400, 20, 4, 4, 42)))
    monkeypatch.setattr("synth.report.subject.profiles", lambda *_: [traced])
    monkeypatch.setattr("synth.report.cards.partings", lambda _: list(map(Parting, range(count))))
    tab = show(page([("traced", assembly())], MACHINE))
    assert tab.texts(".partings li")[3:] == [last]
    tab.click(".partings li:last-child button")
    assert tab.in_view(".source.wait") == [True, True] and tab.texts(".measured .source") == ["400: line 9"]


def test_names_too_close_to_write_are_counted(show):
    tab = show(page([("small", small())], MACHINE), width=700)
    tab.click('[data-zoom="2"]')
    tab.value("chart.scrollLeft = 0")
    tab.settle()
    names = tab.value('[...document.querySelectorAll(".name")].map(each => [each.offsetLeft, each.dataset.more])')
    assert any(more for _, more in names) and all(second[0] - first[0] >= 9 for first, second in pairwise(names))


@pytest.mark.slow
def test_dragging_over_ten_mfmas_shows_ten_and_names_every_instruction(show):
    tab = show(page([("baseline", tile_baseline())], MACHINE))
    boxes = tab.value('[...document.querySelectorAll(".mark.mfma")].map(each => each.getBoundingClientRect().toJSON())')
    for kind, box in (("Pressed", boxes[18]), ("Released", boxes[27])):
        tab.mouse(kind, box["x"] + box["width"] / 2, box["y"] + 5)
    tab.settle()
    whole = """[...document.querySelectorAll(".mark.mfma")].flatMap((each, index) => {
        const box = each.getBoundingClientRect();
        const left = document.querySelector(".track .label").getBoundingClientRect().right;
        return box.left >= left - 1 && box.right <= chart.getBoundingClientRect().right ? [index] : [];
    })"""
    assert tab.value(whole) == list(range(18, 28))
    marks = "[data-name]:not(.mfma)"
    shown = [text for text, seen in zip(tab.texts(marks), tab.in_view(marks), strict=True) if seen]
    assert len(shown) > 3 and all(shown) and sum(tab.in_view(".name")) == len(shown)


def test_a_tooltip_goes_on_scrolling_and_on_escape_and_a_click_pins_a_wait(show):
    tab, wait = show(page([("x", two_paths())], MACHINE), height=700), '.wait[data-tip*="SYNC[3]"]'
    for dismiss in (lambda: tab.press("Escape"), lambda: tab.value("scrollBy(0, 1)")):
        tab.mouse("Moved", 0, 0)
        tab.hover(wait)
        assert "SYNC[3] at slot 5" in tab.texts("#tip")[0]
        dismiss()
        tab.settle()
        assert tab.texts("#tip, .source") == [""]
    tab.click(wait)
    tab.hover(".mark.mfma")
    assert len(tab.texts(".source.load")) == 4 and "Awaits loads" in tab.texts("#pinned")[0]
    tab.press("Escape")
    assert not tab.texts(".source") and tab.box("#pinned")["height"] == 0


@pytest.mark.slow
def test_the_ruler_the_buttons_and_the_legend_stay_and_the_lanes_pan(show):
    tab = show(page([("x", two_paths())], MACHINE), height=400)
    tab.value("scrollTo(0, document.body.scrollHeight)")
    assert all(tab.in_view("[data-zoom], #ruler, .swatch"))
    tab.click('[data-zoom="2"]')
    before = tab.box("#ruler")["x"]
    tab.press("ArrowRight")
    assert before > tab.box("#ruler")["x"] == tab.box(".track .lane")["x"]
    slider = tab.box("#pan")
    for kind in ("Pressed", "Released"):
        tab.mouse(kind, slider["x"] + 1, slider["y"] + slider["height"] / 2)
    tab.settle()
    assert tab.value("chart.scrollLeft") == 0


@pytest.mark.slow
def test_the_largest_loss_and_each_cause_lead_to_their_instructions(show):
    tab = show(page([("small", small())], MACHINE))
    assert "load in flight, at SYNC[3] at slot 5" in tab.texts(".loss")[0]
    tab.click(".loss button")
    assert sites(tab, ".source.wait") == [("small", "SYNC[3] at slot 5")] and all(tab.in_view(".source"))
    tab.click("""td button:has([data-tip^="issuing loads"])""")
    first = sites(tab, ".source.load[data-name]")
    tab.click("#next")
    assert first and sites(tab, ".source.load[data-name]") not in ([], first) and all(tab.in_view(".source"))


@pytest.mark.slow
def test_assembly_is_drawn_by_its_lines(show):
    tab = show(page([("valid", assembly()), ("racy", assembly(1))], MACHINE))
    tab.hover(".mark.wait")
    assert [name for _, name in sites(tab, ".source")] == ["line 6 ds_write_b128", "line 7 ds_read_b128"]
    assert "line 10: v_mfma" in tab.texts("#tip")[0] and len(tab.texts(".store")) == 4
    tab.click('[data-flag="1"]')
    assert "line 10" in tab.value('document.querySelector(".source.offends").dataset.tip') and all(
        tab.in_view(".source")
    )


@pytest.mark.slow
def test_measured_cycles_stand_beside_the_models(show, monkeypatch):
    schedule = assembly()
    traced = replace(profiles(schedule, MACHINE)[0], measured=Measured(500, (10, 10, 10, 400, 20, 4, 4, 42)))
    monkeypatch.setattr("synth.report.subject.profiles", lambda *_: [traced])
    tab = show(page([("traced", schedule)], MACHINE))
    assert "500 were measured" in tab.texts(".card")[0]
    assert tab.box(".measured .wait")["width"] == pytest.approx(0.8 * tab.box("#ruler")["width"], abs=1)
    tab.hover(".measured .wait")
    assert "Measured: 400.0 cycles" in tab.texts("#tip")[0]


def test_a_schedule_that_cannot_be_timed_still_shows_its_violations(show):
    tab = show(page([("broken", untimeable())], MACHINE))
    assert any("mfmaReorder" in text for text in tab.texts(".violations li"))
    assert not tab.texts(".track")


def test_names_stay_text_and_each_code_path_has_a_track(show):
    tab = show(page([(MARKUP, two_paths())], MACHINE))
    assert tab.value("[document.title, document.images.length]") == [MARKUP, 0]
    assert [text.partition(", code path ")[0] for text in tab.texts("h3")] == [MARKUP, MARKUP]


def test_the_page_follows_the_colour_scheme(show):
    html, paper = page([("small", small())], MACHINE), "getComputedStyle(document.body).backgroundColor"
    assert show(html, scheme="light").value(paper) != show(html, scheme="dark").value(paper)


def test_a_result_embeds_as_one_frame():
    html = embedded(synth.baseline("64x64x64"))
    assert html.startswith("<iframe ") and html.count("<") == 2
    assert 'class="track"' in unescape(html)


def test_an_infeasible_result_embeds_its_reasons():
    result = synth.solve("64x64x64", max_cycles=10, time_limit=0.3)
    text = unescape(unescape(embedded(result)))
    assert result.reasons and result.conflict
    assert all(line in text for line in ("infeasible", *result.reasons, *result.conflict.values(), *result.remedies))


def test_the_command_compares_a_record_with_a_pasted_function(tmp_path, monkeypatch):
    record, output = tmp_path / "racy.json", tmp_path / "out.html"
    record.write_text(json.dumps(schedule_record(racy())))
    pasted = EXAMPLES / "pasted_function.txt"
    monkeypatch.setattr(sys, "argv", ["synth", "report", str(record), str(pasted), "--layout", "TN", "-o", str(output)])
    with pytest.raises(SystemExit) as stop:
        main()
    html = output.read_text(encoding="utf-8")
    assert stop.value.code == 0
    assert "Violations of racy.json" in html and "<h3>pasted_function.txt" in html
