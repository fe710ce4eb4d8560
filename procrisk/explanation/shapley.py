"""Exact Shapley values of a few signals, each a group of features, for any learner.

A signal that is "absent" takes the values of the typical row. With few signals every coalition can be scored,
so the values add up to the score itself, and not to a learner's internal margin.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from procrisk.ensembles.learners import Matrix, Vector
from procrisk.ensembles.model import Ensemble, encode

_ROWS_AT_ONCE = 500


@dataclass(frozen=True)
class Explanation:
    """One row's score is `typical_score` plus its `contributions`."""

    typical_score: float
    contributions: dict[str, float]
    # For each signal, its features that raise the score or lower it, strongest first.
    raising: dict[str, list[str]]
    lowering: dict[str, list[str]]
    # The share of the rise over the typical row that each signal gives by itself, before scores become quantiles.
    share_alone: dict[str, float]


def explain_rows(model: Ensemble, rows: pd.DataFrame, signal_of: Mapping[str, str]) -> list[Explanation]:
    names = [feature.name for feature in model.features]
    signals = list(dict.fromkeys(signal_of[name] for name in names))
    signal_places = np.array([signals.index(signal_of[name]) for name in names])
    coalitions = np.arange(2 ** len(signals))
    # After the coalitions come the rows with one feature made typical, to see which one to quote.
    is_own = np.vstack([(coalitions[:, None] >> signal_places) & 1 == 1, ~np.eye(len(names), dtype=bool)])
    typical = encode(pd.DataFrame({name: [None] for name in names}), model.features)[0]
    weights = shapley_weights(len(signals))

    x, folds = encode(rows, model.features), model.folds_of(rows)
    explanations = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        chunk = slice(start, start + _ROWS_AT_ONCE)
        raw, scores = _score_mixtures(model, x[chunk], folds[chunk], is_own, typical)
        for own_raw, own_scores in zip(raw, scores[:, : len(coalitions)], strict=True):
            none, whole = own_raw[0], own_raw[len(coalitions) - 1]
            effects = (whole - own_raw[len(coalitions) :]).tolist()
            explanations.append(
                Explanation(
                    typical_score=float(own_scores[0]),
                    contributions=dict(zip(signals, (own_scores * weights).sum(axis=1).tolist(), strict=True)),
                    raising=_strongest(names, effects, signal_of, sign=1),
                    lowering=_strongest(names, effects, signal_of, sign=-1),
                    share_alone={
                        signal: float((own_raw[1 << place] - none) / (whole - none)) if whole > none else 0.0
                        for place, signal in enumerate(signals)
                    },
                )
            )
    return explanations


def shapley_weight(players: int, others: int) -> float:
    """The chance that a player joins just after some given others, and before all the rest."""
    return 1 / (players * comb(players - 1, others))


def shapley_weights(players: int) -> Vector:
    """A matrix that turns the values of all coalitions, numbered by their bits, into each player's Shapley value."""
    weights = np.zeros((players, 2**players))
    for player in range(players):
        for coalition in range(2**players):
            has_player = coalition >> player & 1
            others = coalition.bit_count() - has_player
            weights[player, coalition] = (1 if has_player else -1) * shapley_weight(players, others)
    return weights


def _score_mixtures(
    model: Ensemble, x: Matrix, folds: NDArray[np.int64], is_own: NDArray[np.bool_], typical: Matrix
) -> tuple[Vector, Vector]:
    mixtures = np.where(is_own, x[:, None, :], typical).reshape(-1, x.shape[1])
    mixture_folds = folds.repeat(len(is_own))
    raw = model.raw_scores(mixtures, mixture_folds)
    return raw.reshape(len(x), -1), model.on_common_scale(raw, mixture_folds).reshape(len(x), -1)


def _strongest(
    names: Sequence[str], effects: Sequence[float], signal_of: Mapping[str, str], sign: int
) -> dict[str, list[str]]:
    by_signal: dict[str, list[str]] = {}
    for effect, name in sorted(zip(effects, names, strict=True), key=lambda pair: -sign * pair[0]):
        if sign * effect > 0:
            by_signal.setdefault(signal_of[name], []).append(name)
    return by_signal
