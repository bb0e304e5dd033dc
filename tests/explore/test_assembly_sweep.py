import json
import subprocess
import sys

import pytest

from synth.families.assembly.llvm import find_tool
from tests.families.assembly.texts import HERE, MFMA, looped


def stalling(name, reads):
    """Each read is awaited at once, so more of them leave more to be won."""
    body = "".join(
        f"ds_read_b64 v[{2 * n}:{2 * n + 1}], v40; s_waitcnt 0; {MFMA.replace('60:61', f'{2 * n}:{2 * n + 1}')};"
        for n in range(reads)
    )
    return f".type {name},@function\n" + looped(body, f"{name}:")


def swept(run, source, folder):
    done = run("sweep", source, "-o", folder, "--jobs", 1, "--time-limit", 0.5)
    assert done.status == 0, done.err
    return done.err, json.loads((folder / "table.json").read_text())["rows"]


def test_a_folder_is_ranked_by_the_cycles_won(run, tmp_path):
    (tmp_path / "kernels/deeper").mkdir(parents=True)
    long_name = "Cijk_" + "MT256x256_" * 40
    files = {"a.s": stalling("little", 2), "deeper/b.s": stalling(long_name, 6), "c.s": "s_endpgm\n", "notes.txt": "?"}
    for name, text in files.items():
        (tmp_path / "kernels" / name).write_text(text)
    said, rows = swept(run, tmp_path / "kernels", tmp_path / "out")
    assert [(row["name"], row["status"] == "refused") for row in rows] == [
        (long_name, False),
        ("little", False),
        ("c.s", True),
    ]
    assert said.index(long_name) < said.index("little") < said.index("it has no MFMA")
    assert f"{rows[0]['baseline_cycles'] - rows[0]['cycles']:,} of {rows[0]['baseline_cycles']:,} cycles" in said
    assert "2 from earlier runs" in swept(run, tmp_path / "kernels", tmp_path / "out")[0]


@pytest.mark.slow
def test_the_results_become_goldens(run, tmp_path):
    (tmp_path / "kernel.s").write_text(stalling("little", 3))
    swept(run, tmp_path / "kernel.s", tmp_path / "out")
    assert run("golden", tmp_path / "out", "-o", tmp_path / "goldens", "--resolve").status == 0
    tested = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path / "goldens", capture_output=True, text=True
    )
    assert "4 passed" in tested.stdout, tested.stdout


def test_a_folder_without_assembly_is_refused(run, tmp_path):
    status, _, said = run("sweep", tmp_path, "-o", tmp_path / "out")
    assert (status, "holds no assembly" in said) == (2, True)


@pytest.mark.slow
def test_each_kernel_of_a_code_object_is_stored_without_the_others(run, tmp_path):
    target = ["-x", "cl", "-cl-std=CL2.0", "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O3"]
    subprocess.run([find_tool("clang"), *target, HERE / "gemm.cl", "-o", tmp_path / "all.co"], check=True)
    _, rows = swept(run, tmp_path / "all.co", tmp_path / "out")
    checked = map(json.loads, run("check", tmp_path / "all.co", "--json").out.splitlines())
    assert {row["name"]: row["baseline_cycles"] for row in rows} == {one["name"]: one["cycles"] for one in checked}
    for row in rows:
        assert (tmp_path / "out" / row["file"]).read_text().count("s_endpgm") in (3, 6)
        assert run("check", tmp_path / "out" / row["file"]).status == 0
