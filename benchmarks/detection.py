"""The detection figures in docs/method.md: python -m benchmarks.detection CONTRACTS SANCTIONS"""

import argparse
import hashlib
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

import procrisk
from procrisk.corruption.cases import BASELINES
from procrisk.corruption.dataset import open_dataset
from procrisk.evaluation.figures import Figure, gain, measure_cases
from procrisk.lake.job import running
from procrisk.reports.tabular import as_table

SEEDS = (0, 1, 2)
BACKTEST_DATE = "2018-12-31"
RANDOM_SUPPLIERS = 1_000
_SHOWN = ("auc", "capture_at_5pct")


def is_set_aside(supplier_id: str) -> bool:
    """The 30% of suppliers that no choice of feature, learner or setting was tried on."""
    return hashlib.sha256(f"aside{supplier_id}".encode()).digest()[0] < 77


def backtested_suppliers(settings: procrisk.Settings) -> pd.DataFrame:
    """`sanctioned` is here a later listing. Those whose id changed later go, since the id is what sets one aside."""
    procrisk.score(settings=settings)
    with running("benchmark", settings, None) as job:
        outcomes = pd.DataFrame(open_dataset(job).outcomes.toPandas())
    query = "SELECT * FROM backtest_supplier_scores WHERE supplier_id IN (SELECT supplier_id FROM supplier_scores)"
    suppliers = procrisk.sql(query, settings=settings).to_pandas()
    judged = suppliers[~suppliers["supplier_id"].isin(outcomes["supplier_id"][outcomes["label"].isna()])]
    return judged.assign(sanctioned=judged["supplier_id"].isin(outcomes["supplier_id"]))


def set_aside_figures(suppliers: pd.DataFrame, seed: int) -> pd.DataFrame:
    aside = suppliers[suppliers["supplier_id"].map(is_set_aside)]
    cases = aside.assign(
        group=aside["supplier_id"],
        label=aside["sanctioned"],
        rows=1,
        money=aside["spending"],
        flagged=False,
        size=aside.groupby(["buyers", "spending"]).ngroup(),
    )
    figures = pd.DataFrame(
        measure_cases(cases, "model", ["size"], seed), columns=["ranking", "metric", "value", "low", "high"]
    )
    shown = figures[figures["metric"].isin([*_SHOWN, *(gain(metric, "size") for metric in _SHOWN)])]
    return shown.assign(sanctioned=aside["sanctioned"].sum())


def on_its_own(name: str, **settings: object) -> procrisk.Settings:
    """Under a name of its own a model has no champion to beat, so the scores are surely its own."""
    return procrisk.Settings().overridden(mlflow={"registered_model": name}, **settings)


def auc_on_random_labels(lake: Path, scratch: Path, seed: int, earlier_lists: str) -> str:
    query = "SELECT * FROM supplier_scores ORDER BY supplier_id"
    drawn = procrisk.sql(query, lake=lake).to_pandas().sample(RANDOM_SUPPLIERS, random_state=seed)
    drawn["supplier_name"].rename("name").to_csv(scratch / "random.csv", index=False)
    settings = on_its_own(f"random_{seed}", remove=earlier_lists, max_lost_share=1)
    procrisk.ingest(sanctions=scratch / "random.csv", lake=lake, settings=settings)
    procrisk.train(lake, settings=settings)
    procrisk.score(lake, settings=settings)
    scores = procrisk.sql(query, lake=lake).to_pandas()
    labels = {"all drawn": scores["supplier_id"].isin(drawn["supplier_id"]), "the labelled firms": scores["sanctioned"]}
    return ", ".join(f"{roc_auc_score(label, scores['risk_score']):.3f} on {name}" for name, label in labels.items())


def table_of_means(figures: list[Figure]) -> str:
    means = pd.DataFrame(figures).groupby(["split", "level", "metric", "model"]).mean()
    cells = means.apply(lambda row: "{:.3f} ({:.3f}, {:.3f})".format(*row), axis=1)
    rows = [
        [split, level, metric]
        + [cells[split, level, metric, model] for model in ("extra_trees", *BASELINES)]
        + [cells[split, level, gain(metric, baseline), "extra_trees"] for baseline in BASELINES]
        for split, level, metric in cells.index.droplevel("model").unique()
        if metric in _SHOWN and (level == "supplier" or "/" not in split)
    ]
    return as_table(
        ["split", "level", "metric", "model", *BASELINES, *(f"lead over {name}" for name in BASELINES)], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contracts")
    parser.add_argument("sanctions")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        lake = Path(scratch, "lake")
        procrisk.ingest(options.contracts, options.sanctions, lake)
        figures, aside, aside_later = [], [], []
        for seed in SEEDS:
            settings = on_its_own(f"seed_{seed}", seed=seed)
            figures += procrisk.train(lake, settings=settings).figures
            procrisk.score(lake, settings=settings)
            aside.append(set_aside_figures(procrisk.sql("SELECT * FROM supplier_scores", lake=lake).to_pandas(), seed))
            backtest = settings.overridden(as_of=BACKTEST_DATE, lake=lake)
            figures += procrisk.train(settings=backtest).figures
            aside_later.append(set_aside_figures(backtested_suppliers(backtest), seed))
        print(f"Means over the seeds {SEEDS}:\n{table_of_means(figures)}")
        for name, own in (("all years", aside), ("backtest", aside_later)):
            means = pd.concat(own).groupby(["ranking", "metric"]).mean().round(3)
            print(f"\nSuppliers set aside, {name}; size is buyers, then spending:\n{means.to_string()}")
        for seed in SEEDS:
            auc = auc_on_random_labels(lake, Path(scratch), seed, options.sanctions)
            print(f"Supplier AUC with random list {seed}: {auc}")


if __name__ == "__main__":
    main()
