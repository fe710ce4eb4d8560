"""The tables that every run adds to."""

from procrisk.lake.tables.schema import (
    RUN,
    Column,
    Table,
    text,
)

METRICS = Table(
    "metrics",
    "Detection figures of every run, beside those of rankings that need no model.",
    {
        **RUN,
        "model": text("The learner, or a baseline"),
        "split": text("unseen_suppliers, backtest, or the optimistic paper_test. A subset follows a slash"),
        "level": text("contract or supplier"),
        "metric": text("The measure; sanctioned is the positive class"),
        "value": Column("double", "The measured value"),
        "low": Column("double", "Lower end of a 95% interval, from resampling suppliers"),
        "high": Column("double", "Upper end of a 95% interval, from resampling suppliers"),
    },
)

RUNS = Table(
    "runs",
    "One row per job that ended.",
    {
        "run_id": text("Starts with the time in UTC, so that ids sort by age"),
        "job": text("The command"),
        "status": text("succeeded or failed"),
        "started_at": Column("timestamp", "When the job began"),
        "finished_at": Column("timestamp", "When the job ended"),
        "settings": text("The settings as JSON, without Spark's options or any credentials"),
        "input_files": Column("array<string>", "The files that the job read"),
        "table_versions": Column("map<string,bigint>", "The Delta version of each table that the job wrote"),
        "row_counts": Column("map<string,bigint>", "Rows written to each table"),
        "model_uri": text("The MLflow model that the job trained or used"),
        "notes": Column("array<string>", "What the job remarked on, such as variables that the input cannot support"),
        "error": text("Why the job failed"),
        "procrisk_version": text("The version that ran the job"),
    },
)
