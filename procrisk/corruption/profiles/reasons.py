"""A supplier's score in words, with the figures behind it."""

import math
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from procrisk.corruption.profiles.signals import FEATURES, SIGNAL_OF, SIZE
from procrisk.ensembles.model import Ensemble
from procrisk.errors import ProcriskError
from procrisk.explanation.shapley import Explanation, explain_rows

TYPICAL = "typical supplier"
MOSTLY_SIZE = "The score rests mostly on size: larger suppliers are sanctioned more often."
_SIGNALS_QUOTED = 3
_SMALLEST_CONTRIBUTION = 0.01
_ONE_OR_SEVERAL = re.compile(r"\[(\w+)\|(\w+)\]")


def explain_profiles(model: Ensemble, profiles: pd.DataFrame) -> list[tuple[str, dict[str, float]]]:
    """For each row of `supplier_features`, its reasons and the contributions that add up to its score."""
    explanations = explain_rows(model, profiles, SIGNAL_OF)
    typical = {feature.name: feature.typical or 0.0 for feature in model.features}
    currency = f" {model.facts['money']}" if model.facts.get("money") else ""
    return [
        (
            _reasons(found, profile, typical).replace("{currency}", currency),
            {TYPICAL: found.typical_score, **found.contributions},
        )
        for found, profile in zip(explanations, profiles.to_dict("records"), strict=True)
    ]


def explain_stored_scores(model: Ensemble | None, profiles: pd.DataFrame) -> list[tuple[str, dict[str, float]]]:
    """Refuses reasons that do not add up to each profile's `risk_score`, since they would be another score's."""
    found = explain_profiles(model, profiles) if model and len(profiles) else []
    if found and all(
        math.isclose(sum(parts.values()), score, abs_tol=1e-9)
        for (_, parts), score in zip(found, profiles["risk_score"], strict=True)
    ):
        return found
    raise ProcriskError("The model or the features have changed since the scoring. Run `procrisk score`.")


def _reasons(found: Explanation, profile: Mapping[str, Any], typical: Mapping[str, float]) -> str:
    is_high = sum(found.contributions.values()) > 0
    sign, leading = (1, found.raising) if is_high else (-1, found.lowering)
    sentences = []
    for signal in sorted(found.contributions, key=lambda signal: -sign * found.contributions[signal]):
        quotable = (
            sentence for name in leading.get(signal, ()) if (sentence := _sentence(name, profile, typical[name]))
        )
        if sign * found.contributions[signal] >= _SMALLEST_CONTRIBUTION and (sentence := next(quotable, None)):
            sentences.append(f"{signal.capitalize()}: {sentence}.")
    years = "-".join(str(year) for year in dict.fromkeys((profile["first_year"], profile["year"])))
    if not sentences:
        return f"Nothing in the supplier's contracts of {years} stands out by itself."
    opening = f"From the supplier's contracts of {years}" + ("." if is_high else ", which score below the typical.")
    on_size = [MOSTLY_SIZE] if is_high and found.share_alone.get(SIZE, 0) > 0.5 else []
    return " ".join([opening, *sentences[:_SIGNALS_QUOTED], *on_size])


def _sentence(name: str, profile: Mapping[str, Any], typical: float) -> str | None:
    """None if the value would read the same as the typical one."""
    _, phrase, shown, _ = FEATURES[name]
    value = shown(profile[name])
    if value == shown(typical):
        return None
    weeks = profile["direct_award_weeks"]
    period = "one year" if pd.isna(weeks) else "1 week" if weeks == 1 else f"{weeks:.0f} weeks of one year"
    phrase = _ONE_OR_SEVERAL.sub(r"\1" if value == "1" else r"\2", phrase)
    return f"{phrase.format(value, weeks=period)}; typical is {shown(typical)}"
