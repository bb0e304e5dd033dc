"""The copy of TensileLite that `--against` names."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from synth.errors import InputError
from synth.patches.source import Source

# The commit of ROCm/rocm-libraries for whose interface we generate code.
REVISION = "0039a95"
WRITTEN_FOR = f"Written for TensileLite {REVISION}."

# From each folder that a user may name, the way to the package Tensile.
_WAYS = ("Tensile", ".", "tensilelite/Tensile", "projects/hipblaslt/tensilelite/Tensile", "..", "../..")


@dataclass(frozen=True)
class Checkout:
    # The file or folder that was named.
    path: Path
    # The folder Tensile. None if one file was named, which is then all that may change.
    package: Path | None

    @classmethod
    def at(cls, given: str | os.PathLike[str]) -> Self:
        if not os.path.exists(given):  # noqa: PTH110 (it takes any name)
            raise InputError(f"{str(given)[:200]!r} does not exist: name TensileLite's folder, or a CustomSchedule.py")
        path = Path(given).resolve()
        if not path.is_dir():
            return cls(path, None)
        for package in ((path / way).resolve() for way in _WAYS):
            if os.path.isdir(package / "Components"):  # noqa: PTH112
                return cls(path, package)
        raise InputError(f"{given} holds no Tensile/Components: name TensileLite's folder, or a CustomSchedule.py")

    def find(self, name: str) -> Source | None:
        """A file by its path inside the package, such as "Components/Subtile/Kernel.py", if it is there."""
        return Source.read(self.package / name) if self.package and (self.package / name).is_file() else None

    def target(self, name: str) -> Source:
        """A file to write inside the package, whether or not it is there yet."""
        if self.package is None:
            raise InputError(f"this patch needs Tensile/{name}: give --against TensileLite's folder, not one file")
        return self.find(name) or Source((self.package / name).resolve())
