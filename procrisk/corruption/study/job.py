"""`procrisk study`: the paper's analysis of a lake's contracts, as tables and plots in MLflow."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from procrisk.corruption import paper
from procrisk.corruption.cases import judge
from procrisk.corruption.dataset import Dataset
from procrisk.corruption.detection import PAPER_UNSEEN, describe_detection
from procrisk.corruption.ranking import dealings_in, scored_dealings, supplier_totals
from procrisk.corruption.study import description, selection
from procrisk.corruption.study.thresholds import confusion_matrix, roc_curve, threshold_sweep
from procrisk.corruption.variables import VARIABLES, paper_variables
from procrisk.ensembles.fitting import features_named, known_somewhere
from procrisk.ensembles.learners import Recipe
from procrisk.ensembles.model import Ensemble, Feature
from procrisk.ensembles.registry import Registry
from procrisk.ensembles.sampling import LABEL
from procrisk.ensembles.scoring import scored
from procrisk.errors import ProcriskError
from procrisk.evaluation.figures import Figure
from procrisk.lake.job import Job, running, stage
from procrisk.lake.tables.records import METRICS
from procrisk.reports import plots
from procrisk.reports.tabular import as_table
from procrisk.reports.wording import SIMULATED
from procrisk.settings import PathLike, Settings
from procrisk.tracking import append_records, log_run

# Elimination trains a model per variable, so these are smaller than the paper's 45 forests of 500.
_FORESTS, _TREES = 12, 40
_BY_CONTRACT, _BY_SUPPLIER = "paper's split", "unseen suppliers"
_OTHER_THRESHOLDS = (0.1, 0.9)


@dataclass
class Study:
    """The result. `tables` and `plots` are also in MLflow, at `artifact_uri`. `str()` gives what the command prints."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    plots: dict[str, bytes] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)
    chosen_variables: list[str] = field(default_factory=list)
    artifact_uri: str = ""
    simulated: bool = False

    def __str__(self) -> str:
        stages = self.tables["importance"].join(self.tables["elimination"]["balanced_accuracy"]).round(3)
        ranking = as_table(["Variable", "Importance", "Balanced accuracy down to here"], list(stages.itertuples()))
        train = f"procrisk train --lake DIR --preset paper --set variables={','.join(self.chosen_variables)}"
        sections = [describe_detection(self.figures), ranking, f"To train the best set:\n  {train}"]
        return "\n\n".join([*[SIMULATED] * self.simulated, *sections, f"Tables and plots: {self.artifact_uri}"])


def study(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Study:
    """Describe the variables, rank them, and run the paper's method on its own split and on unseen suppliers."""
    settings = (settings or Settings()).overridden(lake=lake)
    if settings.as_of:
        raise ProcriskError("study has no backtest. Leave out as_of.")
    with running("study", settings, spark) as job:
        data = Dataset(job)
        data.count_labels()
        registry = Registry(settings.mlflow, job.lake.location)
        analysis = _Analysis(job, data)
        result = analysis.run()
        files = {f"{name}.csv": table.to_csv().encode() for name, table in result.tables.items()}
        files |= {f"{name}.png": plot for name, plot in result.plots.items()}
        parameters: dict[str, object] = {"trees": analysis.recipe.trees, "members": analysis.forests}
        parameters |= {"learner": analysis.recipe.learner, "chosen_variables": ",".join(result.chosen_variables)}
        result.artifact_uri = log_run(job, registry, parameters, result.figures, files).artifact_uri
        append_records(job, METRICS, result.figures)
        return result


class _Analysis:
    def __init__(self, job: Job, data: Dataset) -> None:
        settings = job.settings
        self.job, self.data, self.seed = job, data, settings.seed
        self.recipe = Recipe(settings.learner or "random_forest", settings.trees or _TREES, unpruned=True)
        self.forests = settings.members or _FORESTS
        self.result = Study(simulated=data.facts["simulated"])

    def run(self) -> Study:
        with stage("Describing the variables"):
            variables = self.job.keep(paper_variables(paper.in_paper_money(self.data)[0]))
            usable = features_named(variables, known_somewhere(variables, VARIABLES))
            features = paper.chosen_variables(usable, self.job.settings.variables)
            splits = {
                name: self.job.keep(paper.with_paper_split(variables, self.data.labels, self.seed, unit))
                for name, unit in ((_BY_CONTRACT, "contract_id"), (_BY_SUPPLIER, "supplier_id"))
            }
            self._describe(splits[_BY_CONTRACT], [feature.name for feature in features if feature.categories is None])
        with stage("Training on both splits"):
            samples = {
                name: self.job.keep(paper.training_samples(rows, self.forests, self.seed))
                for name, rows in splits.items()
            }
            models = {name: self._fit(samples[name], features) for name in splits}
            self._compare({name: self._votes(splits[name], models[name]) for name in splits})
        with stage("Ranking and eliminating variables"):
            self._select(splits[_BY_CONTRACT], samples[_BY_CONTRACT], models[_BY_CONTRACT])
        return self.result

    def _fit(self, samples: DataFrame, features: list[Feature]) -> Ensemble:
        return paper.fit_hyper_forest(samples, features, self.recipe, self.seed, self.forests)

    def _votes(self, rows: DataFrame, model: Ensemble) -> DataFrame:
        return self.job.keep(scored(rows.where(F.col("split") != "train"), model, ["contract_id", "split", LABEL]))

    def _describe(self, rows: DataFrame, numeric: list[str]) -> None:
        correlations = description.correlations(rows, numeric)
        self.result.tables |= {
            "statistics": description.statistics(rows, numeric),
            "class_sizes": description.class_sizes(rows),
            "correlations": pd.concat(correlations, names=["class"]),
        }
        self.result.plots["correlations"] = plots.heat_maps(correlations, "Pearson correlations", lowest=-1)

    def _compare(self, votes: Mapping[str, DataFrame]) -> None:
        thresholds = {name: paper.calibrated_threshold(rows) for name, rows in votes.items()}
        tests = {name: rows.where(F.col("split") == "test") for name, rows in votes.items()}
        totals = self.job.keep(supplier_totals(dealings_in(self.data.to_score)))
        for name, test in tests.items():
            scores = test.join(self.data.to_score, "contract_id", "inner")
            scores = scores.withColumn("flagged", F.col("risk_score") >= thresholds[name])
            if name == _BY_SUPPLIER:
                scores = scores.withColumn("split", F.lit(PAPER_UNSEEN))
            self.result.figures += judge(
                scored_dealings(scores), totals, self.data, self.recipe.learner, self.seed, with_subsets=False
            )

        sweeps = {name: threshold_sweep(test) for name, test in tests.items()}
        curves = {name: roc_curve(sweep) for name, sweep in sweeps.items()}
        matrices = {
            f"{name}, flagged from {threshold:.2f}": confusion_matrix(sweeps[name], threshold)
            for name, threshold in (*thresholds.items(), *((_BY_CONTRACT, other) for other in _OTHER_THRESHOLDS))
        }
        tables = {"threshold_sweep": sweeps, "roc": curves, "confusion": matrices}
        self.result.tables |= {name: pd.concat(parts, names=["split"]) for name, parts in tables.items()}
        shown = {name: sweep[["precision", "recall", "specificity"]] for name, sweep in sweeps.items()}
        self.result.plots |= {
            "roc": plots.line_plot(curves, "ROC curves on the test sets", "true positive rate"),
            "threshold_sweep": plots.line_plot(shown, "Each threshold, and the one chosen", "rate", thresholds),
            "confusion": plots.heat_maps(matrices, "Confusion matrices on the test sets", lowest=0),
        }

    def _select(self, rows: DataFrame, samples: DataFrame, model: Ensemble) -> None:
        sample = self.job.keep(selection.calibration_sample(rows, self.seed))
        importance = selection.permutation_importance(model, sample, self.seed)
        stages = selection.eliminate(
            lambda features: self._fit(samples, features), model, sample, list(importance.index)
        )
        chosen = self.result.chosen_variables = selection.best_set(stages)
        self.result.tables |= {"importance": importance.to_frame(), "elimination": stages}
        panel = "with each variable and those to its left"
        self.result.plots |= {
            "importance": plots.bar_plot(importance, "Permutation importance", "fall in balanced accuracy"),
            "elimination": plots.line_plot({panel: stages}, "Recursive elimination", "rate", {panel: len(chosen) - 1}),
        }
