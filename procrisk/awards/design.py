"""How long awards are followed, and which of them train and test a model. No outcome has a say in either."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import pandas as pd
from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

from procrisk.awards.features import fiscal_year_of
from procrisk.awards.history import excess, value_after
from procrisk.settings import CostGrowthSettings
from procrisk.spark.literals import literal_rows

TRAIN, TEST, YOUNG, NEW = "train", "test", "young", "new"
OUTCOME, AMOUNT = "overrun_at_follow_up", "amount_at_follow_up"
_FOLLOW_UPS = (2190, 1825, 1460, 1095, 730, 365, 180, 90)
_SHORTEST_FOLLOW_UP = 30
_LEAST_FOLLOWED, _LEAST_TRAINED, _LEAST_TESTED = 0.5, 0.25, 0.05
# A bureau with fewer may well have had none the next year.
_TRANSACTIONS_OF_A_BUSY_YEAR = 50
# A mistyped year must not make every award look old.
_SHARE_BEFORE_THE_END = 0.999


@dataclass(frozen=True)
class Design:
    """With no follow-up, outcomes count as they stand. `test_from` is a fiscal year or a date."""

    follow_up_days: int
    test_from: int | date | None

    @property
    def split(self) -> Column:
        start = self.test_from or date.max
        is_later = F.col("award_date" if isinstance(start, date) else "fiscal_year") >= start
        return F.when(F.col(OUTCOME).isNull(), YOUNG).when(is_later, TEST).otherwise(TRAIN)


def with_outcome(awards: DataFrame, days: int) -> DataFrame:
    is_followed = (F.datediff("observed_until", "award_date") >= days) & F.col("final_value").isNotNull()
    amount = F.when(is_followed, excess(value_after(days))) if days else F.col("overrun_amount")
    return awards.withColumn(AMOUNT, amount).withColumn(OUTCOME, F.col(AMOUNT) > 0)


def with_observed_until(awards: DataFrame, transactions: DataFrame, settings: CostGrowthSettings) -> DataFrame:
    """The end of the data or, if a later year of the award's bureau is missing from the files, the day before that."""
    if settings.observed_until:
        return awards.withColumn("observed_until", F.lit(settings.observed_until))
    first_month = settings.fiscal_year_starts
    bureau = F.coalesce(F.when(F.col("has_history"), F.col("bureau")), F.lit(""))
    years = transactions.groupBy(bureau, fiscal_year_of(F.col("action_date"), first_month)).count().collect()
    end = _last_day(transactions.groupBy("action_date").count().collect())
    covered = {(name, year) for name, year, _ in years} | {(None, year) for _, year, _ in years}
    ends = []
    for name, year, count in years:
        last, whose = year, name if count >= _TRANSACTIONS_OF_A_BUSY_YEAR else None
        while (whose, last + 1) in covered:
            last += 1
        year_end = date(last + (first_month == 1), first_month, 1) - timedelta(days=1)
        ends.append({"covered_bureau": name, "covered_year": year, "observed_until": min(end, year_end)})
    known = literal_rows(awards.sparkSession, ends, "covered_bureau string, covered_year int, observed_until date")
    is_own = (bureau == known.covered_bureau) & (fiscal_year_of(F.col("award_date"), first_month) == known.covered_year)
    return awards.join(F.broadcast(known), is_own, "left").drop("covered_bureau", "covered_year")


def _last_day(counts: Sequence[Row]) -> date:
    by_day = pd.Series({row.action_date: row["count"] for row in counts}, dtype=float).sort_index().cumsum()
    return min([date.today(), *by_day.index[by_day >= _SHARE_BEFORE_THE_END * by_day.max()][:1]])


def choose_design(days: pd.DataFrame, settings: CostGrowthSettings) -> Design:
    """`days` count the `awards` with a final value, by `fiscal_year`, `award_date` and `days_observed`.

    The follow-up is the longest that half of them have had, and if possible one that leaves a later year to test on.
    """

    def followed(length: int) -> pd.DataFrame:
        return days[days["days_observed"] >= length] if length else days

    length = settings.follow_up_days
    if length is None:
        enough = _LEAST_FOLLOWED * days["awards"].sum()
        possible = [each for each in _FOLLOW_UPS if followed(each)["awards"].sum() >= enough] or [_SHORTEST_FOLLOW_UP]
        length = next((each for each in possible if _latest_years(followed(each))), possible[0])
    return Design(length, settings.test_from or _latest_years(followed(length)) or _middle_month(followed(length)))


def _latest_years(days: pd.DataFrame) -> int | None:
    """The latest fiscal year, or the first of several if the latest has too few awards."""
    from_year = days.groupby("fiscal_year")["awards"].sum()[::-1].cumsum() / days["awards"].sum()
    first = from_year[from_year >= _LEAST_TESTED][:1]
    return next((int(year) for year, share in first.items() if 1 - share >= _LEAST_TRAINED), None)


def _middle_month(days: pd.DataFrame) -> date | None:
    """The first of the month that comes nearest to halving the awards."""
    months = days.groupby(days["award_date"].map(lambda day: day.replace(day=1)))["awards"].sum()
    return (months.cumsum() - months - months.sum() / 2).abs().idxmin() if len(months) > 1 else None
