import json

import pytest

import synth
from synth.inputs.options import KernelOptions
from synth.inputs.schedules import read_schedule
from synth.loop.occupancy import Occupancy
from synth.report.summary import summary
from tests.families.assembly.traces import GFX950, MFMA, as_csv, as_json, loop, rows, write_trace
from tests.reference import SHARED, needs_reference

CODE = rows(loop(), GFX950.with_figures({"loads.latency": 1000}))
# The loop awaits both of its loads, of 96 cycles each, and then passes a wait and a barrier.
MODELLED, MEASURED = 600 + 192 + 12, 1000 + 192 + 12
TWO_BARRIERS = rows([*loop(), "s_barrier", *[MFMA] * 8])
FIRST, SECOND = (row[2] for row in TWO_BARRIERS if row[0] == "s_barrier")


def left_at(start, *barriers):
    return [(start + 1000 * turn, barriers[turn % 2]) for turn in range(6)]


@pytest.mark.parametrize("pattern", [".", "ui_output_*", "*/code.json", "*.csv"])
def test_every_form_gives_the_measured_cycles_beside_the_models(run, tmp_path, pattern):
    write_trace(tmp_path, CODE)
    path = tmp_path if pattern == "." else next(tmp_path.glob(pattern))
    ran = run("check", path, "--arch", "gfx950", "--json")
    record = json.loads(ran.out)
    assert (ran.status, record["name"], record["cycles"], record["measured_cycles"]) == (0, "gemm", MODELLED, MEASURED)


def test_check_and_the_page_name_where_the_two_part(run, tmp_path):
    folder = write_trace(tmp_path, CODE)
    parting = "line 3 (s_waitcnt): 1,092 cycles between two MFMAs, and 692 in the model"
    assert f"measured: {MEASURED:,} cycles, and the model is 33.2% low" in (told := run("check", folder).out)
    assert told.count("between two MFMAs") == 1 and parting in told
    assert parting in run("report", folder).out


@pytest.mark.parametrize(
    ("name", "text", "measured"),
    [
        ("excel.csv", "\ufeff" + as_csv(CODE), MEASURED),
        ("renamed.json", json.dumps({"code": CODE}, indent=2), MEASURED),
        ("code.json", as_json([*CODE[:2], *CODE[8:], *CODE[2:8]]), MEASURED),
        # Early versions have no idle cycles, of which each instruction here has one.
        ("code.json", as_json([row[:8] for row in CODE]), MEASURED - len(loop()) - 1),
    ],
    ids=["byte-order mark", "indented", "in order of execution", "eight fields"],
)
def test_a_trace_as_it_may_be_saved(tmp_path, name, text, measured):
    (tmp_path / name).write_text(text, newline="")
    assert synth.check(tmp_path / name).details["measured_cycles"] == measured


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("code.json", as_json(CODE)[:400], "cut short"),
        ("code.json", "", "cut short"),
        ("code.json", "[1, 2]", "no thread trace"),
        ("code.json", '{"traceEvents": []}', "no thread trace"),
        ("code.json", as_json([[1, 2, 3]]), "row 1 lacks the eight fields"),
        ("code.json", as_json(CODE[:10]), "is the trace cut short?"),
        ("code.json", as_json([[*row[:6], 0, 0, 0, 0] for row in CODE]), "no instruction that ran"),
        ("code.json", as_json([[*row[:6], -1, *row[7:]] for row in CODE]), "where a count belongs"),
        ("code.json", as_json(CODE).replace(MFMA, "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], 0"), "no MFMA"),
        ("code.json", as_json([*CODE[:6], *CODE[11:]]), "rows are missing"),
        ("stats.csv", as_csv([*CODE, *CODE]), "two rows for the address"),
        ("stats.csv", as_csv(CODE)[:400], "cut short"),
        ("stats.csv", as_csv(CODE).replace("Latency", "Time"), "no column Latency"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("command", ["check", "calibrate"])
def test_a_truncated_or_foreign_trace_is_refused(run, tmp_path, command, name, text, cause):
    (tmp_path / name).write_text(text, newline="")
    ran = run(command, tmp_path / name)
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err and name in ran.err


def test_statistics_that_a_spreadsheet_has_sorted_give_the_same(tmp_path):
    records = []
    for code in (CODE, sorted(CODE, key=lambda row: -row[7])):
        (tmp_path / "stats.csv").write_text(as_csv(code), newline="")
        records.append(synth.check(tmp_path / "stats.csv").record())
    assert records[0] == records[1]


def test_a_folder_must_hold_one_whole_trace_of_the_named_gpu(run, tmp_path):
    assert "holds no thread trace" in run("calibrate", tmp_path).err
    folder = write_trace(tmp_path, CODE, [[]])
    assert "no instruction of gfx942" in run("check", folder, "--arch", "gfx942").err
    (folder / "se0_sm0_sl0_wv0.json").write_text('{"wave": {"beg')
    assert "se0_sm0_sl0_wv0.json is cut short" in run("check", folder).err
    write_trace(tmp_path, CODE, name="ui_output_agent_1_dispatch_2")
    assert "it holds 2 traces" in run("check", tmp_path).err


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (left_at(104, FIRST, SECOND), Occupancy(1, 2)),
        (left_at(104, SECOND, FIRST), Occupancy(1, 2, staggered=True)),
        (left_at(400, FIRST, SECOND), Occupancy(2, 1)),
    ],
)
def test_the_waves_files_tell_how_they_share_a_simd(tmp_path, other, expected):
    folder = write_trace(tmp_path, TWO_BARRIERS, [left_at(100, FIRST, SECOND), other])
    for path in (folder, *tmp_path.glob("*.csv")):
        assert read_schedule(path).schedule.kernel.occupancy(GFX950) == expected
    assert read_schedule(folder, None, KernelOptions(waves=1)).schedule.kernel.occupancy(GFX950) == Occupancy()


def test_a_solved_trace_keeps_its_waves_even_when_stored(tmp_path):
    folder = write_trace(tmp_path, TWO_BARRIERS, [left_at(100, FIRST, SECOND), left_at(104, SECOND, FIRST)])
    result = synth.solve(folder, time_limit=0.1)
    assert result.cycles <= result.baseline_cycles == synth.check(folder).cycles
    assert "the solver only approximates" in summary(result)
    stored = synth.Result.from_record(json.loads(json.dumps(result.record())))
    assert stored.schedule.kernel.occupancy(GFX950) == Occupancy(1, 2, staggered=True)


def test_the_text_of_a_solved_trace_keeps_its_architecture_and_its_waves(tmp_path):
    folder = write_trace(tmp_path, TWO_BARRIERS, [left_at(100, FIRST, SECOND), left_at(400, FIRST, SECOND)])
    result = synth.solve(folder, time_limit=0.1, arch="gfx950")
    kernel = read_schedule(result.text()).schedule.kernel
    assert (kernel.assumptions, kernel.occupancy(GFX950)) == ((), Occupancy(2, 1))
    assert synth.check(result.text()).cycles == result.cycles


@needs_reference
@pytest.mark.parametrize(
    ("name", "waves", "measured"),
    [
        ("gfx950_hipblaslt_256x256x64_bf16", 1, 2099),
        ("gfx942_tensile_256x224x64_bf16", 1, 8015),
        ("gfx942_hipkittens_256x256x64_bf16", 2, 4335),
    ],
)
def test_the_shipped_machines_predict_the_published_mfma_bound_traces(name, waves, measured):
    verdict = synth.check(SHARED / "traces" / name, arch=name.partition("_")[0])
    assert (verdict.details["waves"], round(verdict.details["measured_cycles"])) == (waves, measured)
    assert verdict.cycles == pytest.approx(measured, rel=0.03)
