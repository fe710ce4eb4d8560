"""A job that is killed leaves the last good tables readable, and running it again completes it."""

import logging
import shutil
import subprocess
import sys
import time

import psutil
import pytest

import procrisk
from tests.support import DATA, FAST, assert_same_scores, kill_with_children, table, versions

STATES = ["opened", "ingested", "flagged", "features", "registered", "scored"]


class Snapshots(logging.Handler):
    """Copies the lake at every stage boundary at which it has changed. A kill there would leave just those files."""

    def __init__(self, lake):
        super().__init__()
        self.lake, self.copies = lake, {}

    def emit(self, record):
        state = str([*sorted(self.lake.glob("*/_delta_log/*.json")), *sorted(self.lake.glob("mlflow-artifacts/*"))])
        if state not in self.copies:
            self.copies[state] = shutil.copytree(self.lake, self.lake.with_name(str(len(self.copies))))


@pytest.fixture(scope="module")
def replay(spark, simulated, new_contracts):
    return lambda lake: procrisk.run(
        [simulated.contracts, new_contracts], simulated.sanctions, lake, settings=FAST, spark=spark
    )


@pytest.fixture(scope="module")
def undisturbed(replay, finished_run, tmp_path_factory):
    lake = shutil.copytree(finished_run[0], tmp_path_factory.mktemp("crashes") / "lake")
    log, snapshots = logging.getLogger("procrisk"), Snapshots(lake)
    log.setLevel(logging.INFO)
    log.addHandler(snapshots)
    try:
        replay(lake)
    finally:
        log.removeHandler(snapshots)
    _, *changed = snapshots.copies.values()
    return lake, dict(zip(STATES, changed, strict=True))


# The last state has the most to undo.
@pytest.mark.parametrize(
    "state", [*(pytest.param(state, marks=pytest.mark.extended) for state in STATES[:-1]), STATES[-1]]
)
def test_a_run_that_stopped_at_a_stage_boundary_is_completed(replay, finished_run, undisturbed, state):
    lake = undisturbed[1][state]
    assert table(lake, "runs")["status"].tolist() == ["succeeded", "running"]
    counts = "SELECT (SELECT count(*) FROM contracts) AS a, count(*) AS b, min(run_id) AS c FROM contract_scores"
    assert procrisk.sql(counts, lake=lake).to_pylist() == [{"a": 6000, "b": 6000, "c": finished_run[1].run_id}]
    assert "never ended" in str(replay(lake))
    assert table(lake, "runs")["status"].tolist() == ["succeeded", "abandoned", "succeeded"]
    assert_same_scores(lake, undisturbed[0], [*DATA, "score_history", "drift"])


def killed_while_writing(name, lake, *arguments, meanwhile=lambda: None):
    def files():
        return set((lake / name).rglob("*.parquet"))

    before = files()
    command = [sys.executable, "-m", "procrisk", *arguments, "--lake", lake, "--set=trees=25", "--set=members=2"]
    process = psutil.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True)
    try:
        assert process.stderr.readline().startswith("Starting Spark")
        meanwhile()
        while files() == before:
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
    finally:
        kill_with_children(process)
        process.communicate()


def test_a_first_run_killed_during_its_write_is_completed(spark, simulated, finished_run, tmp_path):
    inputs = ["--contracts", simulated.contracts, "--sanctions", simulated.sanctions]
    killed_while_writing("contracts", tmp_path, "run", *inputs)
    assert not list(tmp_path.glob("contracts/_delta_log/*.json"))
    procrisk.run(simulated.contracts, simulated.sanctions, tmp_path, settings=FAST, spark=spark)
    assert_same_scores(tmp_path, finished_run[0], [*DATA, "score_history"])


def test_scores_survive_a_kill_during_their_write_and_a_second_job_stays_out(spark, finished_run, lake_copy):
    def second_job():
        with pytest.raises(procrisk.ProcriskError, match="Another job is running"):
            procrisk.score(lake_copy, spark=spark)

    killed_while_writing("contract_scores", lake_copy, "score", meanwhile=second_job)
    assert versions(lake_copy)["contract_scores"] == 0
    assert_same_scores(lake_copy, finished_run[0])
    procrisk.score(lake_copy, spark=spark)
    assert_same_scores(lake_copy, finished_run[0])
    assert table(lake_copy, "score_history")["run_id"].nunique() == 2
