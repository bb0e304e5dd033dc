"""Schedules to draw."""

from synth.families.cms.schedule import CmsSchedule
from synth.families.subtile.baseline import baseline
from synth.families.subtile.tiles import kernel_from_tile
from synth.inputs.schedules import read_schedule
from synth.loop.machine import builtin_machine
from tests.families.cms.samples import BARRIER, small_record, wait

MACHINE = builtin_machine("gfx950")
ASSEMBLY = """\
.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
.type copy_and_multiply,@function
copy_and_multiply:
  s_mov_b32 s4, 8
.LBB0_1:
  ds_write_b128 v0, v[12:15]
  ds_read_b128 v[4:7], v1
  global_store_dword v[2:3], v16, off
  s_waitcnt lgkmcnt(COUNT)
  v_mfma_f32_16x16x32_bf16 a[0:3], v[4:7], v[8:11], a[0:3]
  s_sub_u32 s4, s4, 1
  s_cmp_lg_u32 s4, 0
  s_cbranch_scc1 .LBB0_1
  s_endpgm
"""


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


def across_paths():
    """Path 1 is at its first barrier before it reads, so path 0's loads, behind that barrier, race with its reads."""
    record = small_record()
    waits = [wait(dscnt=0), wait(dscnt=0), BARRIER, wait(dscnt=0), BARRIER, wait(vlcnt=4), BARRIER]
    record["optSchedule"]["SYNC"] = [[-1, 2, 2, 4, 4, 5, 5], [-1, -1, -1, 2, 2, 5, 5]]
    return CmsSchedule.from_record(record | {"numCodePaths": 2, "syncCode": waits})


def assembly(count=0):
    """Valid with a count of 0. Line 6 is the loop's first."""
    return read_schedule(ASSEMBLY.replace("COUNT", str(count))).schedule


def untimeable():
    return CmsSchedule.from_record(small_record() | {"mfmaReorder": [0] * 8})


def tile_baseline(m=256, n=256, depth=64):
    return baseline(kernel_from_tile(m, n, depth))
