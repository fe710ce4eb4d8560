"""A trained ensemble, and how it scores a batch of rows. Nothing here needs Spark."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from procrisk.ensembles.learners import Fitted, Matrix, Member, Recipe, Vector, loader_named

# An input column of this name overrides the model's own choice of fold.
FOLD = "fold"
_SMALLEST_SHARE = 0.001

# A worker gets a fresh copy of the model with each task, but parses its members only once.
_loaded: dict[str, list[list[Member]]] = {}


class Feature(NamedTuple):
    """With a `log_offset`, learners see log(value + offset). A `typical` value stands in for a missing one."""

    name: str
    categories: list[str] | None = None
    log_offset: float | None = None
    typical: float | None = None


class Scale(NamedTuple):
    """A rising, piecewise-linear map from a fold's raw scores to the common ones."""

    raw: list[float]
    common: list[float]


class Calibration(NamedTuple):
    """A straight line from a score's log-odds to those of the probability."""

    slope: float
    intercept: float


class TrainedOn(NamedTuple):
    fold: int
    label: bool


@cache
def trained_on(fold: int, label: bool) -> TrainedOn:
    """Equal records are one object, so that a hundred thousand of them go to a task in milliseconds."""
    return TrainedOn(fold, label)


@dataclass(frozen=True)
class Ensemble:
    """`members[k]` never saw a group of fold k, and alone scores that fold. With one fold, nothing is held out."""

    recipe: Recipe
    features: list[Feature]
    members: list[list[Fitted]]
    by_vote: bool = False
    group: str | None = None
    trained_on: dict[str, TrainedOn] = field(default_factory=dict)
    scales: list[Scale] | None = None
    calibrations: list[Calibration] | None = None
    facts: dict[str, Any] = field(default_factory=dict)
    # Members are averaged as log-odds, which then add up from their trees.
    by_log_odds: bool = False
    members_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def inputs(self) -> list[str]:
        return [feature.name for feature in self.features] + ([self.group] if self.group else [])

    @property
    def outputs(self) -> list[str]:
        return ["risk_score", "probability"] if self.calibrations else ["risk_score"]

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each row's `risk_score`, its `probability` (NaN if the model has no calibration) and its `fold`."""
        folds = self.folds_of(rows)
        scores = self.on_common_scale(self.raw_scores(encode(rows, self.features), folds), folds)
        slope, intercept = np.array(self.calibrations)[folds].T if self.calibrations else (np.nan, np.nan)
        probability = 1 / (1 + np.exp(-slope * log_odds(scores) - intercept))
        return pd.DataFrame({"risk_score": scores, "probability": probability, FOLD: folds}, index=rows.index)

    def raw_scores(self, x: Matrix, folds: NDArray[np.int64]) -> Vector:
        raw = np.zeros(len(x))
        for fold in np.unique(folds):
            own, members = x[folds == fold], self.parsed_members()[fold]
            said = (each.vote(own) if self.by_vote else each.predict(own) for each in members)
            mean = sum(map(logit, said) if self.by_log_odds else said) / len(members)
            raw[folds == fold] = expit(mean) if self.by_log_odds else mean
        return raw

    def on_common_scale(self, raw: Vector, folds: NDArray[np.int64]) -> Vector:
        scores = raw.copy()
        for fold, scale in enumerate(self.scales or ()):
            scores[folds == fold] = np.interp(raw[folds == fold], *scale)
        return scores

    def folds_of(self, rows: pd.DataFrame) -> NDArray[np.int64]:
        """The fold that left each row's group out. A group that no member saw may go to any, so its id decides."""
        if self.group is None:
            return np.zeros(len(rows), np.int64)
        places, groups = pd.factorize(rows[self.group].astype(str))
        folds = pd.Series(np.array([self._fold_of(group) for group in groups], np.int64)[places], rows.index)
        return np.asarray(rows[FOLD].fillna(folds) if FOLD in rows else folds, np.int64)

    def _fold_of(self, group: str) -> int:
        if group in self.trained_on:
            return self.trained_on[group].fold
        return int.from_bytes(hashlib.blake2b(group.encode(), digest_size=8).digest(), "big") % len(self.members)

    def parsed_members(self) -> list[list[Member]]:
        parsed = _loaded.get(self.members_id)
        if parsed is None:
            load = loader_named(self.recipe.learner)
            parsed = [[load(fitted) for fitted in fold] for fold in self.members]
            _loaded.clear()
            _loaded[self.members_id] = parsed
        return parsed


def encode(rows: pd.DataFrame, features: Sequence[Feature]) -> Matrix:
    """Rows as a matrix. A category that training never met counts as missing."""
    x = np.empty((len(rows), len(features)), np.float32)
    for place, (name, categories, log_offset, typical) in enumerate(features):
        given = rows[name] if categories is None else rows[name].map({c: code for code, c in enumerate(categories)})
        values = pd.to_numeric(given).to_numpy(np.float64, na_value=np.nan)
        if typical is not None:
            values = np.where(np.isnan(values), typical, values)
        x[:, place] = values if log_offset is None else np.log(values + log_offset)
    return x


def categorical(features: Sequence[Feature]) -> list[int]:
    return [place for place, feature in enumerate(features) if feature.categories is not None]


def log_odds(scores: Vector) -> Vector:
    """The ends are clipped, since a few hundred positives cannot tell the top thousandth apart."""
    clipped = np.clip(scores, _SMALLEST_SHARE, 1 - _SMALLEST_SHARE)
    return np.asarray(np.log(clipped / (1 - clipped)))
