"""Helpers that several test files use. Every name in the tests is invented."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa
from deltalake import DeltaTable

from procrisk import Settings

ROOT = Path(__file__).parents[1]
FAST = Settings(trees=25, members=2)
SCORES = ("contract_scores", "supplier_scores", "buyer_scores")
DATA = (
    *("contracts", "sanctions", "rejected_rows", "sources", "data_quality", "supplier_aliases", "sanction_matches"),
    *("near_misses", "contract_features", "supplier_features", *SCORES),
)


def table(lake, name):
    """A table as delta-rs reads it, sorted by its first column."""
    rows = DeltaTable(lake / name).to_pyarrow_dataset().to_table().to_pandas()
    return rows.sort_values(rows.columns[0], ignore_index=True)


def versions(lake):
    """Of every table but `runs`, to which even a job that changes nothing adds a row."""
    folders = (log.parent for log in lake.glob("*/_delta_log") if log.parent.name != "runs")
    return {folder.name: DeltaTable(folder).version() for folder in folders}


def assert_same_scores(lake, other, names=SCORES):
    """Apart from what names a run or a model."""
    for name in names:
        ours, theirs = (_comparable(table(each, name)) for each in (lake, other))
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True, obj=name)


def _comparable(rows):
    rows = rows.drop(columns=["run_id", "model_version", "added_by", "removed_by"], errors="ignore")
    return rows.iloc[rows.astype(str).agg("|".join, axis=1).argsort() if len(rows) else []].reset_index(drop=True)


def aliases(lake):
    import mlflow

    uri = f"sqlite:///{lake}/mlflow.db"
    return {model.name: model.aliases for model in mlflow.MlflowClient(uri, uri).search_registered_models()}


def kill_with_children(process):
    """A child may end by itself in between, as a Python worker does once its JVM is gone."""
    if process.poll() is None:
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()


def read(make_reader, content, name="file.csv", **settings):
    """What the reader's task makes of one file: its rows by outcome."""
    reader = make_reader(Settings(**settings))
    batches = reader.read_file(name, content.encode() if isinstance(content, str) else content)
    outcomes = {"accepted": [], "rejected": [], "note": [], "error": [], "lacks": []}
    for row in pa.Table.from_batches(batches, reader.schema).to_pylist():
        outcomes[row["outcome"]].append(row)
    return outcomes


def column(rows, name):
    return [row[name] for row in rows]
