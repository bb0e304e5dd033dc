import importlib.util
import sys
from pathlib import Path

import pytest

import synth

EXAMPLE = Path(__file__).parents[1] / "examples" / "triton_gemm.py"


def test_without_triton_the_call_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "triton", None)
    with pytest.raises(synth.InputError, match=r"gemm-synth\[triton\]"):
        synth.triton.enable()


@pytest.fixture
def compiled(monkeypatch, tmp_path):
    """Compiles the example, with a cache of its own."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    module = importlib.util.module_from_spec(spec := importlib.util.spec_from_file_location("example", EXAMPLE))
    spec.loader.exec_module(module)
    yield module.compiled
    synth.triton.disable()


def fail(*_, **__):
    raise RuntimeError("out of order")


@pytest.mark.slow
@pytest.mark.filterwarnings("error::synth.triton.UnchangedKernelWarning")
def test_a_kernel_is_rescheduled_once_and_only_while_enabled(compiled, monkeypatch, tmp_path):
    before = compiled().asm
    synth.triton.enable(time_limit=1)
    after = compiled().asm
    (code := tmp_path / "fast.hsaco").write_bytes(after["hsaco"])
    verdict = synth.check(code, against=before["amdgcn"])
    assert verdict.valid
    assert verdict.cycles < 0.85 * verdict.details["original_cycles"]
    monkeypatch.setattr(synth.triton, "solve", fail)
    synth.triton.enable(time_limit=1)
    assert compiled().asm["hsaco"] == after["hsaco"]
    synth.triton.disable()
    assert compiled().asm["hsaco"] == before["hsaco"]


@pytest.mark.slow
@pytest.mark.parametrize(("arch", "cause"), [("gfx90a", "gfx90a cannot be read"), ("gfx942", "out of order")])
def test_a_kernel_that_cannot_be_handled_compiles_as_before(arch, cause, compiled, monkeypatch):
    before = compiled(64, 32, arch).asm["amdgcn"]
    monkeypatch.setattr(synth.triton, "solve", fail)
    synth.triton.enable()
    with pytest.warns(synth.triton.UnchangedKernelWarning, match=f"gemm keeps Triton's code: .*{cause}"):
        assert compiled(64, 32, arch).asm["amdgcn"] == before


@pytest.mark.slow
def test_an_earlier_hook_goes_on_working(compiled, monkeypatch):
    from triton import knobs

    calls = []

    def earlier(*arguments):
        calls.append(len(arguments))
        return "key", "digest"

    monkeypatch.setattr(knobs.runtime, "add_stages_inspection_hook", earlier)
    synth.triton.enable(time_limit=0.1)
    compiled(64, 32)
    synth.triton.disable()
    assert sorted(calls) == [0, 5]
    assert knobs.runtime.add_stages_inspection_hook is earlier
