"""Small hand-written schedules that TensileLite's validator accepts."""

from synth.families.cms.kernel import CmsKernel

BARRIER = {"op": "SBarrier"}


def wait(dscnt=-1, vlcnt=-1, vscnt=-1, **fields):
    return {"op": "SWaitCnt", "dscnt": dscnt, "vlcnt": vlcnt, "vscnt": vscnt, **fields}


def small_record(**streams):
    """64x64x64 bf16 TN, of 8 MFMAs. A keyword replaces that key's slots, and None drops the key."""
    slots = {
        "SYNC": [-1, 2, 2, 5, 5],
        "LRA0": [0, 0],
        "LRB0": [1, 1],
        "GRIncA": [0, 0, 0, 1, 1, 1, 1, 1, 1],
        "GRIncB": [2] * 9,
        "GRA": [3, 3, 3, 3],
        "GRB": [4, 4, 4, 4],
        "LRSA": [3],
        "LRSB": [3],
        "LRA1": [5, 5],
        "LRB1": [6, 6],
        "LWSA": [6],
        "LWSB": [6],
        "LCC": [7, 7],
    } | streams
    return {
        "name": "small",
        "kernel": CmsKernel.from_tile((64, 64, 64)).record(),
        "numCodePaths": 1,
        "numMfma": 8,
        "optSchedule": {key: [entries] for key, entries in slots.items() if entries is not None},
        "syncCode": [wait(dscnt=0), wait(dscnt=0), BARRIER, wait(vlcnt=4), BARRIER],
        "nglshift": 4,
        "nllshift": 4,
        "nllZeroDscnt": False,
        "mfmaReorder": [],
        "snopCode": [],
        "disabledPasses": [],
    }


def pack_record(kernel, reads, packs, **streams):
    """A partial schedule for the pack pass: A's first reads in slot 0, retired in slot 1, and their packs."""
    slots = {"SYNC": [1], "LRA0": [0] * reads, "PackA0": packs} | streams
    return {
        "kernel": kernel.record(),
        "numCodePaths": 1,
        "numMfma": kernel.num_mfma,
        "optSchedule": {key: [entries] for key, entries in slots.items()},
        "syncCode": [wait(dscnt=0)],
    }
