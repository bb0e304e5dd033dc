"""Programs written against the API and the flags of release 0.1.0 keep working."""

import inspect
from fractions import Fraction
from pathlib import Path

import pytest

import synth
import synth.layout
import synth.report
from synth.cli.app import loaded

HERE = Path(__file__).parent
KERNEL = "--dtype --layout --arch --machine --pgr --wave-group --partition --lds-buffers --lds-layout"
OUTPUT = "--output -o"
FLAGS = {
    "solve": f"{KERNEL} {OUTPUT} --family --data-depth --baseline --part --start-from --time-limit --max-cycles "
    "--max-barriers --max-vgprs --certificate --format",
    "check": f"{KERNEL} --data-depth --kernel --rules --pass --disable --json",
    "repair": f"{KERNEL} {OUTPUT} --data-depth --kernel --time-limit --format",
    "search": f"{KERNEL} {OUTPUT} --family --beyond-tensile --prune --no-prune --time-limit --format",
    "sweep": f"{KERNEL} {OUTPUT} --family --catalogue --search --beyond-tensile --time-limit --max-barriers "
    "--max-vgprs --scheduler --jobs",
    "golden": f"{OUTPUT} --check --update --allow-slower --resolve --no-resolve --time-limit --style --gap --equal",
    "report": f"{KERNEL} {OUTPUT} --data-depth --kernel",
    "layout": f"{KERNEL} --family --data-depth --time-limit --json",
    "verify": "--machine",
}
# The positional parameters, then the keywords.
FUNCTIONS = {
    "solve": ("kernel", "machine time_limit max_cycles max_barriers max_vgprs pins start_from"),
    "baseline": ("kernel", "machine"),
    "check": ("schedule kernel", "rules machine passes disable"),
    "repair": ("schedule kernel", "machine time_limit"),
    "search": ("tile", "machine time_limit beyond_tensile prune"),
    "verify": ("certificate", "machine"),
    "graph": ("kernel", "machine"),
}
LAYOUT_NAMES = """AddressExpression ComposedLayout Layout OperandTile PricedLayout ScaledBasis Storage Swizzle add
    best_layout coalesce complement composition concat congruent filter_zeros flatten logical_divide multiply price
    product recast recover recover_affine restrict right_inverse svg_picture text_picture with_shape"""
RESULT_MEMBERS = """status cycles lower_bound baseline_cycles mfma_cycles reproducible reasons conflict remedies
    warnings assumptions kernel machine schedule certificate graph text record from_record"""
SHARED_FORMATS = ("json", "listing", "html", "perfetto")


def missing(value, names):
    return [name for name in names.split() if not hasattr(value, name)]


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_is_still_there(command):
    parameters = loaded(command).params
    assert set(FLAGS[command].split()) <= {flag for one in parameters for flag in (*one.opts, *one.secondary_opts)}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_parameter_is_still_there(name):
    positional, keywords = (names.split() for names in FUNCTIONS[name])
    parameters = list(inspect.signature(getattr(synth, name)).parameters)
    assert parameters[: len(positional)] == positional
    assert set(keywords) <= set(parameters)


def test_every_name_is_still_there():
    assert not missing(synth, "InputError Result Verdict Violation")
    assert not missing(synth.layout, LAYOUT_NAMES)
    assert callable(synth.report.draw_graph)


@pytest.mark.parametrize(
    ("family", "formats"), [("subtile", ["paths"]), ("cms", ["cms", "cms-branch", "tensile-yaml"])]
)
def test_a_result_has_its_members_and_formats(family, formats):
    result = synth.solve("64x64x64", family=family, dtype="bf16", wave_group="2x2", time_limit=0.05)
    assert not missing(result, RESULT_MEMBERS)
    assert isinstance(result.cycles, Fraction)
    assert result.text() == result.text(formats[0])
    assert len({result.text(format) for format in (*formats, *SHARED_FORMATS)}) == len(formats) + len(SHARED_FORMATS)
    verdict = synth.check(result.schedule, result.kernel, machine=result.machine)
    assert not missing(verdict, "name valid violations warnings race_warnings cycles efficiency record")
    assert (verdict.valid, verdict.cycles) == (True, result.cycles)
    assert not missing(synth.verify(result.certificate), "accepted kind messages")
    assert all({"kind", "stream", "unit", "issue", "service"} <= node.keys() for node in result.graph.nodes.values())
    assert all({"rule", "guard", "distance", "required"} <= edge.keys() for edge in result.graph.edges.values())


def test_repair_and_search_have_their_members():
    record = synth.solve("64x64x64", family="cms", time_limit=0.05).record()["schedule"]
    record["syncCode"] = [sync | {"vlcnt": 60} if sync.get("vlcnt", -1) >= 0 else sync for sync in record["syncCode"]]
    assert not missing(synth.check(record).violations[0], "kind message places")
    mended = synth.repair(record, time_limit=1)
    assert not missing(mended, f"{RESULT_MEMBERS} edits_proved_minimal diff")
    assert not missing(mended.edits[0], "kind place message")
    found = synth.search("32x32x64", family="cms", wave_group="2x2", lds_buffers=2, time_limit=0.05)
    assert not missing(found, f"{RESULT_MEMBERS} trade_off")
    members = "outcome reason cycles lower_bound cycles_per_k bound_per_k vgprs lds_bytes record"
    assert not missing(found.candidates[0], members)


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["verify", HERE / "certificates/too_few_cycles.json"], 0),
        (["solve", "64x64x64", "--max-cycles", 100, "--time-limit", 0.05], 1),
        (["solve", "100x32x64"], 2),
    ],
)
def test_exit_statuses_keep_their_meaning(run, arguments, status):
    assert run(*arguments).status == status
