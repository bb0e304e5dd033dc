"""Schedules to draw."""

from synth.families.cms.schedule import CmsSchedule
from synth.families.subtile.baseline import baseline
from synth.families.subtile.tiles import kernel_from_tile
from synth.loop.machine import builtin_machine
from tests.families.cms.samples import BARRIER, small_record, wait

MACHINE = builtin_machine("gfx950")


def small(**streams):
    return CmsSchedule.from_record(small_record(**streams))


def racy():
    """The wait for the loads leaves B's in flight, and B is read all the same."""
    waits = [wait(dscnt=0), wait(dscnt=0), BARRIER, wait(vlcnt=6), BARRIER]
    return CmsSchedule.from_record(small_record() | {"syncCode": waits})


def two_paths():
    record = small_record()
    record["optSchedule"]["LRB1"].append([7, 7])
    return CmsSchedule.from_record(record | {"numCodePaths": 2})


def untimeable():
    return CmsSchedule.from_record(small_record() | {"mfmaReorder": [0] * 8})


def tile_baseline(m=256, n=256, depth=64):
    return baseline(kernel_from_tile(m, n, depth))
