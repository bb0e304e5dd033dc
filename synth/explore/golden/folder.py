"""A folder of golden tests: what it would hold with some results, how that differs from today, and writing it."""

from collections.abc import Iterator, Mapping
from difflib import unified_diff
from pathlib import Path

from synth.errors import InputError
from synth.explore.golden.records import Golden
from synth.explore.golden.settings import PLAIN, SETTINGS_FILE, Settings
from synth.explore.golden.templates import PLAIN_FILE, plain_source
from synth.explore.golden.tensile import TENSILE_FILES, tensile_sources
from synth.files import make_folder, read_text, write_atomically
from synth.inputs.documents import located, read_json
from synth.report.summary import number

DATA = "data"


class GoldenFolder:
    """The goldens that a folder has stay in it, unless a new one of the same name takes their place."""

    def __init__(self, path: Path, stored: Mapping[str, Golden], new: Mapping[str, Golden], settings: Settings) -> None:
        self._path, self._stored, self._new = path, stored, new
        # None removes a file: the tests of a style that is given up.
        wanted: dict[str, str | None] = {}
        for name, golden in new.items():
            wanted |= {f"{DATA}/{name}.json": golden.data(), f"{DATA}/{name}.txt": golden.text()}
        wanted |= dict.fromkeys([PLAIN_FILE, *TENSILE_FILES.values()])
        wanted |= _sources(dict(sorted({**stored, **new}.items())), settings)
        wanted[SETTINGS_FILE] = settings.model_dump_json(indent=1) + "\n"
        present = {file: read_text(path / file) if (path / file).exists() else None for file in wanted}
        self._changes = {file: (present[file], text) for file, text in wanted.items() if present[file] != text}

    @property
    def changed_files(self) -> list[str]:
        return list(self._changes)

    @property
    def overwritten_files(self) -> list[str]:
        return [file for file, (before, _) in self._changes.items() if before is not None]

    def differences(self) -> Iterator[str]:
        for file, (before, after) in self._changes.items():
            if before is None or after is None:
                yield f"{self._path / file} {'is missing' if before is None else 'belongs to another style'}\n"
                continue
            yield from unified_diff(_lines(before), _lines(after), f"{self._path / file}", f"{file} (new)", n=2)

    def slowdowns(self) -> list[str]:
        """A line for each new golden that takes more cycles than the safe one that it would replace."""
        lines = []
        for name, golden in self._new.items():
            if f"{DATA}/{name}.json" in self.overwritten_files:
                before = self._stored[name].safe_cycles(golden.result.machine)
                if before is not None and golden.cycles > before:
                    lines.append(f"{name}: {number(golden.cycles)} cycles, slower than the {number(before)} stored")
        return lines

    def write(self) -> None:
        make_folder(self._path / DATA)
        for file, (_, text) in self._changes.items():
            if text is None:
                (self._path / file).unlink()
            else:
                write_atomically(self._path / file, text)


def stored_goldens(folder: Path) -> dict[str, Golden]:
    goldens = {}
    for path in sorted((folder / DATA).glob("*-*.json")):
        record = read_json(path)
        with located(str(path)):
            golden = goldens[path.stem] = Golden.from_record(record)
            # The name goes into Python source.
            if golden.name != path.stem:
                raise InputError(f"this golden's name is {golden.name}: rename it and its text, or delete them")
    return goldens


def _sources(goldens: Mapping[str, Golden], settings: Settings) -> dict[str, str]:
    """Each test file's text, by its name."""
    if settings.style == PLAIN:
        return {PLAIN_FILE: plain_source(goldens, settings)}
    return tensile_sources(goldens, settings)


def _lines(text: str) -> list[str]:
    """JSON holds a paths text as one string, which is cut at its line ends too."""
    return [line + "\n" for line in text.replace("\\n", "\n").splitlines()]
