"""`procrisk cost-growth`. An argument that is given overrides the same key in `settings`."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from procrisk.awards import findings, lists
from procrisk.awards.dataset import Dataset, open_dataset
from procrisk.awards.design import AMOUNT, NEW, TEST, TRAIN, Design, with_outcome
from procrisk.awards.exclusions import exclusion_reader, screened
from procrisk.awards.history import watchlist
from procrisk.awards.intake import take_in
from procrisk.awards.ranking import with_reasons, with_scores
from procrisk.awards.signals import SIGNALS
from procrisk.awards.transaction_rows import transaction_reader
from procrisk.awards.trial import TooFewAwardsError, Trial, try_model
from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import CHAMPION, Registered, Registry, tracking_uri
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, running, stage
from procrisk.lake.location import Location
from procrisk.lake.tables import awards as tables
from procrisk.lake.tables import tables_in
from procrisk.lake.tables.records import METRICS
from procrisk.reading.simulated import is_simulated
from procrisk.reading.sources import expand_local
from procrisk.reports.page import Report, Section
from procrisk.reports.wording import SIMULATED
from procrisk.settings import PathLike, Paths, Settings
from procrisk.spark.plans import together
from procrisk.tracking import Outcome, append_records, give_aliases, log_run, model_in_use, outcome_of

_NEXT = (
    "SELECT award_id, risk_score, reasons FROM award_scores WHERE split <> 'train' ORDER BY risk_score DESC LIMIT 20"
)


def cost_growth(
    awards: Paths | None = None,
    exclusions: Paths | None = None,
    lake: PathLike | None = None,
    score_only: bool = False,
    *,
    settings: Settings | None = None,
    spark: SparkSession | None = None,
) -> Outcome:
    """Add awards to the lake, train a model of their cost growth unless `score_only`, and score them all."""
    settings = (settings or Settings()).overridden(awards=awards, exclusions=exclusions, lake=lake)
    _check(settings)
    with running("cost-growth", settings, spark) as job, ThreadPoolExecutor(1) as pool:
        for table in (*tables_in(tables), METRICS):
            job.lake.facts(table)
        sources = take_in(job)
        # MLflow takes seconds to open.
        opening = pool.submit(Registry, settings.mlflow, job.lake.location)
        with stage("Building awards and their features"):
            data = open_dataset(job, sources)
        run = _Run(job, data, opening.result())
        run.report.remarks[:0] = [SIMULATED] * any(is_simulated(source.source_file) for source in sources)
        return run.finish(None if score_only else run.train(), needs_model=score_only)


def _check(settings: Settings) -> None:
    """Find slips before Spark takes its seconds to start."""
    if settings.as_of or settings.preset != "default" or settings.learner not in (None, "lightgbm"):
        raise ProcriskError(
            "cost-growth takes no as_of, preset or learner. To move its test, set cost_growth.test_from."
        )
    if settings.replaces and not (settings.awards or settings.exclusions):
        raise ProcriskError("--replaces needs the files that take their place. To take files out, use --remove.")
    expand_local([*settings.awards, *settings.exclusions])
    transaction_reader(settings)
    exclusion_reader(settings)
    tracking_uri(settings.mlflow, Location.of(settings))


class _Run:
    def __init__(self, job: Job, data: Dataset, registry: Registry) -> None:
        self.job, self.data, self.registry = job, data, registry
        self.name = job.settings.mlflow.cost_growth_model
        self.champion = registry.load(self.name, CHAMPION)
        self.report = Report("Cost-growth risk at award time", data.description)
        self.listed: dict[str, DataFrame] = {}

    def train(self) -> Trial | None:
        design = self.data.design
        with stage("Training and evaluating"):
            try:
                trial = try_model(self.data, self.champion[0] if self.champion else None, self.job.settings)
            except TooFewAwardsError as error:
                self.job.notes.append(
                    f"No model was trained: with {design.follow_up_days:,} days of follow-up, {error}."
                )
                return None
        if unused := [name for name in SIGNALS if name not in trial.model.inputs]:
            self.job.notes.append(f"The input lacks these features, or they never vary: {', '.join(unused)}.")
        return trial

    def finish(self, trial: Trial | None, needs_model: bool) -> Outcome:
        job = self.job
        earlier = None if trial and not trial.objections else self._earlier_model(or_challenger=not trial)
        if needs_model and not earlier:
            raise ProcriskError(f"No model is registered as {self.name}. Run once without --score-only.")
        if trial and trial.objections:
            then = f"Version {earlier[1].version} scores in its place" if earlier else "Its ranking may be worthless"
            job.notes.append(f"The new model failed validation: {'; '.join(trial.objections)}. {then}.")
        model = earlier[0] if earlier else trial.model if trial else None
        if model is None:
            job.notes.append("Without a model, the awards have outcomes but no scores.")

        with stage("Scoring"), ThreadPoolExecutor(1) as pool:
            sections = pool.submit(lambda: list(findings.trial_sections(trial)) if trial else [])
            awards, design = self._with_splits(earlier[0] if earlier else None)
            shown = [name for name in (*tables.AWARD_SCORES.columns, "vendor", AMOUNT) if name in awards.columns]
            awards = job.keep(with_scores(awards.select(*shown), self.data.features, model))
            sample = findings.sample_summary(awards, design, self.data.has_history)
            self.report.sections += [sample, *sections.result(), *self._lists(awards)]
        report_at, new = self._register(trial) if trial else (None, None)
        with stage("Explaining and writing"):
            self._write(awards, model, earlier[1] if earlier else new, trial)
        if trial and new:
            give_aliases(self.registry, new, has_passed=not trial.objections)
        return outcome_of(job, self.report, trial.figures if trial else [], report_at, _NEXT)

    def _earlier_model(self, or_challenger: bool) -> tuple[Ensemble, Registered] | None:
        found = self.champion or (model_in_use(self.job, self.registry, self.name) if or_challenger else None)
        if found:
            self.data.check_fits(found[0], self.job)
        return found

    def _with_splits(self, earlier: Ensemble | None) -> tuple[DataFrame, Design]:
        """Under an earlier model, its training and test awards stay what they were, and all others are new."""
        design = Design(earlier.facts["follow_up_days"], None) if earlier else self.data.design
        awards = with_outcome(self.data.awards, design.follow_up_days)
        if not earlier:
            return awards.withColumn("split", design.split), design
        if (before := self.job.lake.pinned(tables.AWARD_SCORES)) is None:
            return awards.withColumn("split", F.lit(NEW)), design
        used = before.where(F.col("split").isin(TRAIN, TEST) & F.col("risk_score").isNotNull())
        return awards.join(used.select("award_id", "split"), "award_id", "left").fillna({"split": NEW}), design

    def _lists(self, awards: DataFrame) -> list[Section]:
        def scored(rows: DataFrame) -> DataFrame:
            return self.job.keep(
                rows.join(awards.select("award_id", "risk_score", "risk_percentile"), "award_id", "left")
            )

        watched = self.listed[tables.AWARD_WATCHLIST.name] = scored(watchlist(self.data.awards))
        sections = [lists.riskiest(awards), lists.watched(watched)]
        if (exclusions := self.job.lake.find(tables.EXCLUSIONS.name)) is not None:
            matches = self.listed[tables.AWARD_EXCLUSIONS.name] = scored(screened(self.data.every_award, exclusions))
            sections.append(lists.excluded(matches))
        return [section for section in sections if section]

    def _register(self, trial: Trial) -> tuple[str, Registered]:
        with stage("Registering the model"):
            parameters = {"features": ",".join(trial.model.inputs), **vars(self.data.design)}
            run = log_run(self.job, self.registry, parameters, trial.figures, self.report.files())
            return run.artifact_uri, self.registry.register(run, trial.model, self.name)

    def _write(self, awards: DataFrame, model: Ensemble | None, scorer: Registered | None, trial: Trial | None) -> None:
        job = self.job
        job.model_uri = scorer and scorer.uri
        origin = {"model_version": F.lit(scorer and scorer.version), "run_id": F.lit(job.run_id)}
        written = {
            tables.AWARD_SCORES.name: with_reasons(awards, self.data.features, model).withColumns(origin),
            **self.listed,
        }
        together(
            *(
                partial(job.lake.replace, table, written[table.name])
                for table in tables_in(tables)
                if table.name in written
            ),
            partial(append_records, job, METRICS, trial.figures if trial else []),
        )
