"""Writing scores, and the records that go with them."""

from collections.abc import Callable, Sequence
from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.dataset import Dataset, with_sanctioned
from procrisk.corruption.method import Method
from procrisk.corruption.outputs import PAPER, PRODUCTION, Outputs
from procrisk.corruption.profiles.explained import FOR_CONTRACTS
from procrisk.corruption.profiles.window import WINDOW_YEARS
from procrisk.corruption.ranking import buyer_scores, with_reasons
from procrisk.corruption.steps import Scores
from procrisk.ensembles.registry import Registered
from procrisk.evaluation.drift import LARGE_SHIFT
from procrisk.lake.freshness import changed_years, checksum, over_windows
from procrisk.lake.job import Job, stage
from procrisk.lake.tables.inputs import CONTRACTS, SOURCES
from procrisk.lake.tables.records import DRIFT, METRICS, SCORE_HISTORY
from procrisk.lake.tables.schema import Table
from procrisk.lake.tables.scores import BUYER_SCORES, CONTRACT_SCORES, SUPPLIER_SCORES
from procrisk.spark.plans import together
from procrisk.tracking import append_records

# With fewer profiles, chance alone gives a large index.
_FEWEST_TO_WARN_FROM = 300
_BY_A_MODEL = {"mode": PRODUCTION, "kind": "cross_fitted"}


def write_scores(method: Method, registered: Registered, scores: Scores) -> None:
    job, outputs = method.job, method.outputs
    job.model_uri = registered.uri
    kind = "paper_vote_share" if outputs.mode == PAPER else "cross_fitted"
    for_contracts = scores.reasons and scores.reasons.where(FOR_CONTRACTS)
    with stage("Writing scores"):
        years = _years_to_write(method, registered) if outputs.mode == PRODUCTION else None
        rows = (
            with_reasons(scores.contracts, for_contracts, "year"),
            with_reasons(scores.suppliers, scores.reasons, "riskiest_year"),
            buyer_scores(scores.dealings),
        )
        _write(job, outputs, rows, years, kind, registered.version, partial(write_records, method, scores))


def write_unmodelled(job: Job, outputs: Outputs, data: Dataset, kind: str, *rows: DataFrame) -> None:
    """The scores of contracts, suppliers and buyers, of all years, that no model gave."""
    with stage("Writing scores"):
        job.state[CONTRACT_SCORES.name] = _made_from(data, kind)
        _write(job, outputs, rows, None, kind, None, partial(_record_inputs, job))


def _write(
    job: Job,
    outputs: Outputs,
    rows: Sequence[DataFrame],
    years: set[int] | None,
    kind: str,
    version: str | None,
    records: Callable[[], None],
) -> None:
    origin = {"score_kind": F.lit(kind), "model_version": F.lit(version), "run_id": F.lit(job.run_id)}
    tables = zip((CONTRACT_SCORES, SUPPLIER_SCORES, BUYER_SCORES), rows, (years, None, None), strict=True)
    together(
        *(
            partial(
                job.lake.replace_years,
                outputs.own(table),
                own.withColumns(origin),
                its_years,
                mode=outputs.mode,
                kind=kind,
            )
            for table, own, its_years in tables
        ),
        records,
    )
    if outputs.mode == PRODUCTION:
        job.lake.append(SCORE_HISTORY, _history(job))


def _record_inputs(job: Job) -> None:
    held = job.lake.read(SOURCES, "ingest").where(F.col("removed_by").isNull()).select("source_file").collect()
    job.input_files = list({*job.input_files, *(row.source_file for row in held)})


def _made_from(data: Dataset, how: str) -> dict[str, str]:
    return {year: f"{contracts} {how}" for year, contracts in over_windows(data.years, WINDOW_YEARS).items()}


def write_records(method: Method, scores: Scores) -> None:
    """The run's figures and drift, and the files behind them."""
    job = method.job
    append_records(job, METRICS, scores.figures)
    _record_inputs(job)
    shifts = method.drift(scores.model) if method.outputs.mode == PRODUCTION else []
    append_records(job, DRIFT, shifts)
    if large := [
        each for each in shifts if each.stability_index > LARGE_SHIFT and each.profiles >= _FEWEST_TO_WARN_FROM
    ]:
        job.notes.append(
            f"Since the model was trained, the latest year has shifted in {', '.join(each.subject for each in large)}. "
            "See the table drift, and check the input or train again."
        )


def _years_to_write(method: Method, registered: Registered) -> set[int] | None:
    """The recent years if that is all that was asked for, and any whose labels are out of date. None is all."""
    job, data = method.job, method.data
    now = _made_from(data, checksum(registered.uri, job.settings.review_budget, job.settings.red_flags.model_dump()))
    before, job.state[CONTRACT_SCORES.name] = job.state.get(CONTRACT_SCORES.name), now
    if not (job.settings.recent_years and before and _BY_A_MODEL.items() <= job.lake.facts(CONTRACT_SCORES).items()):
        return None
    first = data.latest_year - job.settings.recent_years + 1
    older = job.lake.read(CONTRACT_SCORES, "score").where(F.col("year") < first)
    shown = with_sanctioned(older.select("year", "supplier_id", F.col("sanctioned").alias("shown")), data.labels)
    mislabelled = {row.year for row in shown.where("shown != sanctioned").select("year").distinct().collect()}
    years = {year for year in map(int, {*before, *now}) if year >= first} | mislabelled
    if mislabelled:
        job.notes.append(f"Labels have changed in {_listed(mislabelled)} too, so those years were also rescored.")
    if stale := changed_years(before, now) - years:
        job.notes.append(
            f"The contract scores of {_listed(stale)} are of older contracts, settings or models. "
            "Run `procrisk score` without --recent-years to renew them."
        )
    kept = {year: made for year, made in before.items() if int(year) not in years}
    job.state[CONTRACT_SCORES.name] = kept | {year: made for year, made in now.items() if int(year) in years}
    return years


def years_with_old_scores(job: Job) -> set[int]:
    """The years whose contracts, or those that their features look back on, have changed since they were scored."""
    scored = {year: made.split()[0] for year, made in job.state.get(CONTRACT_SCORES.name, {}).items()}
    return changed_years(scored, over_windows(job.state.get(CONTRACTS.name, {}), WINDOW_YEARS))


def _listed(years: set[int]) -> str:
    return ", ".join(map(str, sorted(years)))


def _history(job: Job) -> DataFrame:
    def written(table: Table, level: str, *columns: str) -> DataFrame:
        rows = job.lake.read(table, "score").where(F.col("run_id") == job.run_id)
        subject = F.lit(level).alias("level"), F.col(f"{level}_id").alias("subject_id")
        return rows.select(*subject, "run_id", "risk_score", "model_version", *columns)

    parties = written(SUPPLIER_SCORES, "supplier", "risk_rank").union(written(BUYER_SCORES, "buyer", "risk_rank"))
    contracts = written(CONTRACT_SCORES, "contract", "year", "supplier_id", "risk_band")
    return contracts.unionByName(parties, allowMissingColumns=True)
