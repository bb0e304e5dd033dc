import tomllib
from statistics import fmean

import pytest

import synth
from synth.checker.calibration import Fit, calibrated
from synth.checker.comparison import share_located
from synth.inputs.options import NO_OPTIONS
from synth.inputs.traces import traced_loops
from synth.loop.machine import Machine, architectures, builtin_machine, machine_text, read_machine
from tests.families.assembly.traces import GFX950, MFMA, loop, rows, write_trace
from tests.reference import SHARED, needs_reference

BODIES = [loop(2), loop(8), loop(8, 16, in_flight=16), [*[MFMA, MFMA, "s_barrier"] * 3, MFMA]]


def traces_on(figures, folder):
    truth = GFX950.with_figures(figures)
    return [write_trace(folder, rows(body, truth), name=f"ui_output_{index}") for index, body in enumerate(BODIES)]


@pytest.mark.parametrize(
    "figures", [{}, {"loads.service": 200}, {"loads.latency": 1000}, {"issue.barrier": 20}], ids=str
)
def test_it_finds_the_figure_that_made_the_traces_and_leaves_the_rest(run, tmp_path, figures):
    ran = run("calibrate", *traces_on(figures, tmp_path), "-o", tmp_path / "machine.toml")
    found = read_machine(tmp_path / "machine.toml")
    assert (ran.status, found.with_figures({})) == (0, GFX950.with_figures(figures))
    assert all(found.ranges[name][0] < value < found.ranges[name][1] for name, value in figures.items())
    assert all(found.ranges[name] == ends for name, ends in GFX950.ranges.items() if name not in figures)
    assert "0.0% after" in ran.err and ("mean error: 0.0% before" in ran.err) == (not figures)


def test_a_kernel_is_solved_for_the_calibrated_machine(run, tmp_path):
    run("calibrate", *traces_on({"loads.service": 200}, tmp_path), "-o", tmp_path / "machine.toml")
    assert synth.solve("128x128x64", machine=tmp_path / "machine.toml", time_limit=0.1).lower_bound == 8 * 200


def test_it_refuses_assembly_and_keeps_its_inputs(run, tmp_path):
    (tmp_path / "gemm.s").write_text("\n".join(["top:", *loop(), "s_cbranch_scc0 top", "s_endpgm"]))
    assert "gemm.s: it is no thread trace" in run("calibrate", tmp_path / "gemm.s").err
    code = write_trace(tmp_path, rows(loop())) / "code.json"
    assert "already an input" in run("calibrate", code, "-o", code).err
    assert "already an input" in run("calibrate", code.parent, "-o", code).err


@pytest.mark.parametrize("arch", architectures())
def test_a_written_machine_reads_back(arch):
    machine = builtin_machine(arch).model_copy(update={"name": 'the "lab" \\ GPU\nü'})
    assert Machine.model_validate(tomllib.loads(machine_text(machine, {"loads.service": "fitted"}))) == machine


@needs_reference
def test_calibration_puts_the_cycles_that_hipblaslt_loses_where_they_were_measured():
    loops = traced_loops([SHARED / "traces/gfx950_hipblaslt_256x256x64_bf16"], None, NO_OPTIONS).loops
    assert share_located(loops[0].on(calibrated(GFX950, Fit(GFX950).figures(loops)))) > 2 / 3


@pytest.mark.slow
@needs_reference
def test_each_triton_trace_is_predicted_from_the_others():
    loops, fit = traced_loops(sorted(SHARED.glob("traces/*triton*")), None, NO_OPTIONS).loops, Fit(GFX950)
    machines = [calibrated(GFX950, fit.figures([other for other in loops if other is not one])) for one in loops]
    errors = [one.on(machine).cycles / one.measured.cycles - 1 for one, machine in zip(loops, machines, strict=True)]
    assert len(errors) == 6 and fmean(map(abs, errors)) < 0.12
