"""What a kernel's descriptor and metadata say that it takes of a compute unit."""

import re
from typing import NamedTuple

from synth.families.assembly.statement import FILE_SIZES

# The hardware allocates vector registers in these, and a code object counts them so.
GRANULE = 8
_FIELDS = ("next_free_vgpr", "accum_offset", "next_free_sgpr", "group_segment_fixed_size")


class Resources(NamedTuple):
    """None is what the file does not say."""

    # Per lane, both vector files together, and the first of them that is an accumulator.
    registers: int | None = None
    accumulator_offset: int | None = None
    sgprs: int | None = None
    # A launch may add to these, as Triton's does.
    lds_bytes: int | None = None
    threads: int | None = None

    @property
    def allocation(self) -> dict[str, int] | None:
        """Per register file, how many of its registers the kernel may use."""
        if self.registers is None or self.accumulator_offset is None or self.sgprs is None:
            return None
        vgprs = min(self.registers, self.accumulator_offset)
        return {"v": vgprs, "a": self.registers - vgprs, "s": min(self.sgprs, FILE_SIZES["s"])}


def declared_resources(text: str) -> dict[str, Resources]:
    """By the name of each kernel that has a descriptor."""
    threads, size = {}, None
    names = []
    for key, value in re.findall(r"\.(max_flat_workgroup_size|symbol):[ \t]*['\"]?([^\s'\"]+)", text):
        if key == "symbol":
            names.append(re.sub("[.@]kd$", "", value))
        elif value.isdecimal():
            size = int(value[:6])
        # The two keys come in either order.
        if names and size:
            threads[names.pop()], size = size, None
    found = {}
    for block in re.split(r"^[ \t/]*\.amdhsa_kernel[ \t]+", text, flags=re.MULTILINE)[1:]:
        name = "".join(block.split(maxsplit=1)[:1])
        registers, offset, sgprs, lds = (_figure(block, field) for field in _FIELDS)
        found[name] = Resources(registers, offset, sgprs, lds, threads.get(name))
    return found


def declaration(name: str, resources: Resources) -> list[str]:
    """The lines that `declared_resources` reads these from."""
    fields = (f".amdhsa_{field} {value}" for field, value in zip(_FIELDS, resources, strict=False) if value is not None)
    threads = [f".max_flat_workgroup_size: {resources.threads}", f".symbol: {name}.kd"] if resources.threads else []
    return [f".amdhsa_kernel {name}", *fields, *threads]


def _figure(block: str, field: str) -> int | None:
    found = re.search(
        rf"\.amdhsa_{field}[ \t]+(0x[0-9a-fA-F]{{1,8}}|[1-9][0-9]{{0,8}}|0)[ \t]*(?:$|;|//|/\*)", block, re.M
    )
    return int(found[1], 0) if found else None
