"""What the generated module expects of TensileLite. docs/subtile.md gives each fact with its file."""

FOLDER = "Components/Subtile"
MODULE = "SynthSchedules"
# The environment variable that turns the module off.
SWITCH = "TENSILE_SYNTH_SCHEDULES"

CLASSES = (
    "EmittedModule",
    "GRIncOp",
    "GRPlacement",
    "LRIncOp",
    "LRPlacement",
    "MFMAPlacement",
    "MFMATileRange",
    "SkipOp",
    "SubIterKSlot",
    "SyncOp",
    "WaitGRCounts",
    "WaitGROp",
    "WaitLROp",
)
METHODS = (
    "_emitLoop",
    "_make_initC_op",
    "build",
    "build_ngll",
    "build_nll",
    "build_preloop",
    "emitMainAndExitLoops",
    "getNumVgpr",
)
# Solution parameters under which TensileLite's loop has other instructions than ours.
OTHER_LOOPS = (
    "DirectToVgprA",
    "DirectToVgprB",
    "PostLoopStoreInNll",
    "PrefetchAcrossPersistent",
    "PrefetchGL2",
    "enableTDMA",
    "enableTDMB",
)
# The method of TensileLite's DataType that tells each of our types.
TYPE_TESTS = {"bf16": "isBFloat16", "fp16": "isHalf", "fp8": "is8bitFloat", "mxfp8": "is8bitFloat", "fp4": "isFloat4"}
