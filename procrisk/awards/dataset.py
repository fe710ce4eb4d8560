"""The lake's awards with their features, and what must hold of them before any model sees them."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.awards.design import Design, choose_design, with_observed_until
from procrisk.awards.features import past_of, with_own_features
from procrisk.awards.history import AMBIGUOUS, awards_from, excess
from procrisk.awards.intake import with_precedence
from procrisk.ensembles.fitting import known_somewhere
from procrisk.ensembles.model import Ensemble
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.lake.tables.awards import AWARD_FEATURES, AWARD_REJECTED_ROWS, AWARD_TRANSACTIONS, EXCLUSIONS
from procrisk.reading.changes import Source
from procrisk.text import printable

_FEW_RESTATED = 0.05
_USED_UP = ("start_date", "end_date", "potential_end_date", "published_year", "obligated")


@dataclass(frozen=True)
class Dataset:
    awards: DataFrame
    features: DataFrame
    # Small ones and vehicles too.
    every_award: DataFrame
    design: Design
    # Whether every award's changes are dated.
    has_history: bool
    description: list[str]

    def check_fits(self, model: Ensemble, job: Job) -> None:
        """An earlier model must mean by each feature what these awards do."""
        if (month := model.facts["fiscal_year_starts"]) != job.settings.cost_growth.fiscal_year_starts:
            raise ProcriskError(f"The registered model needs --set cost_growth.fiscal_year_starts={month}.")
        if lacking := sorted({*model.inputs} - {*known_somewhere(self.features, model.inputs)}):
            job.notes.append(
                f"The model uses features that no award has, and scores worse without: {', '.join(lacking)}."
            )


def open_dataset(job: Job, sources: list[Source]) -> Dataset:
    settings = job.settings.cost_growth
    transactions = job.lake.read(AWARD_TRANSACTIONS, "cost-growth")
    count = transactions.count()
    every_id = awards_from(with_precedence(transactions, sources), count, settings.min_planned_value)
    every_id = job.keep(with_own_features(every_id, settings.fiscal_year_starts).drop(*_USED_UP))
    is_restated = F.col("reports_changes") & F.col("overrun") & (excess(F.col("dated_value")) == 0)
    totals = every_id.groupBy("left_out", "currency", "has_history").agg(
        F.count("*").alias("awards"),
        F.count_if("overrun").alias("overruns"),
        F.count_if(is_restated).alias("restated"),
        F.count(F.coalesce("vendor_uei", "vendor_duns", "vendor_name_key")).alias("vendor_keys"),
        F.min("award_id").alias("example"),
    )
    tally = pd.DataFrame(totals.collect(), columns=totals.columns)
    kept = tally[tally["left_out"].isna()]
    left_out = Counter(tally.groupby("left_out")["awards"].sum().to_dict())
    _check(job, tally, kept, left_out)

    # What leaves an award out later has no say in another's features.
    past = past_of(every_id.where("is_new_award"), job.keep)
    awards = every_id.where(F.col("left_out").isNull())
    job.lake.replace(AWARD_FEATURES, awards.join(past, "award_id", "inner"))
    awards = with_observed_until(awards, transactions, settings)
    ages = awards.groupBy(
        "fiscal_year", "award_date", F.datediff("observed_until", "award_date").alias("days_observed")
    ).agg(F.count("final_value").alias("awards"))
    days = pd.DataFrame(ages.collect(), columns=ages.columns)
    description = [
        f"{count:,} transactions give {kept['awards'].sum():,} new awards, "
        f"of which {kept['overruns'].sum():,} have overrun so far.",
        *_counted("Ids left out", left_out),
        *_counted("Rows rejected, in the table award_rejected_rows", _rejected(job)),
    ]
    every_award = every_id.where(F.col("award_date").isNotNull())
    features = job.lake.read(AWARD_FEATURES, "cost-growth")
    return Dataset(
        awards,
        features,
        every_award,
        choose_design(days[days["awards"] > 0], settings),
        kept["has_history"].all(),
        description,
    )


def _check(job: Job, tally: pd.DataFrame, kept: pd.DataFrame, left_out: Counter[str]) -> None:
    if left_out[AMBIGUOUS] > max(2, job.settings.max_rejected_share * (left_out[AMBIGUOUS] + kept["awards"].sum())):
        raise ProcriskError(
            f"{left_out[AMBIGUOUS]:,} awards, such as {tally['example'][tally['left_out'] == AMBIGUOUS].min()}, are on "
            "several rows that differ. If those are modifications, set award_columns.modification; if they are lines "
            "of one order, award_columns.transaction_number; if other awards, give each an id of its own."
        )
    if kept.empty:
        raise ProcriskError(" ".join(["The files hold no new award.", *_counted("Ids left out", left_out)]))
    if len(currencies := sorted(kept["currency"].dropna().unique())) > 1:
        raise ProcriskError(f"The awards are in {', '.join(currencies)}. Convert them, or give each currency a lake.")
    if (restated := kept["restated"].sum()) > _FEW_RESTATED * kept["overruns"].sum():
        job.notes.append(
            f"The transactions of {restated:,} overruns do not add up to their totals, so files may be missing. "
            "At follow-up, only dated changes count. To learn from the totals, set cost_growth.follow_up_days=0."
        )
    if job.lake.facts(EXCLUSIONS) and not kept["vendor_keys"].any():
        job.notes.append("No award names its vendor, so none can be screened against the exclusions.")


def _rejected(job: Job) -> Counter[str]:
    return Counter(
        dict(map(tuple, job.lake.read(AWARD_REJECTED_ROWS, "cost-growth").groupBy("reason").count().collect()))
    )


def _counted(title: str, reasons: Counter[str]) -> list[str]:
    commonest = sorted(reasons.items(), key=lambda pair: (-pair[1], pair[0]))[:6]
    return [f"{title}: {'; '.join(f'{printable(reason)} ({count:,})' for reason, count in commonest)}."] * bool(reasons)
