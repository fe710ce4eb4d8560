"""Helpers that several test files use. Every name in the tests is invented."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from deltalake import DeltaTable

from procrisk import Settings

ROOT = Path(__file__).parents[1]
FAST = Settings(trees=25, members=2)


def table(lake, name):
    """A table as delta-rs reads it, sorted by its first column."""
    rows = DeltaTable(lake / name).to_pyarrow_dataset().to_table().to_pandas()
    return rows.sort_values(rows.columns[0], ignore_index=True)


def versions(lake):
    return {log.parent.name: DeltaTable(log.parent).version() for log in lake.glob("*/_delta_log")}


def assert_same_scores(lake, other):
    for name in ("contract_scores", "supplier_scores", "buyer_scores"):
        ours, theirs = (table(each, name).drop(columns=["run_id", "model_version"]) for each in (lake, other))
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)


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
