import numpy as np
import pandas as pd
import pytest

import procrisk
from procrisk.corruption.profiles.reasons import MOSTLY_SIZE, explain_profiles
from procrisk.ensembles.learners import Recipe, Sample, learner_named
from procrisk.ensembles.model import Ensemble, Feature
from tests.support import table


@pytest.mark.parametrize(
    ("decisive", "sentence", "rests_on_size"),
    [
        (
            "most_direct_awards",
            "Procedures: won 41 direct awards from one buyer in 3 weeks of one year; typical is 1.",
            False,
        ),
        ("spending", "Size: won 41 MXN in all; typical is 1 MXN.", True),
    ],
)
def test_reasons_give_the_figures(decisive, sentence, rests_on_size):
    names, recipe = ["spending", "most_direct_awards"], Recipe("lightgbm", 50)
    x = np.random.default_rng(0).integers(0, 50, (400, 2)).astype(np.float32)
    fitted = learner_named("lightgbm").fit(Sample(x, x[:, names.index(decisive)] > 20, np.ones(400), []), recipe, 0)
    model = Ensemble(recipe, [Feature(name, typical=1.0) for name in names], [[fitted]], facts={"money": "MXN"})
    profile = {"spending": 41, "most_direct_awards": 41, "direct_award_weeks": 3, "first_year": 2018, "year": 2019}
    [(reasons, _)] = explain_profiles(model, pd.DataFrame([profile]))
    assert reasons.startswith(f"From the supplier's contracts of 2018-2019. {sentence}")
    assert (MOSTLY_SIZE in reasons) == rests_on_size


@pytest.mark.both_sparks
@pytest.mark.parametrize("level", ["supplier", "contract"])
def test_the_top_tenth_has_reasons_that_add_up(finished_run, level):
    scores = table(finished_run[0], f"{level}_scores")
    top = scores[scores["risk_score"] >= scores["risk_score"].quantile(0.9)]
    assert top["reasons"].notna().all()
    np.testing.assert_allclose([sum(dict(parts).values()) for parts in top["contributions"]], top["risk_score"])
    assert scores["reasons"].isna().any()


@pytest.mark.parametrize("level", ["supplier", "contract", "buyer"])
@pytest.mark.parametrize("place", [0, -1])
def test_any_id_can_be_explained(finished_run, level, place):
    row = table(finished_run[0], f"{level}_scores").sort_values("risk_score").iloc[place]
    found = procrisk.explain(row[f"{level}_id"], finished_run[0])
    assert sum(found.contributions.values()) == pytest.approx(row["risk_score"])
    assert str(found).count("never evidence") == 1


def test_an_id_stays_text_and_an_unknown_one_is_named(finished_run):
    with pytest.raises(procrisk.ProcriskError, match="No supplier, contract, buyer"):
        procrisk.explain("x' OR '1'='1", finished_run[0])
