"""The tables that every run adds to."""

from procrisk.lake.tables.schema import (
    RUN,
    Column,
    Table,
    number,
    text,
)

RUNNING, SUCCEEDED, FAILED, ABANDONED = "running", "succeeded", "failed", "abandoned"

METRICS = Table(
    "metrics",
    "Detection figures of every run, beside those of rankings that need no model.",
    {
        **RUN,
        "model": text("The learner, or a baseline"),
        "split": text("unseen_suppliers, backtest, test, cross_validation, or paper_test. A subset follows a slash"),
        "level": text("contract, supplier, award, unit or project"),
        "metric": text("The measure; the risky class is the positive one"),
        "value": Column("double", "The measured value"),
        "low": Column("double", "Lower end of a 95% interval, from resampling or from the folds"),
        "high": Column("double", "Upper end of a 95% interval, from resampling or from the folds"),
    },
)

DRIFT = Table(
    "drift",
    "How each run's latest year differs from the latest year that its model was trained on.",
    {
        **RUN,
        "subject": text("A column of supplier_features, or risk_score"),
        "year": Column("int", "The latest year"),
        "stability_index": number("The population stability index: under 0.1 is steady, over 0.25 a large shift"),
        "median_at_training": number("The subject's median when the model was trained"),
        "median": number("Its median now"),
        "profiles": Column("bigint", "The number of suppliers sampled"),
    },
)

SCORE_HISTORY = Table(
    "score_history",
    "Every production score that was ever written. It only grows, so it outlives Delta's time travel.",
    {
        **RUN,
        "level": text("contract, supplier or buyer"),
        "subject_id": text("The contract_id, supplier_id or buyer_id"),
        "year": Column("int", "A contract's year"),
        "supplier_id": text("A contract's supplier at the time"),
        "risk_score": number("0 to 1, higher is riskier. A priority for review, never evidence of wrongdoing"),
        "risk_band": text("A contract's band"),
        "risk_rank": Column("int", "A supplier's or buyer's rank"),
        "model_version": text("Version of the registered MLflow model"),
    },
)

RUNS = Table(
    "runs",
    "One row per job.",
    {
        "run_id": text("Starts with the time in UTC, so that ids sort by age"),
        "job": text("The command"),
        "status": text("running, succeeded, failed, or abandoned if it was killed. Only what succeeded stays written"),
        "started_at": Column("timestamp", "When the job began"),
        "finished_at": Column("timestamp", "When the job ended"),
        "seen_at": Column("timestamp", "The job's last sign of life"),
        "settings": text("The settings as JSON, without Spark's options or any credentials"),
        "input_files": Column("array<string>", "The files that the job read"),
        "table_versions": Column("map<string,bigint>", "The Delta version of each table that the job wrote"),
        "row_counts": Column("map<string,bigint>", "Rows written to each table"),
        "model_uri": text("The MLflow model that the job trained or used"),
        "notes": Column("array<string>", "What the job remarked on, such as variables that the input cannot support"),
        "error": text("Why the job failed"),
        "procrisk_version": text("The version that ran the job"),
        "state": text("For procrisk itself: checksums that tell the next job which years are up to date"),
    },
)
