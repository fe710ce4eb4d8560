"""The built wheel, away from the checkout, through the console script and spark-submit."""

import subprocess

import pytest

from tests.support import FAST, ROOT, assert_same_scores, table

pytestmark = pytest.mark.spark


@pytest.fixture
def installed(wheel_environment, tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, env=wheel_environment, capture_output=True, text=True, check=False)

    return run


def test_the_demo_runs_without_noise(installed, tmp_path):
    done = installed("procrisk", "demo", "--lake", tmp_path / "lake")
    assert done.returncode == 0, done.stderr
    assert "SIMULATED" in done.stdout
    assert done.stdout.count("never evidence of wrongdoing") == 1
    assert [line for line in done.stderr.splitlines() if not line.endswith((" ...", " s"))] == []
    assert table(tmp_path / "lake", "contract_scores")["risk_score"].between(0, 1).all()


@pytest.mark.extended
def test_submitted_steps_on_one_core_give_the_scores_of_a_run_on_two(installed, simulated, finished_run, tmp_path):
    submit = ["spark-submit", "--master", "local[1]", "--conf", "spark.sql.shuffle.partitions=3"]
    submit += ["--conf", "spark.sql.execution.arrow.maxRecordsPerBatch=700"]
    submit += ["--jars", installed("procrisk", "jars").stdout.strip()]
    shared = ["--lake", tmp_path / "lake", "--set", f"trees={FAST.trees}", "--set", f"members={FAST.members}"]
    inputs = ["--contracts", *sorted(simulated.contracts.iterdir(), reverse=True), "--sanctions", simulated.sanctions]
    for step in ("ingest", "features", "train", "score"):
        done = installed(*submit, ROOT / f"jobs/{step}.py", *shared, *(inputs if step == "ingest" else []))
        assert done.returncode == 0, done.stdout + done.stderr
    assert_same_scores(tmp_path / "lake", finished_run[0])


def test_spark_submit_without_delta_says_what_to_add(installed, simulated, tmp_path):
    inputs = ["--contracts", simulated.contracts, "--sanctions", simulated.sanctions]
    done = installed("spark-submit", ROOT / "jobs/run.py", *inputs, "--lake", tmp_path / "lake")
    assert done.returncode != 0
    assert '--jars "$(procrisk jars)"' in done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr
