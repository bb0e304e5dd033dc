"""Small schedules that TensileLite's validator accepts."""

from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel

BARRIER = {"op": "SBarrier"}


def wait(dscnt=-1, vlcnt=-1, vscnt=-1, **fields):
    return {"op": "SWaitCnt", "dscnt": dscnt, "vlcnt": vlcnt, "vscnt": vscnt, **fields}


def small_record(**changed):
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
    } | changed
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


def pack_record(kernel, reads, packs, **changed):
    """A partial schedule for the pack pass: A's first reads in slot 0, retired in slot 1, and their packs."""
    slots = {"SYNC": [1], "LRA0": [0] * reads, "PackA0": packs} | changed
    return {
        "kernel": kernel.record(),
        "numCodePaths": 1,
        "numMfma": kernel.num_mfma,
        "optSchedule": {key: [entries] for key, entries in slots.items()},
        "syncCode": [wait(dscnt=0)],
    }


def with_sync(record, **changes):
    """`record` with entry i of syncCode replaced by the keyword `at<i>`."""
    return record | {"syncCode": [changes.get(f"at{i}", sync) for i, sync in enumerate(record["syncCode"])]}


def bunched_record(kernel, **moved):
    """A slow but safe schedule with each stream in one slot. A keyword moves a stream, or gives its slots."""
    last, suffix = kernel.num_mfma - 1, streams.next_suffix(kernel)
    early_packs = last - 1 if kernel.use_plr_pack else -1
    at = {"LRA0": 0, "LRB0": 0, "GRIncA": 0, "GRIncB": 0, "PackA0": 1, "PackB0": 1, "GRA": 1, "GRB": 1}
    at |= {"LRSA": 1, "LRSB": 1, "LWSA": 2, "LWSB": 2, f"LRA{suffix}": last - 2, f"LRB{suffix}": last - 2}
    at |= {f"PackA{suffix}": early_packs, f"PackB{suffix}": early_packs, "LCC": last} | moved
    lengths, loads = streams.stream_lengths(kernel), streams.loads_per_iteration(kernel)
    slots = {
        key: [slot] * lengths[key] if isinstance(slot, int) else slot for key, slot in at.items() if key in lengths
    }
    return {
        "kernel": kernel.record(),
        "numCodePaths": 1,
        "numMfma": kernel.num_mfma,
        "optSchedule": {"SYNC": [[-1, 1, 1, last - 2, last - 2, last - 1]]} | {key: [s] for key, s in slots.items()},
        "syncCode": [wait(dscnt=0), wait(dscnt=0), BARRIER, wait(vlcnt=loads), BARRIER, wait(dscnt=0)],
        "nglshift": loads,
        "nllshift": loads,
    }


def packed_kernel(width, early_packs):
    kernel = CmsKernel.from_tile((128, 128, 64), layout="NN")
    return kernel.replace(lds_tr_inst=False, vector_width_a=width, use_plr_pack=early_packs)


def with_nops(record, slots, wait_state=0):
    nops = [{"op": "SNop", "waitState": wait_state}] * len(slots)
    return record | {"optSchedule": record["optSchedule"] | {"SNOP": [slots]}, "snopCode": nops}
