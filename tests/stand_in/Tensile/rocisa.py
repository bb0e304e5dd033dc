from dataclasses import dataclass


@dataclass(kw_only=True)
class SWaitCnt:
    dscnt: int = -1
    vlcnt: int = -1
    vscnt: int = -1
    comment: str = ""


@dataclass
class SBarrier:
    comment: str = ""


@dataclass
class SNop:
    waitState: int
    comment: str = ""
