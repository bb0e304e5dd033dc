"""A stand-in for the caller of TensileLite's Subtile scheduler."""

from Tensile.Components.Subtile.LogicalScheduler import LogicalScheduler, ReadGranularity, SchedulerConfig


def mainLoop(writer, kernel):
    a, b = writer.states.a.tileInfo, writer.states.b.tileInfo
    scales = [getattr(writer.states, name).tileInfo for name in ("mxsa", "mxsb") if hasattr(writer.states, name)]
    atoms = {}
    for name, info in (("A", a), ("B", b)):
        atoms[f"lr{name}"] = ReadGranularity(1, 1)
        atoms[f"gr{name}"] = ReadGranularity(2 if info.loadRatioGR > 1 else 1, info.subtileShape[1])
        if scales:
            atoms[f"lrS{name}"] = ReadGranularity(2, 2)
            atoms[f"grS{name}"] = ReadGranularity(*info.localMMATileGrid)
    (m, steps), (n, _) = a.localMMATileGrid, b.localMMATileGrid
    free = writer.states.regCaps["MaxVgpr"] - writer.vgprPool.size() + writer.vgprPool.available()
    pgr = kernel["PrefetchGlobalRead"]
    cuts = [max(m, n), *range(-(-max(m, n) // 2), 0, -1)] if pgr else [max(m, n)]
    for size in cuts:
        sizes = {"partitionSizeM": size} if m > n else {"partitionSizeN": size}
        cfg = SchedulerConfig(m, n, steps, pgr=pgr, **atoms, **sizes)
        scheduler = LogicalScheduler(cfg)
        scheduler.build()
        if scheduler.getNumVgpr(a, b, *scales) <= free:
            break
    scheduler.populate_instructions(writer, kernel)
    return scheduler.emitMainAndExitLoops(writer, kernel)
