from datetime import date

import pandas as pd
import pytest

from procrisk.awards.design import Design, choose_design
from procrisk.settings import CostGrowthSettings


def design(first, last, **settings):
    days = pd.date_range(first, last)
    ages = {
        "fiscal_year": days.year + (days.month > 9),
        "award_date": days.date,
        "days_observed": (days[-1] - days).days,
    }
    return choose_design(pd.DataFrame({**ages, "awards": 1}), CostGrowthSettings(**settings))


@pytest.mark.parametrize(
    ("first", "last", "expected"),
    [
        ("2018-10-01", "2019-09-30", Design(180, date(2019, 1, 1))),
        ("2018-10-01", "2020-09-30", Design(180, 2020)),
        ("2010-10-01", "2020-09-30", Design(1825, 2015)),
        ("2019-01-01", "2019-01-20", Design(30, None)),
    ],
)
def test_half_of_the_awards_are_followed_and_the_latest_are_tested(first, last, expected):
    assert design(first, last) == expected


def test_settings_overrule_the_choice():
    assert design("2010-10-01", "2020-09-30", follow_up_days=0) == Design(0, 2020)
    assert design("2010-10-01", "2020-09-30", test_from="2012").test_from == 2012
    assert design("2010-10-01", "2020-09-30", test_from="2012-05-01").test_from == date(2012, 5, 1)
