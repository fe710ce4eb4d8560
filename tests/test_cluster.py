"""A standalone master and two workers on loopback, running the built wheel through spark-submit."""

import re
import subprocess
import sys
import time
from importlib.util import find_spec

import lightgbm
import psutil
import pytest

import procrisk
from procrisk.ensembles.storage import load_ensemble
from tests.support import FAST, ROOT, assert_same_scores, kill_with_children, table

pytestmark = pytest.mark.spark
HAS_SYNAPSE = find_spec("synapse") is not None
OPTIONS = {
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "3",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.pyspark.python": sys.executable,
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.cores.max": "2",
    # Three JVMs share two cores, and none runs for long.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}


def wait_for(pattern, log, process):
    for _ in range(3_000):
        if found := re.search(pattern, log.read_text()):
            return found
        assert process.poll() is None, log.read_text()[-3000:]
        time.sleep(0.1)
    pytest.fail(f"{pattern} never appeared in {log}")


class Cluster:
    def __init__(self, home, environment):
        self.home, self.environment, self.processes = home, environment, []

    def launch(self, name, *command):
        """Each process has a folder of its own, so that no relative or temporary path works by luck."""
        (folder := self.home / name).mkdir()
        environment = {**self.environment, "TMPDIR": str(folder), "SPARK_LOCAL_DIRS": str(folder)}
        environment["SPARK_MASTER_OPTS"] = "-Dspark.master.rest.enabled=false"
        with (folder / "log").open("w") as log:
            process = psutil.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=log, stderr=log)
        self.processes.append(process)
        return folder / "log", process

    def start(self):
        where = ["--host", "127.0.0.1", "--port", "0", "--webui-port", "0"]
        master = self.launch("master", "spark-class", "org.apache.spark.deploy.master.Master", *where)
        self.url = wait_for(r"master at (spark://\S+)", *master)[1]
        worker = ["spark-class", "org.apache.spark.deploy.worker.Worker", *where, "--cores", "1", "--memory", "1g"]
        started = [self.launch(name, *worker, "--work-dir", self.home / name / "work", self.url) for name in ("a", "b")]
        for each in started:
            wait_for("Successfully registered", *each)
        self.workers = [process for _, process in started]

    def submit(self, name, script, *arguments):
        jars = subprocess.check_output(["procrisk", "jars"], env=self.environment, text=True).strip()
        options = [part for key, value in OPTIONS.items() for part in ("--conf", f"{key}={value}")]
        return self.launch(name, "spark-submit", "--master", self.url, "--jars", jars, *options, script, *arguments)

    def stop(self):
        for process in reversed(self.processes):
            kill_with_children(process)
            process.wait()


@pytest.fixture(scope="module")
def cluster(wheel_environment, tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"), wheel_environment)
    try:
        started.start()
        yield started
    finally:
        started.stop()


@pytest.mark.extended
def test_scores_equal_local_ones_although_an_executor_is_killed(cluster, simulated, finished_run, tmp_path):
    inputs = ["--contracts", simulated.contracts, "--sanctions", simulated.sanctions, "--lake", tmp_path]
    settings = ["--set", f"trees={FAST.trees}", "--set", f"members={FAST.members}"]
    log, driver = cluster.submit("run", ROOT / "jobs/run.py", *inputs, *settings)
    wait_for("Evaluating", log, driver)
    [executor] = [child for child in cluster.workers[0].children() if child.name() == "java"]
    executor.kill()
    assert driver.wait(600) == 0, log.read_text()[-3000:]
    assert "Lost executor" in log.read_text()
    assert_same_scores(tmp_path, finished_run[0])


def test_a_large_model_reaches_the_executors_as_a_file(cluster):
    log, driver = cluster.submit("large", ROOT / "tests/large_model_job.py")
    assert driver.wait(600) == 0, log.read_text()[-3000:]
    assert "scores agree" in log.read_text()


@pytest.mark.both_sparks
@pytest.mark.skipif(not HAS_SYNAPSE, reason="SynapseML runs in the Spark 3.5 environment")
def test_synapseml_trains_on_both_executors_and_shares_the_model_format(cluster, spark, lake_copy):
    settings = ["--set", "learner=synapseml", "--set", "trees=20", "--set", "members=1", "--set", "folds=2"]
    log, driver = cluster.submit("synapse", ROOT / "jobs/train.py", "--lake", lake_copy, *settings)
    assert driver.wait(600) == 0, log.read_text()[-3000:]
    models = [load_ensemble(file.parent) for file in lake_copy.rglob("ensemble.json")]
    [model] = [each for each in models if each.recipe.learner == "synapseml"]
    assert [lightgbm.Booster(model_str=fitted.decode()).params["num_machines"] for [fitted] in model.members] == [2, 2]

    procrisk.score(lake_copy, spark=spark)
    top = table(lake_copy, "supplier_scores").nsmallest(20, "risk_rank")
    assert (set(top["model_version"]), top["reasons"].notna().all()) == ({"2"}, True)
    assert table(lake_copy, "supplier_scores")["risk_score"].nunique() > 20
