"""What a run of `unit-risk` reports."""

from collections.abc import Iterator, Sequence

import pandas as pd

from procrisk.evaluation.figures import CHANCE, gain
from procrisk.evaluation.measures import at_budget
from procrisk.reports.page import Section
from procrisk.reports.wording import rounded_score
from procrisk.units.rules import Rule
from procrisk.units.study import CROSS_VALIDATION, LIGHTGBM, TEST, Study

_MEASURES = {"auc": "AUC", "average_precision": "Average precision", at_budget("capture", 0.2): "Found in top 20%"}
_RULES_SHOWN, _UNITS_SHOWN = 10, 10
_LEAST_SUPPORT_SHOWN = 10


def study_sections(study: Study) -> Iterator[Section]:
    comparison, winner = study.comparison, study.comparison.winner
    if study.left_out:
        rows = [(": ".join(filter(None, source)), reason) for source, reason in study.left_out.items()]
        table = pd.DataFrame(sorted(rows, key=lambda row: row[1]), columns=["Column", "It is"])
        yield Section("left_out", "Columns left out", "unit_risk.keep brings one back.", table, is_printed=True)

    steps = {
        "Made": study.features_made,
        **comparison.selection.left_after,
        "Discretised": len(comparison.finalists[winner].features),
    }
    yield Section("selection", "Features left after each step", table=pd.DataFrame([steps]), is_printed=True)

    found = {(figure.split, figure.model, figure.metric): figure for figure in study.figures}
    families = [
        (
            each.name,
            len(features),
            each.smoothing,
            found[CROSS_VALIDATION, each.name, "auc"].shown(3),
            "chosen" * (each == winner),
        )
        for each, (features, _) in comparison.finalists.items()
    ]
    text = "Features are selected inside each fold. The simplest model within one standard error of the best wins."
    table = pd.DataFrame(families, columns=["Model", "Features", "Smoothing", "AUC", ""])
    yield Section("comparison", "Ten-fold cross-validation", text, table, is_printed=True)

    titles = {winner.name: winner.name, LIGHTGBM: "LightGBM", CHANCE: "Chance"}
    tested = [[title, *(found[TEST, model, metric].shown() for metric in _MEASURES)] for model, title in titles.items()]
    lead = found[TEST, winner.name, gain("auc", LIGHTGBM)]
    text = (
        f"With 95% intervals. The AUC's lead over LightGBM is {lead.value:+.3f} ({lead.low:+.3f} to {lead.high:+.3f})."
    )
    yield Section(
        "test", "On the test units", text, pd.DataFrame(tested, columns=["", *_MEASURES.values()]), is_printed=True
    )


def strongest_rules(rules: Sequence[Rule]) -> list[Section]:
    raising = [rule for rule in rules if rule.likelihood_ratio > 1 and rule.support >= _LEAST_SUPPORT_SHOWN]
    strongest = sorted(raising, key=lambda rule: -rule.likelihood_ratio)[:_RULES_SHOWN]
    rows = [(round(rule.likelihood_ratio, 1), rule.support, rule.positives, rule.rule) for rule in strongest]
    table = pd.DataFrame(rows, columns=["Likelihood ratio", "Training units", "Positive", "Rule"])
    text = "They describe the labelled units, and not causes. The table unit_rules has them all."
    return [Section("rules", "The rules that raise risk most", text, table, is_printed=True)] * bool(rows)


def score_sections(scores: pd.DataFrame) -> list[Section]:
    bands = scores.groupby("risk_band", observed=False)["label"].agg(["size", "sum"]).reset_index()
    bands.columns = ["Band", "Units", "Known positives"]
    top = scores[~scores["label"].fillna(False)].nlargest(_UNITS_SHOWN, "risk_score")
    shown = top[["unit_id", "unit_name", "agency", "risk_score"]].dropna(axis=1, how="all").fillna("")
    shown["risk_score"] = top["risk_score"].map(rounded_score)
    return [
        Section("bands", "Risk bands", table=bands, is_printed=True),
        Section("riskiest", "The riskiest units that are not known positives", table=shown, is_printed=True),
    ]
