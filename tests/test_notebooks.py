import re
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
with_every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


@with_every_notebook
def test_notebook_imports_only_the_public_api(path):
    code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    assert re.findall(r"(?m)^(?:from|import) (\S+)", code) == ["dse"]


@pytest.mark.notebooks
@with_every_notebook
def test_notebook_runs_and_shows_a_table(path, tmp_path):
    for directory in ("configs", "results", "notebooks"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    notebook = nbformat.read(path, 4)
    NotebookClient(notebook, timeout=1200).execute(cwd=tmp_path / "notebooks")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("<table" in output.get("data", {}).get("text/html", "") for output in outputs)
    assert any("image/png" in output.get("data", {}) for output in outputs) or "dse.plot" not in str(notebook)
