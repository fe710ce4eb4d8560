import os

import nbformat
import pytest
from nbclient import NotebookClient

from tests.support import ROOT

SMALLER = "ROWS = 6_000\nSETTINGS |= {'trees': 10, 'members': 2}"


@pytest.mark.spark
def test_the_notebooks_run_in_jupyter(tmp_path):
    """As one, since each kernel would start a Spark of its own."""
    cells = []
    for file in sorted(ROOT.glob("notebooks/*.ipynb")):
        for cell in nbformat.read(file, 4).cells:
            cells.append(nbformat.v4.new_code_cell(cell.source if cell.cell_type == "code" else ""))
            if "parameters" in cell.metadata.get("tags", ()):
                cells.append(nbformat.v4.new_code_cell(SMALLER))
    client = NotebookClient(nbformat.v4.new_notebook(cells=cells), resources={"metadata": {"path": tmp_path}})
    # The tests' own Spark leaves its port in the environment.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYSPARK_GATEWAY")}
    shown = [output.get("data", output) for cell in client.execute(env=environment).cells for output in cell.outputs]
    assert sum("image/png" in each for each in shown) == 2
    assert sum("text/html" in each for each in shown) == 4
    assert "paper_unseen_suppliers" in str(shown)
