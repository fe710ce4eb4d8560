"""An award's score in words, with a step to take for each reason."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from procrisk.awards.signals import SIGNALS
from procrisk.ensembles.model import Ensemble, encode
from procrisk.explanation.boosted import log_odds_contributions

AVERAGE = "average award"
_SIGNALS_QUOTED = 3
_SMALLEST_CONTRIBUTION = 0.05


def feature_contributions(model: Ensemble, awards: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    background = np.array(model.facts["background"], np.float32)
    average, added = log_odds_contributions(model, encode(awards, model.features), background)
    return average, pd.DataFrame(added, columns=model.inputs)


def by_group(added: pd.DataFrame) -> pd.DataFrame:
    return added.T.groupby(lambda name: SIGNALS[name].group, sort=False).sum().T


def explain_awards(model: Ensemble, awards: pd.DataFrame) -> Iterator[tuple[str, dict[str, float]]]:
    """For each row of `award_features`, its reasons and the contributions that add up to its score's log-odds."""
    average, added = feature_contributions(model, awards)
    # A value that the input lacks is nothing to quote.
    has_words = {
        name: awards[quotes[0]] > 0 if (quotes := SIGNALS[name].quotes) else awards[name].notna()
        for name in model.inputs
    }
    quotable = added.where(pd.DataFrame(has_words).to_numpy(), 0)
    groups = by_group(added)
    leaders = pd.DataFrame(
        {
            group: own.idxmax(axis=1).where(own.max(axis=1) > 0, "")
            for group in groups
            for own in [quotable[[name for name in model.inputs if SIGNALS[name].group == group]]]
        }
    )
    for award, parts, leading in zip(*(each.to_dict("records") for each in (awards, groups, leaders)), strict=True):
        yield _reasons(award, parts, leading), {AVERAGE: average, **parts}


def _reasons(award: Mapping[str, Any], parts: Mapping[str, float], leading: Mapping[str, str]) -> str:
    if sum(parts.values()) <= 0:
        return "It scores below the average award, so no review step stands out."
    strongest = sorted(parts, key=lambda group: -parts[group])
    quoted = [leading[group] for group in strongest if parts[group] >= _SMALLEST_CONTRIBUTION and leading[group]]
    sentences = [_sentence(name, award) for name in quoted[:_SIGNALS_QUOTED]]
    return " ".join(sentences) or "Nothing in the award stands out by itself."


def _sentence(name: str, award: Mapping[str, Any]) -> str:
    signal = SIGNALS[name]
    value = [award[column] for column in signal.quotes] if signal.quotes else award[name]
    return f"{signal.group.capitalize()}: {signal.says(value)}; {signal.review}."
