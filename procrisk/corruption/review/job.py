"""`procrisk export`: a review list, frozen in the lake and written as a file."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

import pandas as pd
from pydantic import Field
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from procrisk.corruption.dataset import found_or_empty
from procrisk.corruption.outputs import PRODUCTION
from procrisk.corruption.profiles.reasons import explain_stored_scores
from procrisk.corruption.publishing import years_with_old_scores
from procrisk.corruption.review.choice import first_to_review, with_debarment
from procrisk.ensembles.registry import Registry
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running, stage
from procrisk.lake.tables.features import SUPPLIER_FEATURES
from procrisk.lake.tables.inputs import CONTRACTS, SANCTION_MATCHES
from procrisk.lake.tables.reviews import OF_THE_CONTRACT, REVIEW_LISTS
from procrisk.lake.tables.scores import CONTRACT_SCORES
from procrisk.parties.debarment import DEBARMENT, began_within
from procrisk.reports.files import check_new_file, write_table
from procrisk.reports.wording import NOT_EVIDENCE, SIMULATED
from procrisk.settings import PathLike, Settings, Strict, validated
from procrisk.spark.literals import literal_rows

MOST_CONTRACTS = 20_000
_NOT_IN_THE_FILE = ("list_id", "scored_by", "run_id")


class _Request(Strict):
    first: date = Field(alias="from")
    last: date = Field(alias="to")
    budget: int = Field(ge=1, le=MOST_CONTRACTS)
    max_per_supplier: int = Field(ge=1)

    @property
    def list_id(self) -> str:
        return f"{self.first}_{self.last}_{self.budget}_{self.max_per_supplier}"


@dataclass(frozen=True)
class ReviewList:
    """`str()` gives what the command prints."""

    list_id: str
    rows: pd.DataFrame
    file: Path
    notes: list[str]

    def __str__(self) -> str:
        counts = (
            f"Wrote {len(self.rows):,} contracts of {self.rows['supplier_id'].nunique():,} suppliers to {self.file}; "
            f"{self.rows['during_debarment'].sum():,} began during a debarment.\n"
            f"The list is {self.list_id} in the table {REVIEW_LISTS.name}."
        )
        return "\n".join([counts, *(f"Note: {note}" for note in self.notes), NOT_EVIDENCE])


def export(
    first: date | str,
    last: date | str,
    budget: int = 100,
    max_per_supplier: int = 3,
    out: PathLike | None = None,
    lake: PathLike | None = None,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> ReviewList:
    """Choose the contracts to review among those that began in a period. Asking again gives the same list."""
    asked = {"from": first, "to": last, "budget": budget, "max_per_supplier": max_per_supplier}
    request = validated(_Request, asked, "export")
    if request.first > request.last:
        raise ProcriskError(f"--from {request.first} is after --to {request.last}.")
    file = Path(out or f"review-{request.first}-to-{request.last}.xlsx").expanduser()
    check_new_file(file)
    with running("export", (settings or Settings()).overridden(lake=lake), spark) as job, stage("Making the list"):
        earlier = job.lake.read(REVIEW_LISTS, "export") if job.lake.facts(REVIEW_LISTS) else None
        is_own = F.col("list_id") == request.list_id
        if earlier and not earlier.where(is_own).isEmpty():
            job.notes.append("This list was made before, and is as it was then. For more contracts, change --budget.")
        else:
            job.lake.append(REVIEW_LISTS, _new_list(job, request, earlier))
        frozen = job.lake.read(REVIEW_LISTS, "export").where(is_own).orderBy("place").drop(*_NOT_IN_THE_FILE)
        rows = frozen.collect()
        if job.lake.facts(CONTRACTS)["simulated"]:
            job.notes.append(SIMULATED)
        write_table(file, frozen.columns, rows, remarks=[NOT_EVIDENCE, *job.notes])
        return ReviewList(request.list_id, pd.DataFrame(rows, columns=frozen.columns), file, job.notes)


def _new_list(job: Job, request: _Request, earlier: DataFrame | None) -> DataFrame:
    lake = job.lake
    scores = lake.read(CONTRACT_SCORES, "score").withColumnRenamed("run_id", "scored_by")
    if lake.facts(CONTRACT_SCORES)["mode"] != PRODUCTION:
        raise ProcriskError("These scores are the paper preset's or a backtest's. Run the default model first.")
    if old := [year for year in years_with_old_scores(job) if request.first.year <= year <= request.last.year]:
        raise ProcriskError(f"The contracts behind the scores of {min(old)} have changed since. Run `procrisk score`.")
    in_years = F.col("year").between(request.first.year, request.last.year)
    contracts = lake.read(CONTRACTS, "ingest").where(in_years).select(*OF_THE_CONTRACT)
    of_score = ("risk_score", "model_version", "reasons", "fold", "scored_by")
    candidates = contracts.join(scores.where(in_years).select("contract_id", *of_score), "contract_id", "inner")
    is_within = began_within(request.first, request.last)
    undated = contracts.where(F.col("start_date").isNull() & ~is_within).count()
    if undated:
        job.notes.append(f"{undated:,} contracts have only a year, and count only for a period that covers all of it.")
    candidates = candidates.where(is_within)
    if earlier is not None:
        candidates = candidates.join(earlier, "contract_id", "left_anti")
    matches = found_or_empty(job, SANCTION_MATCHES)
    chosen = job.keep(first_to_review(with_debarment(candidates, matches), request.budget, request.max_per_supplier))
    if chosen.isEmpty():
        nothing = f"No contract that began from {request.first} to {request.last} is left to review."
        raise ProcriskError(" ".join([nothing, *job.notes]))
    # The labels are today's, although a score may be older.
    labels = matches.select("supplier_id", F.lit(True).alias("sanctioned")).distinct()
    rows = chosen.join(labels, "supplier_id", "left").fillna({"sanctioned": False})
    rows = rows.join(_missing_reasons(job, chosen), ["supplier_id", "year"], "left")
    reasons = F.concat_ws(" ", DEBARMENT, F.coalesce("reasons", "late_reasons"))
    return rows.withColumns({"reasons": reasons, "list_id": F.lit(request.list_id), "run_id": F.lit(job.run_id)})


def _missing_reasons(job: Job, chosen: DataFrame) -> DataFrame:
    """Scores keep reasons only for the top tenth, and a capped list reaches further down."""
    profile = ["supplier_id", "year"]
    lacking = chosen.where(F.col("reasons").isNull()).select(*profile, "fold", "risk_score", "model_version").distinct()
    profiles = pd.DataFrame(lacking.join(found_or_empty(job, SUPPLIER_FEATURES), profile, "inner").toPandas())
    found = []
    for version, own in profiles.groupby("model_version"):
        loaded = Registry(job.settings.mlflow, job.lake.location).load(job.settings.mlflow.registered_model, version)
        explained = explain_stored_scores(loaded[0] if loaded else None, own)
        for row, (reasons, _) in zip(own.itertuples(), explained, strict=True):
            found.append({"supplier_id": row.supplier_id, "year": int(row.year), "late_reasons": reasons})
    return literal_rows(job.spark, found, "supplier_id string, year int, late_reasons string")
