"""Training on four fifths of the labelled units, and testing on the rest."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from sklearn.model_selection import train_test_split

from procrisk.ensembles.learners import Matrix, Recipe, Sample, learner_named
from procrisk.ensembles.model import Ensemble, Feature
from procrisk.errors import ProcriskError
from procrisk.evaluation.figures import Figure, measure_cases
from procrisk.evaluation.validation import objections_to
from procrisk.lake.job import Job, stage
from procrisk.text import squeezed
from procrisk.units.columns import CATEGORY, NUMBER, Described, describe
from procrisk.units.comparison import Comparison, compare
from procrisk.units.features import definitions_of, feature_matrix
from procrisk.units.leaks import Source, strength_of_columns
from procrisk.units.selection import Places
from procrisk.units.tables import Tables

TRAIN, TEST, UNLABELLED, NEW = "train", "test", "unlabelled", "new"
CROSS_VALIDATION, LIGHTGBM = "cross_validation", "baseline_lightgbm"
_TEST_SHARE = 0.2
_LIGHTGBM = Recipe("lightgbm", trees=150)
# The paper's bands from High upwards.
_FLAGGED_FROM = 0.6


@dataclass(frozen=True)
class Study:
    """`x` has the model's features of every unit, and `units` each one's `label`, `split` and `held_out_score`."""

    model: Ensemble
    x: Matrix
    units: pd.DataFrame
    comparison: Comparison
    figures: list[Figure]
    left_out: dict[Source, str]
    features_made: int


def study_units(job: Job, tables: Tables, labels: pd.Series) -> Study:
    settings, seed = job.settings.unit_risk, job.settings.seed
    with stage("Computing features"):
        columns = [
            each for name, own in tables.cells.items() for each in describe(name, own, settings, job.keep, job.notes)
        ]
        _refuse_unknown_columns([*settings.ignore, *settings.keep, *settings.categories], columns)
        definitions = list(definitions_of(columns, list(tables.cells)))
        x = feature_matrix(tables.units["key"], tables.cells, definitions)
    y = labels.to_numpy(bool, na_value=False)
    labelled = np.flatnonzero(labels.notna())
    train, test = map(
        np.sort, train_test_split(labelled, test_size=_TEST_SHARE, stratify=y[labelled], random_state=seed)
    )

    with stage("Selecting features and comparing classifiers"):
        left_out = _left_out(job, columns, strength_of_columns(x[train], y[train], definitions))
        usable = [place for place, definition in enumerate(definitions) if definition[:2] not in left_out]
        if not usable:
            why = "; ".join(f"{column or table} is {reason}" for (table, column), reason in list(left_out.items())[:8])
            raise ProcriskError(f"No column can be a feature: {why or 'the units have no other columns'}.")
        x, definitions = x[:, usable], [definitions[place] for place in usable]
        comparison = compare(x[train], y[train], seed)
    with stage("Testing"):
        figures = [*_in_folds(comparison), *_on_test(comparison, x, y, train, test, seed)]

    own = [figure for figure in figures if figure.model == comparison.winner.name]
    objections = objections_to((figure for figure in own if figure.split == TEST), {})
    features, network = comparison.finalists[comparison.winner]
    # Rules that are noise would still put real units in the high bands.
    if objections and not any(figure.split == CROSS_VALIDATION and figure.low > 0.5 for figure in own):
        features, network = features[:0], replace(network, cuts=[], parents=[], counts=[], weights=[])
    chosen = [definitions[place] for place in features]
    inputs = [Feature(each.name, typical=0 if each.level else each.fill) for each in chosen]
    model = Ensemble(
        Recipe("bayes", trees=0),
        inputs,
        [[network.stored()]],
        facts={"definitions": chosen, "id": settings.id, "objections": objections},
    )
    units = tables.units.assign(label=labels, split=UNLABELLED, held_out_score=np.nan)
    units.loc[train, "split"], units.loc[test, "split"] = TRAIN, TEST
    units.loc[train, "held_out_score"] = comparison.held_out
    return Study(model, x[:, features], units, comparison, figures, left_out, len(usable))


def _refuse_unknown_columns(names: list[str], columns: list[Described]) -> None:
    known = {squeezed(column.name) for column in columns}
    if unknown := [name for name in names if squeezed(name) not in known]:
        raise ProcriskError(
            f'The settings of unit_risk name the column "{unknown[0]}", which no table has as a feature.'
        )


def _left_out(job: Job, columns: list[Described], strength: dict[Source, float]) -> dict[Source, str]:
    settings = job.settings.unit_risk
    left_out: dict[Source, str] = {
        (each.table, each.name): each.kind for each in columns if each.kind not in (NUMBER, CATEGORY)
    }
    for (table, column), auc in strength.items():
        if auc >= settings.giveaway_auc and squeezed(column or "") not in map(squeezed, settings.keep):
            left_out[table, column] = f"a giveaway of the label, with an AUC of {auc:.2f} by itself"
    return left_out


def _in_folds(comparison: Comparison) -> list[Figure]:
    aucs = comparison.fold_aucs
    margins = stats.t.ppf(0.975, len(aucs) - 1) * aucs.sem()
    return [
        Figure(name, CROSS_VALIDATION, "unit", "auc", mean, mean - margins[name], min(1, mean + margins[name]))
        for name, mean in aucs.mean().items()
    ]


def _on_test(
    comparison: Comparison, x: Matrix, y: NDArray[np.bool_], train: Places, test: Places, seed: int
) -> list[Figure]:
    booster = learner_named(_LIGHTGBM.learner)
    baseline = booster.load(booster.fit(Sample(x[train], y[train], np.ones(len(train)), []), _LIGHTGBM, seed))
    scores = comparison.finalists[comparison.winner].predict(x[test])
    cases = {"group": test, "label": y[test], "rows": 1, "money": 0.0, LIGHTGBM: baseline.predict(x[test])}
    rows = pd.DataFrame({**cases, "risk_score": scores, "flagged": scores >= _FLAGGED_FROM})
    return [
        Figure(row[0], TEST, "unit", *row[1:]) for row in measure_cases(rows, comparison.winner.name, [LIGHTGBM], seed)
    ]
