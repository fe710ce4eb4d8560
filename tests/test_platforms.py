"""Spark Connect, a metastore, object storage, and the Databricks bundle."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import boto3
import pytest
import yaml
from databricks.sdk.service.jobs import JobSettings
from moto.server import ThreadedMotoServer

from procrisk import load_settings
from procrisk.cli.arguments import build_parser
from procrisk.spark.jars import cache_folder, spark_release
from procrisk.spark.session import spark_log
from tests.support import ROOT, SCORES, assert_same_scores, table

SECRET = "invented-secret-key"


def finished(folder, *command, **environment):
    environment = {**os.environ, "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, **environment}
    done = subprocess.run(
        [sys.executable, *map(str, command)], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stdout


@pytest.mark.extended
def test_the_main_job_runs_under_connect_without_a_cache_into_a_metastore(simulated, finished_run, tmp_path):
    # With SPARK_TESTING, the server takes any free port.
    finished(tmp_path, ROOT / "tests/connect_job.py", simulated.contracts, simulated.sanctions, SPARK_TESTING="1")
    tables = tmp_path / "spark-warehouse/audit.db"
    assert_same_scores(tables, finished_run[0])
    assert (len(table(tables, "review_lists")), list(tables.glob("*scratch*"))) == (400, [])
    query = "SELECT count(*) AS n FROM contract_scores"
    assert json.loads(finished(tmp_path, "-m", "procrisk", "sql", "--schema=audit", "--format=json", query)) == [
        {"n": 6000}
    ]


@pytest.fixture
def endpoint():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield "http://{}:{}".format(*server.get_host_and_port())
    server.stop()


@pytest.mark.both_sparks
@pytest.mark.skipif(
    spark_release() != "3.5" and not (cache_folder() / "hadoop-aws-3.5.0").exists(),
    reason="Spark 4's jars for S3 weigh 690 MB, so this runs in the Spark 3.5 environment",
)
def test_input_and_lake_may_be_on_s3_and_no_secret_is_kept(endpoint, simulated, finished_run, tmp_path):
    keys = {"aws_access_key_id": "invented", "aws_secret_access_key": SECRET}
    bucket = boto3.resource("s3", endpoint_url=endpoint, region_name="us-east-1", **keys).create_bucket(Bucket="audit")
    for file in (*simulated.contracts.iterdir(), *simulated.sanctions.iterdir()):
        bucket.put_object(Key=f"{file.parent.name}/{file.name}", Body=file.read_bytes())
    s3 = {
        **{"endpoint": endpoint, "endpoint.region": "us-east-1", "path.style.access": "true"},
        **{"access.key": "invented", "secret.key": SECRET},
        "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    }
    options = [f"--set=spark.hadoop.fs.s3a.{key}={value}" for key, value in s3.items()]
    options += ["--set=trees=25", "--set=members=2", "--set=mlflow.tracking_uri=sqlite:///mlflow.db"]
    places = [f"--{name}=s3a://audit/{name}" for name in ("contracts", "sanctions", "lake")]
    printed = finished(tmp_path, "-m", "procrisk", "run", *places, *options, AWS_EC2_METADATA_DISABLED="true")

    for stored in bucket.objects.filter(Prefix="lake/"):
        if stored.size:
            (file := tmp_path / stored.key).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(stored.get()["Body"].read())
    assert_same_scores(tmp_path / "lake", finished_run[0], SCORES)
    kept = [printed, table(tmp_path / "lake", "runs").to_json(), spark_log().read_text()]
    assert SECRET not in "".join([*kept, Path(tmp_path, "mlflow.db").read_text("latin-1")])


@pytest.mark.parametrize("target", ["dev", "prod"])
def test_the_bundles_jobs_are_ones_that_databricks_and_procrisk_both_take(target):
    text = (ROOT / "conf/databricks.yml").read_text()
    bundle = yaml.safe_load(text)
    values = {name: variable.get("default") for name, variable in bundle["variables"].items()}
    values |= bundle["targets"][target]["variables"]
    jobs = yaml.safe_load(re.sub(r"\$\{var\.(\w+)\}", lambda name: values[name[1]], text))["resources"]["jobs"]
    for job in jobs.values():
        # Databricks' own client drops any key that its API does not have.
        assert JobSettings.from_dict(job).as_dict() == job
        parsed = [build_parser().parse_args(task["python_wheel_task"]["parameters"]) for task in job["tasks"]]
        assert {options.schema for options in parsed} == {values["schema"]}
        names = load_settings(overrides=parsed[0].set).mlflow
        assert (names.cost_growth_model if parsed[0].command == "cost-growth" else names.registered_model).count(
            "."
        ) == 2
