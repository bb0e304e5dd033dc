"""One side's tile in LDS, and the elements that each lane reads from it to feed the matrix instructions."""

from dataclasses import dataclass
from enum import StrEnum
from math import lcm

from synth.errors import InputError, unknown_choice
from synth.layout.recovery import MAX_POINTS
from synth.loop.machine import WIDE_READ_BYTES

# ds_read_b64_tr_b16 transposes within each run of this many lanes.
TRANSPOSE_LANES = 16


class Storage(StrEnum):
    K_CONTIGUOUS = "k-contiguous"
    # Rows are contiguous (TLU), and a lane reads a vector of them at one K.
    TRANSPOSED = "transposed"
    # Rows are contiguous, and ds_read_b64_tr_b16 turns them.
    TRANSPOSING_READS = "transposing-reads"


@dataclass(frozen=True, kw_only=True)
class OperandTile:
    """`rows` (M or N) by `depth` (K) elements in one buffer, each lane reading `read_bytes` at a time."""

    rows: int
    depth: int
    element_bits: int
    mfma_m: int
    mfma_k: int
    wave_size: int = 64
    read_bytes: int = WIDE_READ_BYTES
    storage: Storage = Storage.K_CONTIGUOUS

    def __post_init__(self) -> None:
        for what, value, choices in (
            ("element width in bits", self.element_bits, (4, 8, 16, 32)),
            ("MFMA M", self.mfma_m, (16, 32)),
            ("wave size", self.wave_size, (32, 64)),
            ("read width in bytes", self.read_bytes, (2, 4, 8, 16)),
            ("storage", self.storage, tuple(Storage)),
        ):
            if value not in choices:
                raise unknown_choice(what, value, map(str, choices))
        self._check_reads()
        self._check_extents()

    def _check_reads(self) -> None:
        if not self.vector:
            raise InputError(f"a read of {self.read_bytes} bytes splits an element: read {self.element_bits // 8}")
        if self.mfma_k < self._k_groups or self.mfma_k.bit_count() != 1:
            raise InputError(f"lanes cannot share an MFMA K of {self.mfma_k}: use a power of two from {self._k_groups}")
        if self.storage == Storage.TRANSPOSING_READS and (self.element_bits, self.read_bytes) != (16, 8):
            raise InputError("transposing reads take 8 bytes of 16-bit elements: use those, or narrow reads")

    def _check_extents(self) -> None:
        for what, extent, unit in (
            ("rows", self.rows, self._block_rows),
            ("depth", self.depth, lcm(self.mfma_k, self._k_groups * self._k_run)),
        ):
            if extent < 1 or extent % unit:
                raise InputError(
                    f"a tile's {what} of {extent} is not a whole number of reads: use a multiple of {unit}"
                )
        if self.elements > MAX_POINTS:
            raise InputError(f"a tile of {self.rows}x{self.depth} passes the limit of {MAX_POINTS} elements: shrink it")

    @property
    def elements(self) -> int:
        return self.rows * self.depth

    @property
    def k_contiguous(self) -> bool:
        return self.storage == Storage.K_CONTIGUOUS

    @property
    def line(self) -> int:
        """The extent of the contiguous dimension."""
        return self.depth if self.k_contiguous else self.rows

    @property
    def vector(self) -> int:
        """Elements in one lane's read."""
        return 8 * self.read_bytes // self.element_bits

    def position(self, row: int, col: int) -> int:
        """An element's address when the tile has no pad or swizzle."""
        return row * self.depth + col if self.k_contiguous else col * self.rows + row

    def coordinate(self, position: int) -> tuple[int, int]:
        line, within = divmod(position, self.line)
        return (line, within) if self.k_contiguous else (within, line)

    def reads(self) -> list[list[int]]:
        """For each read instruction that the tile takes, the position of every lane's first element."""
        lanes = [self.position(*self._first_element(lane)) for lane in range(self.wave_size)]
        k_per_read = 1 if self.storage == Storage.TRANSPOSED else self.vector
        origins = [
            self.position(row, col + within)
            for row in range(0, self.rows, self._block_rows)
            for col in range(0, self.depth, self._k_groups * self._k_run)
            for within in range(0, self._k_run, k_per_read)
        ]
        return [[origin + lane for lane in lanes] for origin in origins]

    def _first_element(self, lane: int) -> tuple[int, int]:
        k_group, row = divmod(lane, self.mfma_m)
        col = k_group * self._k_run
        if self.k_contiguous:
            return row, col
        if self.storage == Storage.TRANSPOSED:
            return row * self.vector, col
        k, first_row = divmod(lane % TRANSPOSE_LANES * self.vector, TRANSPOSE_LANES)
        return row - row % TRANSPOSE_LANES + first_row, col + k

    @property
    def _k_groups(self) -> int:
        """Lanes that share a row and hold different K."""
        return self.wave_size // self.mfma_m

    @property
    def _k_run(self) -> int:
        """Consecutive K in one lane. Past 16 bytes the lanes take turns; a wide read may serve several MFMAs."""
        run = min(self.mfma_k // self._k_groups, 8 * WIDE_READ_BYTES // self.element_bits)
        return run if self.storage == Storage.TRANSPOSED else max(run, self.vector)

    @property
    def _block_rows(self) -> int:
        return self.mfma_m * (self.vector if self.storage == Storage.TRANSPOSED else 1)
