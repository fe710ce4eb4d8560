from datetime import date

import numpy as np
import pandas as pd
import pytest

from procrisk.corruption.profiles.network import network_positions
from procrisk.corruption.profiles.signals import FEATURES
from procrisk.corruption.profiles.window import supplier_profiles
from procrisk.lake.tables.features import SUPPLIER_FEATURES

SCHEMA = "buyer_id string, supplier_id string, year int, procedure_id string, procedure_type string, "
SCHEMA += "supplier_size string, start_date date, end_date date, amount double, spending double"
ROWS = [
    ("town", "alfa", 2016, "p0", "LP", None, 1, 7777),
    ("town", "alfa", 2018, "p1", "AD", "MIC", 1, 1000),
    ("town", "alfa", 2018, "p2", "AD", "MED", 9, 1000),
    ("town", "beta", 2018, "p2", None, None, 9, 6000),
    ("port", "alfa", 2019, "p3", "LP", None, 1, 500),
    ("port", "gama", 2019, None, None, None, 1, 1500),
]


def profiles(spark, rows):
    typed = [(*row[:6], date(row[2], 1, row[6]), None, float(row[7]), float(row[7])) for row in rows]
    found = supplier_profiles(spark.createDataFrame(typed, SCHEMA), {row[2] for row in rows}).collect()
    return {(row.supplier_id, row.year): row.asDict() for row in found}


@pytest.mark.both_sparks
def test_a_profile_worked_out_on_paper(spark):
    found = profiles(spark, ROWS)
    assert set(found) == {("alfa", 2016), ("alfa", 2018), ("beta", 2018), ("alfa", 2019), ("gama", 2019)}
    town, port = (1001 * 1001 * 6001) ** (1 / 3), (501 * 1501) ** 0.5
    expected = {
        **{"first_year": 2018, "contracts_that_year": 1, "contracts": 3, "spending": 2500, "largest_contract": 1000},
        **{"buyers": 2, "core_number": 1, "size_class": 3, "main_buyer_share": 0.8, "income_concentration": 0.68},
        **{"market_share": 0.25, "favouritism": 0.55, "most_from_one_buyer": 2, "round_share": 2 / 3},
        **{"usual_amount": (1001 * 1001 * 501) ** (1 / 3) - 1, "highest_price_ratio": 501 / port},
        **{"price_ratio": ((1001 / town) ** 2 * 501 / port) ** (1 / 3), "repeated_share": 2 / 3},
        **{"amount_spread": np.exp(np.log([1001, 1001, 501]).std()), "shared_share": 1 / 3, "co_winners": 1},
        **{"direct_share": 2 / 3, "most_direct_awards": 2, "direct_award_weeks": 2, "buyers_suppliers": 2},
        **{"buyers_concentration": 0.625, "buyers_overlap": 0.5, "buyers_shared_share": 1 / 3},
        **{"buyers_repeat_rate": 1.25, "buyers_usual_amount": (town * port) ** 0.5 - 1, "is_new": 0, "growth": 1},
    }
    assert {name: found["alfa", 2019][name] for name in expected} == pytest.approx(expected, rel=1e-3)
    unknown = ("shared_share", "co_winners", "direct_share", "most_direct_awards", "size_class", "growth")
    assert [found["gama", 2019][name] for name in (*unknown, "is_new")] == [None] * 6 + [1]


def test_later_years_change_no_profile(spark):
    early = profiles(spark, ROWS[:4])
    assert early == {key: profile for key, profile in profiles(spark, ROWS).items() if key in early}


def test_an_unfinished_year_is_no_fall(spark):
    def days(year, count):
        return [
            ("town", name, year, None, None, None, day + 1, 100) for name in ("alfa", "beta") for day in range(count)
        ]

    found = profiles(spark, [*days(2018, 24), *days(2019, 24), *days(2020, 2)])
    shares = ("growth", "market_share", "favouritism", "centrality")
    assert [found["alfa", 2020][name] for name in shares] == pytest.approx(
        [found["alfa", 2019][name] for name in shares]
    )


def test_network_positions():
    # Suppliers 0 and 1 share both buyers; 2 hangs on one.
    found = network_positions(pd.DataFrame({"supplier": [0, 0, 1, 1, 2], "buyer": [0, 1, 0, 1, 1]}))
    assert found["core_number"].tolist() == [2, 2, 1]
    assert found["centrality"][0] == found["centrality"][1] > 1 > found["centrality"][2]


def test_every_feature_is_a_column_and_can_be_said():
    assert set(FEATURES) < set(SUPPLIER_FEATURES.columns)
    assert all(description.phrase.format(description.shown(1.0), weeks="") for description in FEATURES.values())
