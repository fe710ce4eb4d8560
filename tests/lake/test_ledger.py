"""All or nothing, and one job at a time, also where no folder can be locked."""

import os
import shutil
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest

from procrisk import ProcriskError, Settings
from procrisk.lake import ledger
from procrisk.lake.job import running
from procrisk.lake.store import FORMAT_VERSION
from procrisk.lake.tables.inputs import CORRECTIONS
from procrisk.lake.tables.records import METRICS, RUNS
from procrisk.spark.literals import literal_rows


@pytest.fixture
def in_catalog():
    return Settings(schema=f"audit_{uuid.uuid4().hex}")


def add(job, table, **row):
    job.lake.append(table, literal_rows(job.spark, [row], table.ddl))


def statuses(job):
    return [row.status for row in job.lake.read(RUNS, "run").orderBy("started_at").collect()]


@pytest.mark.both_sparks
@pytest.mark.parametrize("place", ["folder", "catalog"])
def test_a_job_that_fails_takes_back_what_it_wrote(spark, tmp_path, in_catalog, place):
    settings = Settings(lake=tmp_path) if place == "folder" else in_catalog

    def fail():
        with running("second", settings, spark) as job:
            add(job, METRICS, model="bad")
            add(job, CORRECTIONS, party="bad")
            job.state["mark"] = "bad"
            raise OSError("disk full")

    with running("first", settings, spark) as job:
        add(job, METRICS, model="good")
        job.state["mark"] = "good"
    with pytest.raises(OSError, match="disk full"):
        fail()
    with running("third", settings, spark) as job:
        assert [row.model for row in job.lake.read(METRICS, "run").collect()] == ["good"]
        assert (job.lake.find(CORRECTIONS.name), job.state) == (None, {"mark": "good"})
        assert statuses(job) == ["succeeded", "failed", "running"]


def test_a_table_that_was_quiet_for_long_can_be_undone_and_so_can_a_job_killed_long_ago(spark, tmp_path):
    def aged(lake, days):
        copy = shutil.copytree(lake, tmp_path / str(days))
        for file in copy.glob("*/_delta_log/*"):
            os.utime(file, (file.stat().st_mtime - days * 86_400,) * 2)
        return copy

    with running("first", Settings(lake=tmp_path / "lake"), spark) as job:
        add(job, METRICS, model="good")
    with running("killed", Settings(lake=aged(tmp_path / "lake", 20)), spark) as job:
        add(job, METRICS, model="bad")
        assert [row.model for row in job.lake.without_runs(METRICS.name, [job.run_id]).collect()] == ["good"]
        forgotten = aged(tmp_path / "20", 45)
    with running("next", Settings(lake=forgotten), spark) as job:
        assert [row.model for row in job.lake.read(METRICS, "run").collect()] == ["good"]


def test_a_live_job_keeps_others_out_and_one_that_was_taken_over_stops(spark, in_catalog, monkeypatch):
    def slow_job():
        with running("slow", in_catalog, spark) as job:
            add(job, METRICS, model="slow")
            seen = job.lake.read(RUNS, "run").first().seen_at
            while job.lake.read(RUNS, "run").first().seen_at == seen:
                time.sleep(0.2)
            job.ledger.close()
            with pytest.raises(ProcriskError, match="is running on"), running("second", in_catalog, spark):
                pytest.fail("two jobs had the lake")
            with running("impatient", in_catalog.overridden(abandon_after_minutes=0), spark) as other:
                assert other.lake.find(METRICS.name) is None
            add(job, METRICS, model="late")

    monkeypatch.setattr(ledger, "SECONDS_BETWEEN_SIGNS", 3)
    with pytest.raises(ProcriskError, match="Another job took"):
        slow_job()
    with running("last", in_catalog, spark) as job:
        assert (job.lake.find(METRICS.name), statuses(job)) == (None, ["abandoned", "succeeded", "running"])


def test_of_two_jobs_that_start_together_one_goes_on(spark, in_catalog):
    start, has_stopped = Barrier(2), Event()

    def contend(_):
        start.wait()
        try:
            with running("contender", in_catalog, spark):
                return "went on" if has_stopped.wait(120) else "both went on"
        except ProcriskError:
            has_stopped.set()
            return "stopped"

    with running("first", in_catalog, spark):
        pass
    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(contend, range(2))) == ["stopped", "went on"]


def test_a_lake_of_a_newer_format_is_refused(spark, tmp_path, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr("procrisk.lake.store.FORMAT_VERSION", FORMAT_VERSION + 1)
        with running("newer", Settings(lake=tmp_path), spark):
            pass
    with pytest.raises(ProcriskError, match="newer procrisk"), running("older", Settings(lake=tmp_path), spark):
        pytest.fail("the lake was opened")
