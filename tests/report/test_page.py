import json
import sys
from html import unescape

import pytest

import synth
from synth.cli import main
from synth.families import judge, schedule_record
from synth.report.page import embedded, page
from tests.inputs.samples import EXAMPLES
from tests.report.browser import CHROMIUM, chromium
from tests.report.subjects import MACHINE, racy, small, tile_baseline, two_paths, untimeable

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
    assert f"{int(long - short):,} (" in tab.texts(".card")[1]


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
    tab.click(".violations button")
    assert violation.message in tab.texts("#tip")[0]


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
