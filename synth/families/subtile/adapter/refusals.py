"""The kernels and schedules that TensileLite could not build through the module."""

from collections.abc import Iterator
from itertools import dropwhile

from synth.errors import InputError
from synth.families.subtile.adapter.upstream import OTHER_LOOPS
from synth.families.subtile.drain import derive_ngll, derive_nll
from synth.families.subtile.kernel import SubtileKernel
from synth.families.subtile.paths import Body, Chain, Node, NodeKind, PathsSchedule, nodes_of
from synth.families.subtile.sharing import plain_share
from synth.families.subtile.targets import targets
from synth.families.subtile.text import describe
from synth.families.subtile.verdict import check_paths
from synth.loop.machine import builtin_machine

_DERIVE = "leave `preloop`, `ngll` and `nll` out of the record to have them derived"


def require_buildable_kernel(kernel: SubtileKernel) -> None:
    for reason in kernel_obstacles(kernel):
        raise unbuildable(kernel, reason)


def require_buildable(schedule: PathsSchedule) -> None:
    """For a schedule that has all its parts."""
    kernel = schedule.kernel
    require_buildable_kernel(kernel)
    if violations := check_paths(schedule, builtin_machine(kernel.arch), timed=False).violations:
        raise InputError(f"the schedule is not safe ({violations[0].message}): mend it with `synth repair`")
    for reason in _schedule_obstacles(schedule):
        raise unbuildable(kernel, reason)


def unbuildable(kernel: SubtileKernel, reason: str) -> InputError:
    return InputError(f"TensileLite cannot build {kernel.name} from our module: {reason}")


def kernel_obstacles(kernel: SubtileKernel) -> Iterator[str]:
    geometry, parameters = kernel.geometry, kernel.kernel
    if not geometry.target.adapter:
        known = " or ".join(arch for arch, target in targets().items() if target.adapter)
        yield f"loops for {kernel.arch} get further instructions there, which are not modelled: use {known}"
    if geometry.buffers != 2:
        yield "its loops swap between two LDS buffers only: use --lds-buffers 2"
    if geometry.multi_du:
        yield f"a multi-DU tail loop presumes its own drain loops: use --data-depth {parameters.DepthU}"
    if parameters.layout:
        yield f"the layout {parameters.layout} has other pointer updates, which are not modelled: use TN"
    for name in OTHER_LOOPS:
        if kernel.origin.parameters.get(name):
            yield f"{name} changes the loop's instructions: turn it off"
    for tensor in (geometry.tensors["A"], geometry.tensors["B"]):
        atom = plain_share(parameters.MIWaveGroup, tensor.axis, geometry.dtype.load_steps).atom
        if tensor.load != atom:
            yield f"it never makes this config: use ({atom.mn},{atom.k}) for gr{tensor.name}"
        if tensor.tiles % atom.mn and geometry.steps > atom.k:
            yield f"it loses loads when an odd number of tiles of {tensor.name} is loaded in pairs: use an even number"


def _schedule_obstacles(schedule: PathsSchedule) -> Iterator[str]:
    kernel, main, preloop = schedule.kernel, schedule.main, schedule.preloop or ()
    for node in (*nodes_of(main), *preloop):
        if node.kind is NodeKind.LR and len(node.steps) > kernel.geometry.tensors[node.tensor].read.k:
            yield f"an LR has one register per tile, so {describe(node)} must be split by subIterK"
    for drain, derive in ((schedule.ngll, derive_ngll), (schedule.nll, derive_nll)):
        if (derived := derive(kernel, main)) and _reads(drain or ()) != _reads(derived):
            yield f"a drain loop takes its registers from the main loop, and must have its reads: {_DERIVE}"
    if not _opens_as_tensile_expects(preloop, kernel.geometry.pgr):
        yield f"the preloop must open with loads and incs, initC and a wait_gr, or be initC alone (PGR 0): {_DERIVE}"


def _opens_as_tensile_expects(preloop: Chain, pgr: int) -> bool:
    """When K is less than DepthU, TensileLite runs the preloop from initC up to the first wait_gr."""
    kinds = [node.kind for node in preloop]
    if pgr == 0:
        return kinds == [NodeKind.INLINE]
    rest = dropwhile(lambda kind: kind in (NodeKind.GR, NodeKind.GR_INC), kinds)
    return list(rest)[:2] == [NodeKind.INLINE, NodeKind.WAIT_GR]


def _reads(body: Body) -> set[tuple[int, bool, Node]]:
    return {
        (index, chain is slot.pre, node)
        for index, slot in enumerate(body)
        for chain in (slot.pre, *slot.paths)
        for node in chain
        if node.kind is NodeKind.LR
    }
