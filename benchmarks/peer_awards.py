"""X-PRA as the paper describes it, in pandas and scikit-learn: python peer_awards.py AWARDS OUT

It reads only the columns that it needs, and samples Shapley values for the top 5% of the test year: 100 permutations an
award, each with one of 300 background awards. It draws no plots, and leaves out exclusions and the watch list.
"""

import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import OneHotEncoder, StandardScaler

_KEY, _PLANNED, _TOTAL = "contract_award_unique_key", "base_and_all_options_value", "current_total_value_of_award"
_CATEGORIES = [
    *("extent_competed_code", "solicitation_procedures_code", "type_of_set_aside_code", "award_type_code"),
    *("commercial_item_acquisition_procedures_code", "type_of_contract_pricing_code", "awarding_sub_agency_code"),
    *("performance_based_service_acquisition_code", "product_or_service_code", "naics_code"),
    "contracting_officers_determination_of_business_size_code",
]
_DATES = ["action_date", "period_of_performance_start_date", "period_of_performance_potential_end_date"]
_OTHERS = [
    *(_KEY, _PLANNED, _TOTAL, "modification_number", "base_and_exercised_options_value", "action_date_fiscal_year"),
    *("number_of_offers_received", "recipient_uei", "recipient_parent_uei"),
]
_PERMUTATIONS, _BACKGROUND, _RESAMPLES, _AWARDS_AT_ONCE = 100, 300, 500, 100


def read_awards(folder: Path) -> pd.DataFrame:
    types = {"modification_number": str, **dict.fromkeys(_CATEGORIES, str)}
    archives = map(zipfile.ZipFile, sorted(folder.iterdir()))
    files = (archive.open(name) for archive in archives for name in archive.namelist())
    rows = pd.concat(
        pd.read_csv(f, usecols=_CATEGORIES + _DATES + _OTHERS, dtype=types, parse_dates=_DATES) for f in files
    )
    final = rows.sort_values(["action_date", "modification_number"]).groupby(_KEY)[_TOTAL].last()
    awards = rows[(rows["modification_number"] == "0") & (rows[_PLANNED] >= 10_000)].sort_values("action_date")
    return awards.assign(overrun=awards[_KEY].map(final) > 1.25 * awards[_PLANNED]).reset_index(drop=True)


def features_of(awards: pd.DataFrame) -> pd.DataFrame:
    day, start, end = (awards[name] for name in _DATES)
    vendors_year = awards.groupby(["recipient_uei", "action_date_fiscal_year"])[_PLANNED]
    numbers = {
        "not_competed": awards["extent_competed_code"].isin(["B", "C", "G"]),
        "offers": awards["number_of_offers_received"],
        "single_offer": awards["number_of_offers_received"] == 1,
        "days_to_year_end": (273 - day.dt.dayofyear) % 365,
        "september": day.dt.month == 9,
        "is_order": awards["award_type_code"].isin(["A", "C"]),
        "option_share": 1 - awards["base_and_exercised_options_value"] / awards[_PLANNED],
        "days": (end - start).dt.days,
        "log_value": np.log(awards[_PLANNED]),
        "vendor_awards": vendors_year.cumcount(),
        "vendor_value": vendors_year.cumsum() - awards[_PLANNED],
        "has_parent": awards["recipient_uei"] != awards["recipient_parent_uei"],
    }
    return pd.DataFrame({**{name: awards[name].factorize()[0] for name in _CATEGORIES}, **numbers}).astype(float)


def sampled_shapley(
    model: HistGradientBoostingClassifier, x: NDArray[np.float64], background: NDArray[np.float64]
) -> NDArray[np.float64]:
    random, (count, width) = np.random.default_rng(0), x.shape
    turns = random.random((count, _PERMUTATIONS, width)).argsort(axis=2)
    others = background[random.integers(len(background), size=(count, _PERMUTATIONS))]
    has_joined = turns[:, :, None, :] < np.arange(width + 1)[:, None]
    mixtures = np.where(has_joined, x[:, None, None, :], others[:, :, None, :])
    margins = model.decision_function(mixtures.reshape(-1, width)).reshape(count, _PERMUTATIONS, width + 1)
    return np.asarray(np.take_along_axis(np.diff(margins), turns, axis=2).mean(axis=1))


def main(folder: Path, out: Path) -> None:
    start = time.monotonic()

    def done(stage: str) -> None:
        nonlocal start
        print(f"{stage} ...\n  {time.monotonic() - start:.1f} s", flush=True)
        start = time.monotonic()

    awards = read_awards(folder)
    x, y = features_of(awards).to_numpy(), awards["overrun"].to_numpy()
    is_test = (awards["action_date_fiscal_year"] == awards["action_date_fiscal_year"].max()).to_numpy()
    done("Reading")

    categories = list(range(len(_CATEGORIES)))
    model = HistGradientBoostingClassifier(
        **{"max_iter": 400, "learning_rate": 0.03, "max_leaf_nodes": 15, "min_samples_leaf": 40},
        **{"l2_regularization": 1.0, "early_stopping": True, "class_weight": "balanced", "random_state": 0},
        categorical_features=categories,
    ).fit(x[~is_test], y[~is_test])
    awards["risk_score"] = model.predict_proba(x)[:, 1]
    encoded = make_column_transformer((OneHotEncoder(), categories), remainder=StandardScaler()).fit_transform(x)
    logistic = LogisticRegression(class_weight="balanced", max_iter=1_000).fit(encoded[~is_test], y[~is_test])
    rankings = [
        awards["risk_score"][is_test].to_numpy(),
        logistic.decision_function(encoded[is_test]),
        -IsolationForest(random_state=0).fit(encoded[~is_test]).score_samples(encoded[is_test]),
    ]
    done("Training and scoring")

    random, outcomes = np.random.default_rng(0), y[is_test]
    resamples = (random.integers(len(outcomes), size=len(outcomes)) for _ in range(_RESAMPLES))
    aucs = [[roc_auc_score(outcomes[rows], scores[rows]) for scores in rankings] for rows in resamples]
    print("AUCs:", np.percentile(aucs, [2.5, 50, 97.5], axis=0).round(3).T.tolist())
    done("Bootstrap")

    top = x[is_test][np.argsort(-rankings[0])[: len(outcomes) // 20]]
    background = random.choice(x[~is_test], _BACKGROUND)
    chunks = np.array_split(top, 1 + len(top) // _AWARDS_AT_ONCE)
    out.mkdir(parents=True)
    np.save(out / "shapley.npy", np.vstack([sampled_shapley(model, chunk, background) for chunk in chunks]))
    awards.to_parquet(out / "awards.parquet")
    done("Explaining and writing")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
