from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient")
nbformat = pytest.importorskip("nbformat")

FOLDER = Path(__file__).parents[1] / "notebooks"
# What each notebook must display: a picture, a result's timeline, or both.
DISPLAYS = {
    "1_tile_to_schedule": {"image/png", "text/html"},
    "2_why_impossible": {"text/html"},
    "3_sweep_to_goldens": {"image/png"},
    "4_triton_to_faster_assembly": {"text/html"},
}

each_notebook = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


@each_notebook
def test_a_notebook_is_stored_without_outputs(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert not [cell.source for cell in code_cells(notebook) if cell.outputs or cell.execution_count]


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_and_leaves_no_files(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=600)
    displayed = {kind for cell in code_cells(notebook) for output in cell.outputs for kind in output.get("data", ())}
    assert DISPLAYS[path.stem] <= displayed
    assert not list(tmp_path.iterdir())
