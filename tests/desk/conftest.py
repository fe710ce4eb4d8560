import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pandas as pd
import pytest

import procrisk
from tests.support import FAST

NAME = """<img src=x onerror="document.title='owned'"> O'Ficticio & "Hijos" {{7*7}} Año S.A. de C.V."""
FORMULA = "=HYPERLINK(1) Inventada SA"


@contextmanager
def serving(lake):
    command = [sys.executable, "-m", "procrisk", "serve", "--lake", lake, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def desk_lake(spark, finished_run, tmp_path_factory):
    """Every analysis, and two suppliers with awkward names: one debarred, one fined."""
    home = tmp_path_factory.mktemp("desk")
    lake = shutil.copytree(finished_run[0], home / "lake")
    contracts = {
        "contract_id": ["a/../b?c#d", "plain"],
        "supplier": [NAME, FORMULA],
        "title": ["</td><script>1</script>", "Paper"],
    }
    pd.DataFrame(contracts).assign(buyer="Ciudad Ñ", amount=5e6, start_date="2020-03-01").to_csv(
        home / "new.csv", index=False
    )
    listed = {
        "name": [NAME, FORMULA],
        "kind": ["debarment", "fine"],
        "starts_on": "2020-01-01",
        "ends_on": ["2021-01-01", None],
    }
    pd.DataFrame(listed).to_csv(home / "list.csv", index=False)
    procrisk.update(home / "new.csv", home / "list.csv", lake, settings=FAST, spark=spark)
    quick = procrisk.load_settings(None, ["project_profiles.repeats=2", "project_profiles.profiles=4", "trees=30"])
    procrisk.cost_growth(procrisk.simulate_awards(8_000, home).awards, lake=lake, settings=quick, spark=spark)
    procrisk.unit_risk(
        lake=lake, settings=procrisk.load_settings(procrisk.simulate_units(1_200, home).config), spark=spark
    )
    procrisk.project_profiles(procrisk.simulate_projects(400, home).projects, lake, settings=quick, spark=spark)
    procrisk.case_profiles(procrisk.simulate_cases(200, home).cases, lake, spark=spark)
    return lake


@pytest.fixture
def own_lake(desk_lake, tmp_path):
    return shutil.copytree(desk_lake, tmp_path / "lake")
