import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from procrisk import ProcriskError, Settings
from procrisk.projects import model as stored
from procrisk.projects.classifiers import FAMILIES
from procrisk.projects.comparison import measures
from procrisk.projects.description import density, peaks
from procrisk.projects.findings import levels_of
from procrisk.projects.mapping import clustered
from procrisk.projects.one_project import seven_numbers
from procrisk.projects.variables import logged


@pytest.fixture(scope="module")
def projects():
    """Short small ones and long large ones."""
    random, is_large = np.random.default_rng(0), np.arange(400) >= 250
    government = np.where(is_large, 1e6, 1e5) * random.lognormal(0, 0.2, 400)
    return pd.DataFrame(
        {
            "actual_days": np.where(is_large, 1_000, 300) * random.lognormal(0, 0.1, 400),
            "total_value": government * random.uniform(1.05, 1.15, 400),
            "government_value": government,
            "amendments": random.poisson(1, 400),
        }
    ).round()


def model_of(projects, classifier="weighted_knn"):
    return stored.ProfileModel(projects.to_dict("list"), [1] * 250 + [2] * 150, ["a", "b"], classifier, 0.005, 0, [])


def test_the_map_finds_planted_groups_and_repeats_itself(projects):
    first, second = (clustered(logged(projects.drop(columns="amendments")), 2, seed=3) for _ in range(2))
    assert first.profile.tolist() == [1] * 250 + [2] * 150
    assert first.stability["stability"].idxmax() == 2
    assert (first.points == second.points).all()


@pytest.mark.parametrize("classifier", FAMILIES)
def test_any_classifier_can_be_stored(projects, classifier, tmp_path):
    model_of(projects, classifier).save(tmp_path / "model")
    pd.testing.assert_frame_equal(
        stored.load(tmp_path / "model").predict(projects), model_of(projects, classifier).predict(projects)
    )


@pytest.mark.parametrize(
    ("values", "profile", "reason"),
    [
        ([300, 110_000, 100_000, 1], 1, None),
        ([None, 1_100_000, 1_000_000, None], 2, None),
        ([300, 110_000, 100_000, 40], 1, "Amendments: 40, where most projects that are otherwise like it have 0 to"),
        ([5, 1_100_000, 1_000_000, 1], None, "Actual days: 5, where"),
        ([300, 100_000, 102_000, 1], 1, "Government value is above the total value."),
    ],
)
def test_a_project_gets_its_profile_or_the_variable_that_is_out_of_line(projects, values, profile, reason):
    [row] = model_of(projects).predict(pd.DataFrame([values], columns=projects.columns)).itertuples()
    assert profile in (None, row.profile)
    assert row.unusual == bool(reason)
    assert row.reasons.startswith(reason) if reason else row.reasons is None


def test_one_variable_is_too_little_to_judge(projects):
    [row] = model_of(projects).predict(pd.DataFrame([[300, None, None, None]], columns=projects.columns)).itertuples()
    assert math.isnan(row.profile)
    assert not row.unusual


def test_the_measures_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, probabilities = random.integers(1, 4, 200), random.dirichlet([1, 1, 1], 200)
    overall, each = measures(truth, probabilities)
    said = probabilities.argmax(axis=1) + 1
    assert overall["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(truth, said))
    assert overall["log_loss"] == pytest.approx(metrics.log_loss(truth, probabilities))
    assert overall["brier"] == pytest.approx(metrics.brier_score_loss(truth, probabilities))
    assert list(each["f1"]) == pytest.approx(metrics.f1_score(truth, said, average=None))


def test_levels_follow_the_papers_table_7():
    planned = [366, 716, 546, 669, 534, 940, 576, 453, 444, 456]
    assert "".join(level[0] for level in levels_of(pd.DataFrame({"N1": planned}))["N1"]) == "lhmhmhmllm"


def test_peaks_hold_their_share_of_the_projects(projects):
    days = logged(projects)["actual_days"]
    assert [probability for *_, probability in peaks(density(days), days)] == [0.625, 0.375]


@pytest.mark.parametrize(
    ("values", "message"),
    [(["1"] * 6, "Give seven values"), (["200.000"] * 7, "could be 200.0 or 200000.0"), (["-1"] * 7, "not a number")],
)
def test_seven_numbers_are_checked(values, message):
    with pytest.raises(ProcriskError, match=message):
        seven_numbers(values, Settings())
