"""The paper's baselines: a checklist of six red flags, logistic regression and an isolation forest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from procrisk.awards.design import OUTCOME
from procrisk.ensembles.learners import Vector
from procrisk.ensembles.model import Feature, categorical, encode

CHECKLIST, LOGISTIC, ISOLATION = "baseline_checklist", "baseline_logistic_regression", "baseline_isolation_forest"
BASELINES = {CHECKLIST: "Red-flag checklist", ISOLATION: "Isolation forest", LOGISTIC: "Logistic regression"}
_OPEN_ENDED_PRICING = "^cost|^time and materials|^labor hours"


def red_flags(awards: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """1 or 0 for each flag, and NaN where the input cannot tell."""
    pricing, days = awards["pricing"].astype("string"), awards["planned_days"]
    flags = {
        "Cost, time-and-materials or labor-hour pricing": pricing.str.contains(_OPEN_ENDED_PRICING).astype("Float64"),
        "Planned to last over a year": (days > 365).where(days.notna()),
        "Planned value in the top 10%": awards["planned_value"] > training["planned_value"].quantile(0.9),
        "Not competed": awards["not_competed"],
        "Single offer": awards["single_offer"],
        "Awarded in the fiscal year's last month": awards["last_month"],
    }
    return pd.DataFrame(flags).astype(float)


def baseline_scores(
    training: pd.DataFrame, test: pd.DataFrame, features: Sequence[Feature], seed: int
) -> dict[str, Vector]:
    """The two that learn get the model's own features."""
    # Without the logarithm's like, a few huge amounts would leave a linear model nothing to learn from.
    numbers = make_pipeline(
        FunctionTransformer(np.arcsinh), SimpleImputer(strategy="median", add_indicator=True), StandardScaler()
    )
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categorical(features)), remainder=numbers
    )
    known, unseen = columns.fit_transform(encode(training, features)), columns.transform(encode(test, features))
    logistic = LogisticRegression(class_weight="balanced", max_iter=1_000).fit(known, training[OUTCOME].to_numpy(bool))
    # The second term stays below 1, so it only breaks ties.
    checklist = red_flags(test, training).sum(axis=1) + test["planned_value"].rank() / (len(test) + 1)
    return {
        CHECKLIST: checklist.to_numpy(),
        ISOLATION: -IsolationForest(random_state=seed).fit(known).score_samples(unseen),
        LOGISTIC: logistic.decision_function(unseen),
    }
