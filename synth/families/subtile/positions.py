"""The rules by which TensileLite fits a slot's paths between its MFMAs."""

from enum import Enum, auto

POSITIONS_PER_GAP = 2
POSITION_CAPACITY = 2


class Role(Enum):
    """What the rules need to know about an instruction."""

    READ = auto()
    LOAD = auto()
    TENSOR_LOAD = auto()
    M0 = auto()
    WAIT = auto()
    BARRIER = auto()
    OTHER = auto()


# The role that may not be in the same gap.
_RIVALS = {Role.READ: Role.READ, Role.M0: Role.LOAD, Role.LOAD: Role.M0}


class Positions:
    """The positions of one slot with at least two MFMAs, filled one path at a time."""

    def __init__(self, mfmas: int, read_to_wait_mfmas: int, *, multi_du: bool) -> None:
        self._last = POSITIONS_PER_GAP * (mfmas - 1) - 1
        self._distance = POSITIONS_PER_GAP * read_to_wait_mfmas
        self._multi_du = multi_du
        self._filled = [0] * (self._last + 1)
        self._gaps: list[list[Role]] = [[] for _ in range(mfmas - 1)]
        self._last_for_read = self._last
        self._first_for_wait = 0
        self._first_for_load = 0

    def place(self, roles: list[Role], *, waits: bool) -> list[int]:
        """A position for each instruction of a path, never descending. `waits` says that it has a wait_gr."""
        if not waits:
            return self._spread(roles)
        return self._fenced(roles) if self._multi_du else self._backwards(roles)

    def _backwards(self, roles: list[Role]) -> list[int]:
        positions, cursor = [], self._last
        for role in reversed(roles):
            legal = self._legal(role, 0, cursor, backwards=True)
            positions.append(self._take(role, max(cursor, 0) if legal is None else legal))
            cursor = positions[-1] - 1
        return positions[::-1]

    def _fenced(self, roles: list[Role]) -> list[int]:
        """A multi-DU wait path: it runs forwards, and later paths' loads stay behind its barrier and reads."""
        positions: list[int] = []
        fence = -1
        for index, role in enumerate(roles):
            if role is Role.BARRIER and index and roles[index - 1] is Role.WAIT:
                positions.append(self._take(role, positions[-1]))
            else:
                positions.append(self._forwards(role, positions[-1] + 1 if positions else 0))
            if role is Role.BARRIER or (role is Role.READ and fence >= 0):
                fence = positions[-1]
        self._first_for_load = max(self._first_for_load, fence + 1)
        return positions

    def _spread(self, roles: list[Role]) -> list[int]:
        loads = roles.count(Role.LOAD)
        last = self._last - (roles[::-1].index(Role.LOAD) if loads else 0)
        positions: list[int] = []
        cursor = target = stride = 0
        for role in roles:
            if role is Role.LOAD or role is Role.TENSOR_LOAD:
                cursor = max(cursor, self._first_for_load)
            position = self._forwards(role, cursor, target if role is Role.LOAD else 0)
            if role is Role.LOAD:
                if not stride:
                    target, stride = position, max(1, (last - position) // loads)
                target += stride
            positions.append(position)
            cursor = position + 1
        return positions

    def _forwards(self, role: Role, cursor: int, target: int = 0) -> int:
        legal = self._legal(role, max(cursor, target), self._last, backwards=False)
        return self._take(role, min(cursor, self._last) if legal is None else legal)

    def _legal(self, role: Role, low: int, high: int, *, backwards: bool) -> int | None:
        if role is Role.READ:
            high = min(high, self._last_for_read)
        elif role is Role.WAIT:
            low = max(low, self._first_for_wait)
        rival = _RIVALS.get(role)
        for position in range(high, low - 1, -1) if backwards else range(low, high + 1):
            if self._filled[position] < POSITION_CAPACITY and rival not in self._gaps[position // POSITIONS_PER_GAP]:
                return position
        return None

    def _take(self, role: Role, position: int) -> int:
        self._filled[position] += 1
        self._gaps[position // POSITIONS_PER_GAP].append(role)
        if role is Role.READ:
            self._first_for_wait = max(self._first_for_wait, position + self._distance)
        elif role is Role.WAIT:
            self._last_for_read = min(self._last_for_read, position - self._distance)
        return position
