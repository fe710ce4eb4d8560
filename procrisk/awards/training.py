"""X-PRA's boosted model, fitted on a bounded sample of awards."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_sample_weight

from procrisk.awards.design import AMOUNT, OUTCOME
from procrisk.awards.signals import SIGNALS
from procrisk.ensembles.calibration import fit_calibration
from procrisk.ensembles.learners import Recipe, Sample, learner_named, member_seed
from procrisk.ensembles.model import Ensemble, Feature, categorical, encode
from procrisk.settings import Settings
from procrisk.spark.plans import together

# The paper's, and scikit-learn's patience, which the paper leaves as it is.
_PARAMETERS = {
    **{"learning_rate": 0.03, "num_leaves": 15, "min_data_in_leaf": 40, "lambda_l2": 1.0},
    **{"feature_fraction": 1.0, "early_stopping_round": 10},
}
_TREES = 400
_PARTS = 10
# With few awards, the luck of one held-out tenth shows, so several members each hold out another.
_ROWS_OF_ALL_MEMBERS = 100_000
_BACKGROUND_ROWS = 300
_RAREST_CATEGORY = 10


def train(awards: pd.DataFrame, settings: Settings) -> Ensemble:
    """The awards must come in a random order."""
    features = usable_features(awards)
    x, y = encode(awards, features), awards[OUTCOME].to_numpy(bool)
    sample = Sample(x, y, compute_sample_weight("balanced", y), categorical(features))
    parts = awards.groupby(OUTCOME).cumcount().to_numpy() % _PARTS
    members = settings.members or int(np.clip(_ROWS_OF_ALL_MEMBERS // len(y), 1, _PARTS))
    held_out = [parts == member % _PARTS for member in range(members)]
    recipe = Recipe("lightgbm", settings.trees or _TREES, parameters=_PARAMETERS)
    fit = learner_named(recipe.learner).fit
    fitted = together(
        *(
            partial(fit, replace(sample, held_out=rows), recipe, member_seed(settings.seed, 0, member))
            for member, rows in enumerate(held_out)
        )
    )
    facts = {"background": x[:_BACKGROUND_ROWS].tolist(), "overrun_size": _overrun_size(awards[y])}
    model = Ensemble(recipe, features, [[*fitted]], by_log_odds=True, facts=facts)
    [parsed] = model.parsed_members()
    scores = np.concatenate([member.predict(x[rows]) for member, rows in zip(parsed, held_out, strict=True)])
    outcomes = np.concatenate([y[rows] for rows in held_out]).astype(float)
    return replace(model, calibrations=[fit_calibration(scores, outcomes, np.ones(len(scores)))])


def usable_features(awards: pd.DataFrame) -> list[Feature]:
    """Those that vary. A rare category counts as missing."""
    features = []
    for name in SIGNALS:
        counts = awards[name].value_counts()
        is_text = awards[name].dtype == object
        common = sorted(counts.index[counts >= _RAREST_CATEGORY]) if is_text else None
        if awards[name].nunique(dropna=False) > 1 and common != []:
            features.append(Feature(name, common))
    return features


def expected_overrun(model: Ensemble, probability: Any, planned_value: Any) -> Any:
    """For Spark's columns and pandas' alike."""
    factor, power = model.facts["overrun_size"]
    return probability * factor * planned_value**power


def _overrun_size(overruns: pd.DataFrame) -> tuple[float, float]:
    """The mean amount as a power of the planned value: a line through the logarithms, scaled to the overruns' total."""
    planned, amount = overruns["planned_value"].to_numpy(), overruns[AMOUNT].to_numpy()
    power = float(np.clip(np.polyfit(np.log(planned), np.log(amount), 1)[0], 0, 1)) if np.ptp(planned) else 1.0
    return float(amount.sum() / (planned**power).sum()), power
