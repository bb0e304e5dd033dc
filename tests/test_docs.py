"""Runs the commands and the Python of the README and the manual, page by page."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TIMED = ("solve", "search", "sweep", "layout")


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    """A synopsis, which has options in brackets, is no command."""
    lines = [line for language, text in blocks(page) if language in ("", "sh") for line in text.splitlines()]
    return [shlex.split(found[1], comments=True) for line in lines if (found := re.match(r"synth ([^\[]*)$", line))]


def transcripts():
    """Only the README's first is quick enough for every run."""
    found = [(page, text) for page in PAGES for _, text in blocks(page) if text.startswith("$ synth ")]
    return [
        pytest.param(text, id=f"{page.name}-{index}", marks=[pytest.mark.slow] if index else [])
        for index, (page, text) in enumerate(found)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_the_commands_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    (tmp_path / "tests/goldens").mkdir(parents=True)
    shutil.copy(ROOT / "tests/goldens/kernels.jsonl", tmp_path / "tests/goldens")
    for words in commands(page):
        quick = ["--time-limit", "0.05"] if words[0] in TIMED else []
        done = subprocess.run(
            [sys.executable, "-m", "synth", *words, *quick], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == ("--max-cycles" in words), f"synth {shlex.join(words)}\n{done.stderr}"


@pytest.mark.parametrize("transcript", transcripts())
def test_a_transcript_shows_what_is_printed(transcript, run, tmp_path, monkeypatch):
    command, *shown = transcript.splitlines()
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    ran = run(*shlex.split(command)[2:])
    printed = iter((ran.out + ran.err).splitlines())
    assert [line for line in shown if line.strip() != "..." and line not in printed] == []


@pytest.mark.parametrize("name", ["commands.md", "layouts.md"])
def test_the_python_runs(name):
    snippets = [text for language, text in blocks(ROOT / "docs" / name) if language == "python"]
    assert snippets
    exec("\n".join(snippets), {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
