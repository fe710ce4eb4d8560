"""How often a forest that stops early votes as the whole forest does."""

from pathlib import Path

import numpy as np

import procrisk
from procrisk.ensembles.model import encode
from procrisk.ensembles.storage import load_ensemble

_ROWS = 30_000


def agreement(lake: Path) -> tuple[int, int]:
    """The votes that differ, and the votes compared, for the paper model of a lake, on a sample of its contracts."""
    model = load_ensemble(next(lake.rglob("ensemble.json")).parent)
    rows = procrisk.sql(f"SELECT * FROM contract_features ORDER BY hash(contract_id) LIMIT {_ROWS}", lake=lake)
    x = encode(rows.to_pandas(), model.features)
    differs = [member.vote(x) != (member.predict(x) > 0.5) for member in model.parsed_members()[0]]
    return int(np.sum(differs)), int(np.size(differs))
