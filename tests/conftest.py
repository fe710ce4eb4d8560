import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import procrisk
from tests.support import FAST, ROOT

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


def pytest_itemcollected(item):
    if "spark" in item.fixturenames:
        item.add_marker("spark")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from procrisk.spark.session import get_session

    options = {"master": "local[2]", "sql.shuffle.partitions": "2"}
    return get_session(
        procrisk.Settings(spark={**options, "sql.warehouse.dir": str(tmp_path_factory.mktemp("tables"))})
    )


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the real data are not beside this checkout")
    return REAL_DATA.resolve()


@pytest.fixture(scope="session")
def mexico(real_data):
    return real_data / "mexico"


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    return procrisk.simulate(6_000, tmp_path_factory.mktemp("simulated"), seed=1)


@pytest.fixture(scope="session")
def finished_run(spark, simulated, tmp_path_factory):
    """A lake that tests only read, and the summary of the run that filled it."""
    lake = tmp_path_factory.mktemp("finished") / "a lake é"
    return lake, procrisk.run(simulated.contracts, simulated.sanctions, lake, settings=FAST, spark=spark)


@pytest.fixture
def lake_copy(finished_run, tmp_path):
    return shutil.copytree(finished_run[0], tmp_path / "copy")


@pytest.fixture(scope="session")
def new_contracts(simulated, tmp_path_factory):
    """A file with 1% more contracts, in the last year: some of known suppliers, and some of new ones."""
    rows = pd.read_csv(max(simulated.contracts.iterdir()), dtype=str, encoding="cp1252")
    rows = rows.sample(60, random_state=0).reset_index(drop=True)
    rows["Código del contrato"] += "-new"
    rows.loc[:9, "Proveedor o contratista"], rows.loc[:9, "RFC"] = [f"NUEVA FICTICIA {n} SA" for n in range(10)], None
    rows.to_csv(file := tmp_path_factory.mktemp("new") / "new.csv", index=False)
    return file


@pytest.fixture(scope="session")
def wheel_environment(tmp_path_factory):
    """Environment variables under which `import procrisk` finds a copy installed from the built wheel."""
    home = tmp_path_factory.mktemp("installed")
    source = shutil.copytree(
        ROOT, home / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "demo-lake")
    )
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", home, source], check=True)
    subprocess.run([*pip, "install", "--no-deps", "--target", home / "site", *home.glob("*.whl")], check=True)
    path = os.pathsep.join([str(home / "site/bin"), str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PYTHONPATH": str(home / "site"), "PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"}
    where = [sys.executable, "-c", "import procrisk.lake; print(procrisk.lake.__file__)"]
    assert str(home / "site") in subprocess.check_output(where, cwd=home, env=environment, text=True)
    return environment
