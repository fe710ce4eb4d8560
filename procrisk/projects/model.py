"""The registered model: it assigns profiles, and alerts on projects that fit none. Nothing here needs Spark.

It stores the fitted projects' numbers and the classifier's name, and fits that again as it loads. A pickle would be
unsafe to open, and would break with the next scikit-learn.
"""

import json
import warnings
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from procrisk.errors import ProcriskError
from procrisk.projects.classifiers import classifier
from procrisk.projects.outliers import Numbers, Outliers, Subset
from procrisk.projects.variables import in_words, logged

FORMAT_VERSION = 1
OUTPUTS = {"profile": "double", "confidence": "double", "unusual": "boolean", "distance": "double", "reasons": "string"}
NEEDS = ("lightgbm", "numpy", "pandas", "pydantic", "PyYAML", "scikit-learn", "scipy")
_FILE = "profiles.json"
_PARTS_OF_THE_TOTAL, _ROUNDING = ["government_value", "returned_value"], 1.01


@dataclass(frozen=True)
class ProfileModel:
    values: dict[str, list[float]]
    profile: list[int]
    descriptions: list[str]
    classifier: str
    alert_share: float
    seed: int
    remarks: list[str]

    @property
    def variables(self) -> list[str]:
        return list(self.values)

    def as_text(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)})

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        (folder / _FILE).write_text(self.as_text())

    def predict(self, rows: pd.DataFrame, params: dict[str, object] | None = None) -> pd.DataFrame:
        """A project is judged on the variables that it has. If it lacks some, its peers vote on its profile."""
        values = rows[self.variables].astype(float).reset_index(drop=True)
        results = pd.DataFrame(
            {
                **{"profile": np.nan, "confidence": np.nan, "unusual": False, "distance": np.nan},
                "reasons": "Fewer than two variables are known, so it was not judged.",
            },
            values.index,
        )
        patterns = values.notna().to_numpy() @ (1 << np.arange(len(self.variables)))
        for pattern in np.unique(patterns):
            known = tuple(place for place in range(len(self.variables)) if pattern >> place & 1)
            if len(known) > 1:
                for name, column in self._judged(values[patterns == pattern], known).items():
                    results.loc[patterns == pattern, name] = column
        return results.set_axis(rows.index)

    def _judged(self, values: pd.DataFrame, known: Subset) -> dict[str, Any]:
        places, space = self._outliers.placed(values.to_numpy()), self._outliers.space(known)
        distance = space.distance(places[:, known])
        reasons = np.full(len(values), None, object)
        if (unusual := distance > 1).any():
            reasons[unusual] = self._reasons(values.to_numpy()[unusual], places[unusual], known)
        if "total_value" in values:
            for part in values.columns.intersection(_PARTS_OF_THE_TOTAL):
                is_impossible = (values[part] > _ROUNDING * values["total_value"]).to_numpy() & ~unusual
                reasons[is_impossible] = f"{in_words(part).capitalize()} is above the total value."
                unusual |= is_impossible
        if len(known) == len(self.variables):
            probabilities = self._classifier.predict_proba(logged(values).to_numpy())
        else:
            votes = np.array(self.profile)[space.peers(places[:, known])]
            probabilities = np.column_stack([(votes == n + 1).mean(axis=1) for n in range(len(self.descriptions))])
        said = {"profile": probabilities.argmax(axis=1) + 1, "confidence": probabilities.max(axis=1)}
        return {**said, "unusual": unusual, "distance": distance, "reasons": reasons}

    def _reasons(self, values: Numbers, places: Numbers, known: Subset) -> list[str]:
        fitted, culprits = pd.DataFrame(self.values).to_numpy(), self._outliers.culprits(places, known)
        reasons = [""] * len(values)
        for named in set(culprits):
            rows = [row for row, own in enumerate(culprits) if own == named]
            rest = tuple(place for place in known if place not in named)
            peers = fitted[self._outliers.space(rest).peers(places[rows][:, rest])]
            for row, low, high in zip(rows, *np.quantile(peers, [0.1, 0.9], axis=1, method="nearest"), strict=True):
                reasons[row] = " ".join(
                    _out_of_line(self.variables[place], values[row, place], low[place], high[place]) for place in named
                )
        return reasons

    @cached_property
    def _outliers(self) -> Outliers:
        return Outliers(pd.DataFrame(self.values).to_numpy(), self.alert_share)

    @cached_property
    def _classifier(self) -> Any:
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return classifier(self.classifier, len(self.values), self.seed).fit(
                logged(pd.DataFrame(self.values)).to_numpy(), self.profile
            )


def _out_of_line(variable: str, value: float, low: float, high: float) -> str:
    opening = f"{in_words(variable).capitalize()}: {value:,.0f}"
    if low <= value <= high:
        return f"{opening}, which is rare together with its other values."
    usual = f"{low:,.0f}" if round(low) == round(high) else f"{low:,.0f} to {high:,.0f}"
    return f"{opening}, where most projects that are otherwise like it have {usual}."


@lru_cache(maxsize=1)
def from_text(text: str) -> ProfileModel:
    """A worker gets the text with each task, but fits only once."""
    saved = json.loads(text)
    if saved.pop("format") > FORMAT_VERSION:
        raise ProcriskError("The model was saved by a newer procrisk. Upgrade to use it.")
    return ProfileModel(**saved)


def load(folder: Path) -> ProfileModel:
    return from_text((folder / _FILE).read_text())


def _load_pyfunc(path: str) -> ProfileModel:
    """`mlflow.pyfunc.load_model` calls this, by this module's name: stored models depend on both names."""
    return load(Path(path))
