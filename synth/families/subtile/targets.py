"""What TensileLite's Subtile generator does on each architecture, read from models/subtile.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Target(NamedTuple):
    tensor_loads: bool
    wave_sizes: list[int]
    snakes: bool
    read_addresses: int
    transposing: bool
    adapter: bool


@cache
def targets() -> dict[str, Target]:
    tables = tomllib.loads((files("synth.models") / "subtile.toml").read_text(encoding="utf-8"))
    return {arch: Target(**table) for arch, table in tables.items()}


def usual_arch(*, tensor_loads: bool) -> str:
    return next(arch for arch, target in targets().items() if target.tensor_loads == tensor_loads)
