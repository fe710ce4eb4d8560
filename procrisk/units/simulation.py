"""Simulated management units of the paper's shape, with related tables, expulsions and six planted factors."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from numpy.typing import NDArray

from procrisk.errors import ProcriskError
from procrisk.reading.simulated import SIMULATED_PREFIX, clear_for_simulation
from procrisk.settings import PathLike
from procrisk.units.tables import MAX_UNITS

MIN_UNITS = 300
# Each is part of the names of the features that carry one factor.
PLANTED = ("IRREGULAR", "role = FINANCE", "tie = REQUESTED", "party = PARTY 0", "of pay", "municipalities")
_POSITIVE_SHARE = 688 / 5_480
# With these, 5,480 units have the paper's 2,238 features.
_ROLES, _CAREERS, _TIES, _PARTIES, _SUBJECTS, _STATES, _KINDS = 300, 180, 6, 32, 27, 27, 6


@dataclass(frozen=True)
class SimulatedUnits:
    config: Path


def simulate_units(rows: int, to: PathLike, seed: int = 0, random_labels: bool = False) -> SimulatedUnits:
    """Write the tables of `rows` units into `<to>/units`, with a configuration that names them."""
    if not MIN_UNITS <= rows <= MAX_UNITS or seed < 0:
        raise ProcriskError(f"--rows must be from {MIN_UNITS:,} to {MAX_UNITS:,}, and --seed 0 or more.")
    folder = Path(to).expanduser().resolve() / "units"
    clear_for_simulation(folder)
    random = np.random.default_rng(seed)
    traits = random.normal(size=(len(PLANTED), rows))
    risk = traits.sum(axis=0) * (not random_labels) + 1.5 * random.logistic(size=rows)
    tables = {**_tables(traits, random), "expulsions": _expulsions(risk, random)}
    paths = {name: str(folder / f"{SIMULATED_PREFIX}{name}.csv") for name in tables}
    for name, table in tables.items():
        table.to_csv(paths[name], index=False)
    related: dict[str, dict[str, object]] = {
        name: {"path": paths[name]} for name in ("staff", "affiliations", "findings")
    }
    related["affiliations"]["durations"] = {"days affiliated": ["joined", "left"]}
    labels = {"label_list": paths["expulsions"], "grounds_column": "grounds", "grounds": ["bribery", "embezzlement"]}
    settings = {
        "units": paths["units"],
        "as_of": "2016-01-01",
        "unit_risk": {"agency": "agency", **labels, "related": related},
    }
    (config := folder / f"{SIMULATED_PREFIX}config.yaml").write_text(yaml.safe_dump(settings))
    return SimulatedUnits(config)


def _tables(traits: NDArray[np.float64], random: np.random.Generator) -> dict[str, pd.DataFrame]:
    irregular, finance, requested, political, pay, spread = traits
    count = traits.shape[1]

    def owners(mean_rows: NDArray[np.float64] | float) -> NDArray[np.int64]:
        return np.arange(count).repeat(random.poisson(mean_rows, count))

    def levels(noun: str, kinds: int, rows: int) -> NDArray[np.str_]:
        return np.array([f"{noun} {kind}" for kind in range(kinds)])[random.integers(0, kinds, rows)]

    def or_planted(name: str, trait: NDArray[np.float64], share: float, others: NDArray[np.str_]) -> NDArray[np.str_]:
        return np.where(random.random(len(trait)) < share * np.exp(trait - 0.5), name, others)

    staff, members, audited = owners(np.exp(random.normal(3.2, 0.5, count))), owners(4), owners(3)
    joined = np.datetime64("1995-01-01") + random.integers(0, 5_000, len(members))
    left = (joined + random.integers(30, 2_000, len(members))).astype(str)
    columns = {
        "units": {
            "unit_id": np.arange(count),
            "agency": levels("Agency", max(3, count // 30), count),
            "state": levels("State", _STATES, count),
            "kind": levels("Kind", _KINDS, count),
            "municipalities": 1 + random.poisson(np.exp(spread)),
            "budget": np.exp(random.normal(14, 1.5, count)).round(2),
        },
        "staff": {
            "unit_id": staff,
            "role": or_planted("Finance", finance[staff], 0.1, levels("Role", _ROLES - 1, len(staff))),
            "career": levels("Career", _CAREERS, len(staff)),
            "tie": or_planted("Requested", requested[staff], 0.1, levels("Tie", _TIES - 1, len(staff))),
            "pay": np.exp(random.normal(8.5 + 0.2 * pay[staff], 0.4)).round(2),
            "years": random.integers(0, 35, len(staff)),
        },
        "affiliations": {
            "unit_id": members,
            "party": or_planted(
                "Party 0", political[members], 0.25, np.char.add(levels("Party", _PARTIES - 1, len(members)), "B")
            ),
            "joined": joined,
            "left": np.where(random.random(len(members)) < 0.6, "", left),
        },
        "findings": {
            "unit_id": audited,
            "verdict": or_planted("Irregular", irregular[audited], 0.25, np.full(len(audited), "Sound")),
            "subject": levels("Subject", _SUBJECTS, len(audited)),
        },
    }
    return {name: pd.DataFrame(own) for name, own in columns.items()}


def _expulsions(risk: NDArray[np.float64], random: np.random.Generator) -> pd.DataFrame:
    """Those for absence are no corruption, and fall on any unit."""
    positives = np.argsort(-risk)[: round(_POSITIVE_SHARE * len(risk))]
    others = random.integers(0, len(risk), len(positives) // 2)
    grounds = [*random.choice(["Bribery", "Embezzlement of funds"], len(positives)), *["Absence"] * len(others)]
    return pd.DataFrame({"unit_id": [*positives, *others], "grounds": grounds}).sample(frac=1, random_state=random)
