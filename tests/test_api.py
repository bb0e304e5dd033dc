import json

import networkx as nx
import pytest

import synth
from synth.families.cms import streams
from synth.families.cms.kernel import CmsKernel
from tests.reference import needs_reference, records


@pytest.mark.parametrize("family", ["subtile", "cms"])
def test_the_graph_is_cyclic_only_across_iterations(family):
    graph = synth.graph("128x128x64", family=family)
    assert {"MFMA", "LR", "GR", "GRInc"} <= {kind for _, kind in graph.nodes(data="kind")}
    within = nx.DiGraph((a, b) for a, b, distance in graph.edges(data="distance") if distance == 0)
    assert nx.is_directed_acyclic_graph(within)
    assert not nx.is_directed_acyclic_graph(graph)


@pytest.mark.parametrize("family", ["subtile", "cms"])
def test_a_third_buffer_only_lengthens_the_edges_from_reads_to_loads(family):
    def distances(buffers):
        graph = synth.graph("128x128x64", family=family, lds_buffers=buffers)
        kinds = graph.nodes(data="kind")
        return {laps for a, b, laps in graph.edges(data="distance") if (kinds[a], kinds[b]) == ("LR", "GR")}

    assert distances(3) == {laps + 1 for laps in distances(2)}


@pytest.mark.parametrize("family", ["subtile", "cms"])
def test_a_result_survives_its_record(family):
    result = synth.solve("128x128x64", family=family, time_limit=0.2, max_barriers=4)
    again = synth.Result.from_record(json.loads(result.text("json")))
    assert (again.cycles, again.limits, again.text()) == (result.cycles, result.limits, result.text())


@pytest.mark.parametrize(("typed", "meant"), [("dtpye", "dtype"), ("timelimit", "time_limit")])
def test_a_misspelt_keyword_is_answered_with_the_nearest(typed, meant):
    with pytest.raises(synth.InputError, match=f"did you mean {meant}"):
        synth.solve("128x128x64", **{typed: 1})


def test_a_partition_that_is_left_open_is_fitted_to_the_registers():
    whole, fitted = (synth.solve("256x256x128", dtype="fp8", partition=cut, time_limit=0.1) for cut in ("0x0", None))
    assert synth.check(fitted).valid and fitted.cycles < whole.cycles


def test_a_second_code_path_is_staggered_and_costs_no_cycle():
    result = synth.solve("256x256x64", family="cms", time_limit=1)
    first, second = (result.schedule.slots(path) for path in (0, 1))
    shifts = {abs(a - b) for key in first if key.startswith("LR") for a, b in zip(first[key], second[key], strict=True)}
    assert (result.status, max(shifts)) == ("optimal", 1)


@needs_reference
@pytest.mark.parametrize("expert", records("cms/expert/*.json")[::12], ids=lambda record: record["name"])
def test_an_experts_kernel_gets_a_safe_schedule_of_the_same_streams_that_is_no_slower(expert):
    result = synth.solve({"kernel": expert["kernel"]}, time_limit=4)
    verdict = synth.check(result)
    assert verdict.valid
    assert not verdict.race_warnings
    assert result.cycles <= synth.check(expert).cycles
    theirs = CmsKernel.from_tensile(expert["kernel"])
    lengths = [
        {streams.loaded_side(kernel, key): len(slots[key][0]) for key in ("GRA", "GRB")}
        for kernel, slots in ((result.kernel, result.schedule.opt_schedule), (theirs, expert["optSchedule"]))
    ]
    assert lengths[0] == lengths[1]


@needs_reference
@pytest.mark.parametrize("config", records("subtile/*/*.json"), ids=lambda record: record["name"])
def test_every_reference_config_gets_a_safe_schedule(config):
    result = synth.solve(config, time_limit=0.05)
    assert synth.check(result).valid
    if config["vgpr"]["fitsEstimate"] and synth.baseline(config).status == "feasible":
        assert result.cycles <= result.baseline_cycles
