from pathlib import Path

import pytest

import procrisk
from tests.support import FAST

REAL_DATA = Path(__file__).parents[2] / "shared" / "data" / "mexico"


def pytest_itemcollected(item):
    if "spark" in item.fixturenames:
        item.add_marker("spark")


@pytest.fixture(scope="session")
def spark():
    from procrisk.spark.session import get_session

    return get_session(procrisk.Settings(spark={"master": "local[2]", "sql.shuffle.partitions": "2"}))


@pytest.fixture(scope="session")
def mexico():
    if not REAL_DATA.is_dir():
        pytest.skip("the real Mexican data are not beside this checkout")
    return REAL_DATA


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
    import shutil

    return shutil.copytree(finished_run[0], tmp_path / "copy")
