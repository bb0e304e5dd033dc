"""Installs the committed files as a user would, and runs the command far from the checkout. Needs a package index."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]
QUICK = ("--time-limit", "1")

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout"),
]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(params=[sys.executable, "python3.13"], ids=["running", "3.13"])
def python(request, tmp_path):
    # A version manager's shim can be on PATH with no interpreter behind it.
    probe = [request.param, "-c", "import ensurepip"]
    if not shutil.which(request.param) or subprocess.run(probe, cwd=tmp_path, capture_output=True).returncode:
        pytest.skip(f"no {request.param} on PATH can make a virtual environment")
    return request.param


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution of a clone, so that stale build files cannot hide a gap in either."""
    clone = tmp_path_factory.mktemp("clone")
    run("git", "clone", "--quiet", ROOT.as_uri(), ".", cwd=clone)
    run(sys.executable, "-m", "build", cwd=clone)
    (path,) = (clone / "dist").glob("*.whl")
    return path


def test_the_wheel_holds_every_source_and_data_file(wheel):
    clone = wheel.parents[1]
    sources = run("git", "ls-files", "synth", "models", cwd=clone).splitlines()
    with ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {name if name.startswith("synth/") else f"synth/{name}" for name in sources}


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_works(python, source, request, tmp_path):
    requirement = request.getfixturevalue("wheel") if source == "wheel" else f"git+{ROOT.as_uri()}"
    programs = tmp_path / "venv" / "bin"
    run(python, "-m", "venv", "venv", cwd=tmp_path)
    run(programs / "pip", "install", "--quiet", "--no-compile", requirement, cwd=tmp_path)

    def synth(*arguments):
        return run(programs / "synth", *arguments, cwd=tmp_path)

    assert "MFMA" in synth("solve", "256x256x64", *QUICK)

    page = synth("solve", "64x64x64", "--format", "html", *QUICK)
    assert "<style" in page and "<script" in page

    synth("solve", "128x192x64_16bit_TN", "--format", "json", "-o", "result.json", *QUICK)
    assert json.loads(synth("check", "result.json", "--json"))["valid"]

    synth("golden", "result.json", "-o", "goldens")
    (tests,) = (tmp_path / "goldens").glob("test_*.py")
    assert "def test_" in tests.read_text()
