"""The rules by which TensileLite fits a slot's paths between its MFMAs."""

from collections import defaultdict
from enum import Enum, auto

POSITIONS_PER_GAP = 2
POSITION_CAPACITY = 2


class Role(Enum):
    """What the rules need to know about an instruction."""

    READ = auto()
    LOAD = auto()
    M0 = auto()
    READ_WAIT = auto()
    LOAD_WAIT = auto()
    BARRIER = auto()
    OTHER = auto()


_WAITS = (Role.READ_WAIT, Role.LOAD_WAIT)
# The role that may not be in the same gap.
_RIVALS = {Role.M0: Role.LOAD, Role.LOAD: Role.M0}


class Positions:
    """The positions of one slot with at least two MFMAs, filled one path at a time."""

    def __init__(self, mfmas: int, read_to_wait_mfmas: int, *, multi_du: bool) -> None:
        self._last = POSITIONS_PER_GAP * (mfmas - 1) - 1
        self._distance = POSITIONS_PER_GAP * read_to_wait_mfmas
        self._multi_du = multi_du
        self._taken: list[list[Role]] = [[] for _ in range(self._last + 1)]
        # Per role and direction, where to look on from a position that has been found closed. None ever reopens.
        self._jumps: dict[tuple[Role, int], dict[int, int]] = defaultdict(dict)
        # Until a wait is placed, the slot's end stands in for one.
        self._last_for_read = self._last + 1 - self._distance
        self._first_for_wait = 0
        self._last_read = -1
        self._first_load_wait = self._last
        # Under multi-DU: the positions behind a wait_gr that its reads keep free of loads.
        self._fence = range(0)

    def runs_backwards(self, roles: list[Role]) -> bool:
        return Role.LOAD_WAIT in roles and not self._multi_du

    def place(self, roles: list[Role]) -> list[int]:
        """A position for each instruction of a path, never descending."""
        if self.runs_backwards(roles):
            return self._backwards(roles)
        positions = self._forwards(roles)
        if Role.LOAD_WAIT in roles:
            self._fence = range(self._first_load_wait + 1, self._last_read + 1)
        return positions

    def _backwards(self, roles: list[Role]) -> list[int]:
        positions, cursor = [], self._last
        for role in reversed(roles):
            positions.append(self._take(role, cursor, -1))
            cursor = positions[-1] - 1
        return positions[::-1]

    def _forwards(self, roles: list[Role]) -> list[int]:
        loads = 0 if Role.LOAD_WAIT in roles else roles.count(Role.LOAD)
        last_for_load = self._last - roles[::-1].index(Role.LOAD) if loads > 1 else 0
        positions: list[int] = []
        cursor = target = stride = 0
        for before, role in zip([None, *roles], roles, strict=False):
            if before is Role.LOAD_WAIT and role is Role.BARRIER:
                cursor -= 1
            if role in _RIVALS and cursor in self._fence:
                cursor = self._fence.stop
            position = self._take(role, max(cursor, target) if role is Role.LOAD else cursor, 1)
            if role is Role.LOAD and last_for_load > 0:
                if not stride:
                    target, stride = position, max(1, (last_for_load - position) // loads)
                target += stride
            positions.append(position)
            cursor = position + 1
        return positions

    def _take(self, role: Role, cursor: int, direction: int) -> int:
        """The first legal position from the cursor on. Without one, the instruction is forced in at the cursor."""
        low = self._first_for_wait if role in _WAITS else 0
        high = min(self._last, self._last_for_read) if role is Role.READ else self._last
        position = self._open(role, max(cursor, low) if direction > 0 else min(cursor, high), direction)
        if role in _RIVALS and position in self._fence:
            position = self._open(role, self._fence.stop, direction)
        if not low <= position <= high:
            position = min(max(cursor, 0), self._last)
        self._taken[position].append(role)
        if role is Role.READ:
            self._last_read = max(self._last_read, position)
            self._first_for_wait = self._last_read + self._distance
        elif role in _WAITS:
            self._last_for_read = min(self._last_for_read, position - self._distance)
        if role is Role.LOAD_WAIT:
            self._first_load_wait = min(self._first_load_wait, position)
        return position

    def _open(self, role: Role, position: int, direction: int) -> int:
        """The nearest position with room for this role, or one outside the slot."""
        jumps, passed = self._jumps[role, direction], []
        while 0 <= position <= self._last and (position in jumps or self._is_closed(role, position)):
            passed.append(position)
            position = jumps.get(position, position + direction)
        jumps.update(dict.fromkeys(passed, position))
        return position

    def _is_closed(self, role: Role, position: int) -> bool:
        here, beside = self._taken[position], self._taken[position ^ 1]
        if len(here) >= POSITION_CAPACITY or (role is Role.READ and Role.READ in beside):
            return True
        return role in _RIVALS and (_RIVALS[role] in here or _RIVALS[role] in beside)
