"""The paper's tables and figures, for the user's own awards."""

from collections.abc import Iterator, Sequence
from datetime import date

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.awards import reasons
from procrisk.awards.baselines import BASELINES, red_flags
from procrisk.awards.design import AMOUNT, NEW, OUTCOME, TEST, TRAIN, YOUNG, Design
from procrisk.awards.signals import SIGNALS
from procrisk.awards.trial import BY_DOLLARS, BY_SIZE, COMPARED, FLAGGED_SHARE, MODEL, MOST_AWARDS, Trial
from procrisk.evaluation.figures import CHANCE, Figure, gain
from procrisk.evaluation.measures import at_budget
from procrisk.explanation.reasons import LOG_ODDS
from procrisk.reports import plots
from procrisk.reports.page import Section

_TITLES = {
    **{MODEL: "X-PRA", **BASELINES, BY_DOLLARS: "X-PRA, by expected overrun"},
    **{BY_SIZE: "Sort by planned value", CHANCE: "Chance"},
}
_MEASURES = {
    **{"auc": "AUC", "average_precision": "Average precision"},
    **{at_budget("precision", 0.05): "Precision at 5%", at_budget("capture", 0.05): "Found in top 5%"},
    **{at_budget("precision", 0.1): "Precision at 10%", at_budget("capture", 0.1): "Found in top 10%"},
    at_budget("money_captured", 0.1): "Money in top 10%",
}
_BUDGETS = (0.05, 0.1, 0.2)
_DURATIONS = {"to 3 months": 91, "3-12 months": 365, "1-3 years": 1_096, "over 3 years": np.inf}
_SMALLEST_CELL, _MOST_PRICINGS, _SIGNALS_SHOWN = 15, 14, 10


def sample_summary(awards: DataFrame, design: Design, has_history: bool) -> Section:
    totals = awards.groupBy("split").agg(
        *(F.count("*"), F.count_distinct("vendor"), F.sum("planned_value"), F.count_if("overrun")),
        *(F.count(OUTCOME), F.count_if(OUTCOME), F.sum(AMOUNT)),
    )
    by_split = {split: rest for split, *rest in totals.collect()}
    table = {"": ["Awards", "Vendors", "Planned value", "Overruns so far", "Overruns at follow-up", "Their amount"]}
    for split in filter(by_split.__contains__, (TRAIN, TEST, YOUNG, NEW)):
        count, vendors, planned, so_far, followed, overruns, amount = by_split[split]
        outcomes = [f"{overruns:,} ({overruns / followed:.1%})", f"{amount:,.0f}"] if followed else ["", ""]
        table[split] = [f"{count:,}", f"{vendors:,}" if vendors else "", f"{planned:,.0f}", f"{so_far:,}", *outcomes]
    return Section("sample", "The sample", _describe(design, has_history), pd.DataFrame(table), is_printed=True)


def _describe(design: Design, has_history: bool) -> str:
    days, start = design.follow_up_days, design.test_from
    if not days:
        text = "Outcomes count as they stand, although young awards have had less time to grow."
    elif has_history:
        text = f"Each award is followed for {days:,} days; a younger one has no outcome yet."
    else:
        text = (
            f"Awards are followed for at least {days:,} days, and older ones longer, since not all changes are dated."
        )
    when = start if isinstance(start, date) else f"fiscal {start}"
    return f"{text} The test starts with {when}." if start else text


def trial_sections(trial: Trial) -> Iterator[Section]:
    found = {(figure.model, figure.metric): figure for figure in trial.figures}
    yield from _detection(found)
    yield _differences(found)
    yield _flag_rates(trial.training)
    yield _pricing_by_duration(trial.training)
    yield _capture(found)
    yield from _signals(trial)


def _detection(found: dict[tuple[str, str], Figure]) -> Iterator[Section]:
    def table(metrics: Sequence[str]) -> pd.DataFrame:
        rows = [[title, *(found[model, metric].shown() for metric in metrics)] for model, title in _TITLES.items()]
        return pd.DataFrame(rows, columns=["", *(_MEASURES[metric] for metric in metrics)])

    yield Section(
        "detection", "Overruns found among the test awards", "With 95% intervals.", table(COMPARED), is_printed=True
    )
    text = f"Of a split with over {MOST_AWARDS:,} awards, all figures use a random sample of about that many."
    yield Section("precision", "Further measures", text, table([name for name in _MEASURES if name not in COMPARED]))


def _differences(found: dict[tuple[str, str], Figure]) -> Section:
    def lead(model: str, baseline: str, metric: str) -> str:
        figure = found[model, gain(metric, baseline)]
        value, low, high = (f"{v:+.3f}" if metric == "auc" else f"{100 * v:+.1f}" for v in figure[-3:])
        return f"{value} ({low} to {high})" + (" loses" if figure.high < 0 else " unclear" if figure.low <= 0 else "")

    pairs = [*((MODEL, baseline) for baseline in BASELINES), (BY_DOLLARS, BY_SIZE)]
    rows = [
        [_TITLES[b] + " (against expected overrun)" * (m != MODEL), *(lead(m, b, metric) for metric in COMPARED)]
        for m, b in pairs
    ]
    text = "On the same resamples; captures in percentage points. An unclear lead is within noise."
    table = pd.DataFrame(rows, columns=["Over", *(_MEASURES[metric] for metric in COMPARED)])
    return Section("differences", "X-PRA's lead", text, table, is_printed=True)


def _flag_rates(training: pd.DataFrame) -> Section:
    outcome = training[OUTCOME].astype(float)
    rows = [
        [
            name,
            *(
                "no data" if pd.isna(v) else f"{v:.1%}"
                for v in (flag.mean(), outcome[flag == 1].mean(), outcome[flag == 0].mean())
            ),
        ]
        for name, flag in red_flags(training, training).items()
    ]
    table = pd.DataFrame(rows, columns=["Red flag", "Share flagged", "Overrun rate if flagged", "If not"])
    return Section("flags", "Each red flag's overrun rate", "Among the training awards.", table)


def _pricing_by_duration(training: pd.DataFrame) -> Section:
    name, title = "pricing_by_duration", "Overrun rate by pricing and planned duration"
    duration = pd.cut(training["planned_days"], [-1, *_DURATIONS.values()], labels=list(_DURATIONS))
    pricing = training["pricing"].fillna("not given").str[:40]
    cells = training[OUTCOME].astype(float).groupby([pricing, duration.rename("Planned duration")], observed=False)
    rates = cells.mean().where(cells.size() >= _SMALLEST_CELL).unstack()
    rates = rates.reindex(pricing.value_counts().index[:_MOST_PRICINGS]).dropna(how="all")
    if rates.empty:
        return Section(name, title, "Too few training awards have a planned duration.")
    text = f"Among the training awards. A cell with under {_SMALLEST_CELL} awards shows a dash."
    return Section(name, title, text, plot=plots.rate_map(rates, title))


def _capture(found: dict[tuple[str, str], Figure]) -> Section:
    budgets = pd.Index([f"{budget:.0%}" for budget in _BUDGETS], name="Share of awards reviewed")
    panels = {
        title: pd.DataFrame(
            {
                name: [found[model, at_budget(measure, b)].value for b in _BUDGETS]
                for model, name in _TITLES.items()
                if model != CHANCE
            },
            budgets,
        )
        for measure, title in (("capture", "Overrun awards found"), ("money_captured", "Overrun money found"))
    }
    return Section("capture", "What each review budget finds", plot=plots.share_bars(panels, "", _BUDGETS))


def _signals(trial: Trial) -> Iterator[Section]:
    ranked = trial.test.sort_values("risk_score", ascending=False, ignore_index=True, kind="stable")
    _, added = reasons.feature_contributions(trial.model, ranked[: max(1, round(FLAGGED_SHARE * len(ranked)))])
    groups = reasons.by_group(added).abs().mean().sort_values(ascending=False).round(2)
    strongest = added.abs().mean().nlargest(_SIGNALS_SHOWN)
    plot = plots.bar_plot(
        strongest, "", "mean absolute Shapley value, in log-odds", {n: SIGNALS[n].group for n in added}
    )
    table = pd.DataFrame({"Signal group": groups.index, "Mean absolute contribution": groups.to_numpy()})
    text = "For the top 5% of the test awards. This describes the model, and not causes."
    yield Section("signals", "What drives the scores", text, table, plot)

    place = int(ranked[OUTCOME].to_numpy(bool).argmax())
    [(words, parts)] = reasons.explain_awards(trial.model, ranked[place : place + 1])
    text = f"{ranked['award_id'][place]} ranks {place + 1:,} of {len(ranked):,}. {words}"
    plot = plots.waterfall(parts, "", LOG_ODDS)
    yield Section("waterfall", "The highest-ranked test award that did overrun", text, plot=plot)
