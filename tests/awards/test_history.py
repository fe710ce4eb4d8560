from datetime import date

import pandas as pd
import pytest
from pyspark.sql import functions as F

from procrisk.awards.design import OUTCOME, with_observed_until, with_outcome
from procrisk.awards.exclusions import screened
from procrisk.awards.features import past_of, with_own_features
from procrisk.awards.history import AMBIGUOUS, awards_from, watchlist
from procrisk.awards.signals import SIGNALS
from procrisk.lake.tables.awards import AWARD_TRANSACTIONS, EXCLUSIONS
from procrisk.settings import CostGrowthSettings
from procrisk.spark.literals import literal_rows

COMMON = {
    "has_history": True,
    "reports_value": True,
    "reports_changes": True,
    "is_vehicle": False,
    "source_file": "a",
    "precedence": 0,
}


def award(id, day, planned=100_000, base=None, **more):
    values = {"planned_value": planned, "base_value": base or planned, "current_value": base or planned}
    return {"award_id": id, "modification": "0", "action_date": day, "vendor": "V", "office": "O", **values, **more}


def change(id, number, day, added, total, **more):
    return {
        "award_id": id,
        "modification": number,
        "action_date": day,
        "value_change": added,
        "current_value": total,
        **more,
    }


ROWS = [
    # Its first row was restated with a later total.
    award("grows", "2019-10-01", current_value=140_000),
    change("grows", "9", "2019-11-01", 10_000, 140_000),
    change("grows", "10", "2020-03-01", 30_000, 140_000),
    change("grows", "10", "2020-03-01", 99_000, 999_000, source_file="older", precedence=-1),
    award("same day", "2019-10-01"),
    award("on the day", "2019-11-01"),
    change("on the day", "1", "2019-11-05", 25_000, 125_000),
    award("options", "2019-11-02", base=40_000, end_date="2021-11-01"),
    change("options", "1", "2019-12-01", 55_000, 95_000),
    award("shrinks", "2020-01-01"),
    change("shrinks", "9", "2020-01-10", 50_000, 150_000),
    change("shrinks", "10", "2020-01-10", -50_000, 100_000),
    award("young", "2020-09-15", 20_000),
    change("young", "1", "2020-09-30", 0, 20_000, ceiling_change=9_000),
    award("small", "2020-01-01", 9_999),
    *[award("twice", "2020-01-01", 20_000)] * 2,
    award("twice", "2020-01-02", 30_000),
    change("older", "4", "2020-01-01", 5, 50_000),
]


def transactions_of(spark, rows):
    return literal_rows(spark, [COMMON | row for row in rows], f"{AWARD_TRANSACTIONS.ddl}, precedence int")


def built(spark, rows):
    transactions = transactions_of(spark, rows)
    every_id = awards_from(transactions, len(rows), 10_000).localCheckpoint()
    awards = with_own_features(every_id.where("left_out IS NULL"), 10)
    awards = awards.join(past_of(awards, lambda rows: rows.localCheckpoint()), "award_id")
    return every_id, with_observed_until(awards, transactions, CostGrowthSettings()).localCheckpoint()


@pytest.fixture(scope="module")
def worked_out(spark):
    return built(spark, ROWS)


def by_id(rows, name):
    return dict(map(tuple, rows.select("award_id", name).collect()))


@pytest.mark.both_sparks
def test_the_final_value_is_the_latest_transactions(worked_out):
    every_id, awards = worked_out
    finals = by_id(awards, "final_value")
    assert (finals["grows"], finals["shrinks"]) == (140_000, 100_000)
    assert {id: amount for id, amount in by_id(awards, "overrun_amount").items() if amount} == {"grows": 15_000}
    left_out = by_id(every_id.where("left_out IS NOT NULL"), "left_out")
    assert (set(left_out), left_out["twice"]) == ({"small", "twice", "older"}, AMBIGUOUS)


def test_outcomes_are_taken_at_equal_ages_and_a_young_award_has_none(worked_out):
    early, late = (by_id(with_outcome(worked_out[1], days), OUTCOME) for days in (90, 180))
    assert (early["grows"], late["grows"], early["young"], late["same day"]) == (False, True, None, False)


def test_a_record_counts_only_earlier_days(worked_out):
    assert by_id(worked_out[1], "vendor_awards") == {
        **{"grows": 0, "same day": 0, "on the day": 2, "options": 3, "shrinks": 4, "young": 5}
    }
    assert by_id(worked_out[1], "days_to_year_end")["young"] == 15


def test_later_transactions_change_no_feature(spark):
    others = [award(f"other {n}", "2019-10-02", vendor="W", office="P", vehicle="X") for n in range(4)]
    rows = [*(row | {"vehicle": "Y"} for row in ROWS), *others]
    then, now = (
        built(spark, own)[1]
        .where("award_date <= '2019-11-02'")
        .select("award_id", *SIGNALS)
        .toPandas()
        .set_index("award_id")
        for own in ([row for row in rows if row["action_date"] <= "2019-11-02"], rows)
    )
    pd.testing.assert_frame_equal(then.sort_index(), now.sort_index())
    # One of the vendor's three had passed its plan, and one of all seven. On the day itself, that was not yet known.
    assert (now["vendor_growth"]["options"], now["vendor_growth"]["on the day"]) == (pytest.approx(2 / (3 / 7 + 1)), 1)


def test_tables_of_other_shapes_give_their_outcomes(spark):
    lines = {"has_history": False, "reports_changes": False}
    rows = [
        *(award("lines", "2020-01-01", 20_000, transaction_number=n, current_value=40_000, **lines) for n in "12"),
        award("lines", "2020-06-01", 5_000, transaction_number="3", **lines),
        award("open", "2020-01-01", current_value=None, reports_changes=False),
        *(award("reused", f"{year}-01-01", source_file=str(year), **lines) for year in (2019, 2020)),
        award("no totals", "2020-01-01", current_value=None, reports_value=False),
        change("no totals", "1", "2020-05-01", 0, None),
        change("no totals", "2", "2020-01-01", 30_000, None),
    ]
    every_id = awards_from(transactions_of(spark, rows), len(rows), 10_000).collect()
    assert {row.award_id: (row.planned_value, row.final_value) for row in every_id if not row.left_out} == {
        **{"lines": (40_000, 85_000), "open": (100_000, None), "no totals": (100_000, 130_000)}
    }
    # The second modification was backdated.
    assert [row.passed_plan_on for row in every_id if row.passed_plan_on] == [date(2020, 5, 1)]


def test_a_missing_year_ends_the_follow_up(spark):
    _, awards = built(spark, [award("old", "2015-08-01"), award("new", "2019-08-01")])
    assert by_id(awards, "observed_until") == {"old": date(2015, 9, 30), "new": date(2019, 8, 1)}


def test_the_watchlist_tells_how_far_each_award_has_gone(worked_out):
    expected = {"grows": "overrun", "on the day": "past_ceiling", "young": "ceiling_raised", "options": "near_ceiling"}
    assert by_id(watchlist(worked_out[1]), "status") == expected


def test_exclusions_match_by_the_strongest_key_that_both_have(spark):
    vendors = {
        "by uei": ("U1", None, "A"),
        "by duns": (None, "D2", "B"),
        "by name": (None, None, "C"),
        "namesake": ("U9", None, "A"),
    }
    awards = literal_rows(
        spark,
        [
            {"award_id": id, "vendor_uei": u, "vendor_duns": d, "vendor_name_key": n}
            for id, (u, d, n) in vendors.items()
        ],
        "award_id string, vendor_uei string, vendor_duns string, vendor_name_key string",
    ).withColumn("award_date", F.lit(date(2020, 6, 1)))
    listed = [
        {"uei": "U1", "name_key": "A", "starts_on": "2020-06-01"},
        {"uei": "U1", "name_key": "A", "starts_on": "2020-06-02"},
        {"uei": "U2", "duns": "D2", "starts_on": "2010-01-01", "ends_on": "2020-05-31"},
        {"uei": "U3", "name_key": "C"},
        {"duns": "D2", "name_key": "UNLIKE"},
    ]
    found = screened(awards, literal_rows(spark, listed, EXCLUSIONS.ddl)).select("award_id", "evidence", "timing")
    assert sorted(map(tuple, found.collect())) == [
        ("by duns", "duns", "ended_before"),
        ("by duns", "duns_but_another_name", "undated"),
        ("by name", "name", "undated"),
        ("by uei", "uei", "at_award"),
        ("by uei", "uei", "later"),
    ]
