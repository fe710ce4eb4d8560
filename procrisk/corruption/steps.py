"""The features, train and score steps: the part of the main job that reads and writes the lake."""

import json
from dataclasses import replace
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.cases import BASELINES, UNSEEN, evaluation_cases
from procrisk.corruption.cross_fitted import train_cross_fitted
from procrisk.corruption.money import PESOS, in_ppp_dollars
from procrisk.corruption.outputs import outputs_of
from procrisk.corruption.paper import calibrated_threshold, train_hyper_forest, with_paper_split
from procrisk.corruption.ranking import buyer_scores, supplier_scores, with_bands
from procrisk.corruption.variables import VARIABLES, paper_variables
from procrisk.ensembles.fitting import usable_features
from procrisk.ensembles.model import Ensemble, Feature
from procrisk.ensembles.registry import Registered, Registry
from procrisk.ensembles.sampling import LABEL
from procrisk.ensembles.scoring import scored, with_recorded_folds
from procrisk.errors import ProcriskError
from procrisk.evaluation.figures import Figure, evaluate
from procrisk.lake.job import Job, stage
from procrisk.lake.tables import CONTRACTS, METRICS, SANCTIONS
from procrisk.parties.identity import supplier_aliases
from procrisk.parties.labels import label_suppliers

MIN_SUPPLIERS_PER_CLASS = 10


class Steps:
    """One job's way through the steps. What a step computes is kept for the next, or else read from the lake."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.outputs = outputs_of(job)
        self.is_paper = job.settings.preset == "paper"
        self.sanctioned_suppliers: int | None = None
        self.figures: list[Figure] = []
        self.model: Ensemble | None = None
        self.registered: Registered | None = None
        self.suppliers: DataFrame | None = None
        self._scores: DataFrame | None = None
        self._labels: DataFrame | None = None

    def check_labels(self, contracts: DataFrame, sanctions: DataFrame) -> None:
        """Label the suppliers, and refuse labels that nothing can be learned from."""
        self._labels = self.job.keep(label_suppliers(contracts, sanctions))
        [(sanctioned, suppliers)] = self._labels.agg(F.count_if("sanctioned"), F.count("*")).collect()
        needed = max(MIN_SUPPLIERS_PER_CLASS, self.job.settings.folds)
        if not sanctioned:
            raise ProcriskError(
                f"No sanction on the lists matches any of the {suppliers:,} suppliers, by tax id or by name, so there "
                "is nothing to learn from. Check that they cover the same country and years. "
                "Presumed and cleared firms do not count."
            )
        for count, which in ((sanctioned, "sanctioned"), (suppliers - sanctioned, "not sanctioned")):
            if count < needed:
                raise ProcriskError(
                    f"Too few suppliers to train on: {count} of {suppliers:,} are {which}, and training needs "
                    f"at least {needed}. Add more years of contracts, or other lists."
                )
        self.sanctioned_suppliers = sanctioned

    def write_features(self) -> None:
        with stage("Computing variables"):
            contracts = self.contracts
            facts = self.job.lake.facts(CONTRACTS)
            unit = facts["currency"]
            if self.is_paper and unit == PESOS:
                unit = "PPP dollars"
                contracts = contracts.withColumn("spending", in_ppp_dollars(F.col("spending"), F.col("year")))
            elif self.is_paper:
                self.job.notes.append("Money was not turned into PPP dollars: that needs pesos (--set currency=MXN).")
            self.job.lake.replace(
                self.outputs.features,
                paper_variables(contracts),
                preset=self.job.settings.preset,
                contracts_run_id=facts["run_id"],
                money=unit,
            )
            self.features  # noqa: B018 (notes the variables that came out null)

    def train(self) -> None:
        """Fit, evaluate and register a model."""
        settings = self.job.settings
        variables = self.variables
        if self._labels is None:
            self.check_labels(self.contracts, self.job.lake.read(SANCTIONS, "ingest --sanctions"))
        registry = self.registry
        with stage("Training"):
            if self.is_paper:
                variables = self.job.keep(with_paper_split(variables, self.labels, settings.seed))
                model = train_hyper_forest(variables, self.features, settings)
            else:
                model = train_cross_fitted(
                    self.job, variables, self.features, self.labels, supplier_aliases(self.contracts)
                )
        with stage("Scoring"):
            raw = self._raw_scores(model, variables)
            facts = {**self._data_facts(), "seed": settings.seed}
            self.model = replace(
                model, facts=facts | {"threshold": calibrated_threshold(raw) if self.is_paper else None}
            )
            self._rank_and_evaluate(self.model, raw)
        with stage("Registering the model"):
            parameters = json.loads(self.job.recorded_settings()) | {
                "learner": model.recipe.learner,
                "trees": model.recipe.trees,
                "members": sum(map(len, model.members)),
                "features": ",".join(feature.name for feature in model.features),
                "threshold": self.model.facts["threshold"],
            }
            metrics = {f"{f.split}/{f.level}/{f.model}/{f.metric}": f.value for f in self.figures}
            self.registered = registry.register(
                self.model, self.outputs.model_name, self.job.run_id, parameters, metrics
            )
            registry.set_alias(self.registered, self.outputs.model_alias)
            self.job.model_uri = self.registered.uri

    def score(self) -> None:
        """Score with the registered model."""
        variables = self.variables
        found = self.registry.load(self.outputs.model_name, self.outputs.model_alias)
        if found is None:
            raise ProcriskError(
                f"No model is registered as {self.outputs.model_name}. Run `procrisk {self._again('train')}`."
            )
        self.model, self.registered = found
        self.job.model_uri = self.registered.uri
        self._check_model_fits_data(self.model)
        with stage("Scoring"):
            if self.is_paper:
                variables = with_paper_split(variables, self.labels, self.model.facts["seed"])
            else:
                variables = with_recorded_folds(variables, self.model, supplier_aliases(self.contracts))
            self._rank_and_evaluate(self.model, self._raw_scores(self.model, variables))

    def write_scores(self) -> None:
        assert self._scores is not None and self.suppliers is not None and self.registered is not None  # noqa: PT018
        origin = {
            "score_kind": F.lit("paper_vote_share" if self.is_paper else "cross_fitted"),
            "model_version": F.lit(self.registered.version),
            "run_id": F.lit(self.job.run_id),
        }
        with stage("Writing scores"):
            for table, rows in (
                (self.outputs.contract_scores, self._scores),
                (self.outputs.supplier_scores, self.suppliers),
                (self.outputs.buyer_scores, buyer_scores(self._scores)),
            ):
                self.job.lake.replace(table, rows.withColumns(origin), preset=self.job.settings.preset)

    def write_metrics(self) -> None:
        rows = [(self.job.run_id, *figure) for figure in self.figures]
        self.job.lake.append(METRICS, self.job.spark.createDataFrame(rows, METRICS.ddl).coalesce(1))

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.job.settings.mlflow, self.job.lake.location)

    @cached_property
    def contracts(self) -> DataFrame:
        return self.job.lake.read(CONTRACTS, "ingest --contracts")

    @property
    def labels(self) -> DataFrame:
        if self._labels is None:
            sanctions = self.job.lake.read(SANCTIONS, "ingest --sanctions")
            self._labels = self.job.keep(label_suppliers(self.contracts, sanctions))
        return self._labels

    @cached_property
    def variables(self) -> DataFrame:
        lake, table = self.job.lake, self.outputs.features
        variables = lake.read(table, self._again("features"))
        facts = lake.facts(table)
        if (facts["preset"], facts["contracts_run_id"]) != (
            self.job.settings.preset,
            lake.facts(CONTRACTS).get("run_id"),
        ):
            raise ProcriskError(
                f"{table.name} was computed for other contracts or another preset. "
                f"Run `procrisk {self._again('features')}`."
            )
        return variables

    @cached_property
    def features(self) -> list[Feature]:
        features = usable_features(self.variables, VARIABLES)
        usable = {feature.name for feature in features}
        if unavailable := [name for name in VARIABLES if name not in usable]:
            self.job.notes.append(
                f"{len(unavailable)} of the {len(VARIABLES)} variables are unavailable in this input, "
                f"so they are null and not used: {', '.join(unavailable)}."
            )
        return features

    def _again(self, command: str) -> str:
        return f"{command} --preset paper" if self.is_paper else command

    def _data_facts(self) -> dict[str, object]:
        lake = self.job.lake
        ingests = [lake.facts(table).get("run_id") for table in (CONTRACTS, SANCTIONS)]
        return {"money": lake.facts(self.outputs.features)["money"], "ingests": ingests}

    def _check_model_fits_data(self, model: Ensemble) -> None:
        facts = self._data_facts()
        usable = {feature.name for feature in self.features}
        if lacking := [feature.name for feature in model.features if feature.name not in usable]:
            problem = f"uses variables that these contracts lack: {', '.join(lacking)}"
        elif model.facts["money"] not in (None, facts["money"]):
            problem = f"learned from amounts in {model.facts['money']}, and these are in {facts['money']}"
        elif self.is_paper and model.facts["ingests"] != facts["ingests"]:
            problem = "was trained before the last ingest, so its split no longer describes these contracts"
        else:
            return
        raise ProcriskError(f"The registered model {problem}. Run `procrisk {self._again('train')}`.")

    def _raw_scores(self, model: Ensemble, variables: DataFrame) -> DataFrame:
        if self.is_paper:
            return self.job.keep(scored(variables, model, ["contract_id", "split", LABEL]))
        return scored(variables, model, ["contract_id"]).withColumn("split", F.lit(UNSEEN))

    def _rank_and_evaluate(self, model: Ensemble, raw: DataFrame) -> None:
        settings = self.job.settings
        named = self.contracts.select(
            "contract_id", "year", "buyer_id", "buyer_name", "supplier_id", "supplier_name", "spending"
        )
        labelled = named.join(self.labels.select("supplier_id", "sanctioned"), "supplier_id", "inner")
        scores = labelled.join(raw.select("contract_id", "risk_score", "split"), "contract_id", "inner")
        self._scores = self.job.keep(with_bands(scores, settings.review_budget, model.facts["threshold"]))
        self.suppliers = self.job.keep(supplier_scores(self._scores))
        cases = evaluation_cases(self._scores, self.suppliers)
        self.figures = evaluate(cases, model.recipe.learner, list(BASELINES), model.facts["seed"])
