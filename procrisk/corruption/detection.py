"""A run's detection figures in words: what was measured, the table, and how the model fares against each baseline."""

from collections.abc import Sequence

from procrisk.corruption.cases import BASELINES, COMPANIES, PAPER_TEST, UNSEEN
from procrisk.corruption.outputs import BACKTEST
from procrisk.evaluation.figures import CHANCE, Figure, gain
from procrisk.evaluation.measures import at_budget
from procrisk.evaluation.validation import CHAMPION_BASELINE
from procrisk.reports.tabular import as_table

PAPER_UNSEEN = "paper_unseen_suppliers"
_CAPTURE = at_budget("capture", 0.05)
_COLUMNS = {
    ("", "supplier", "auc"): "supplier AUC",
    ("", "supplier", _CAPTURE): "found in top 5%",
    (f"/{COMPANIES}", "supplier", "auc"): "AUC among companies",
    ("", "contract", "auc"): "contract AUC",
}
_HEADINGS = {
    UNSEEN: "Detection of sanctioned suppliers that the model has not seen (95% intervals):",
    BACKTEST: "Backtest: detection of suppliers first listed after the date (95% intervals):",
    PAPER_TEST: (
        "Detection on the paper's test set. These figures are optimistic: the model trained on other contracts of\n"
        "the same suppliers, so they do not show how well it finds new ones."
    ),
    PAPER_UNSEEN: "The paper's method, on suppliers that it has not seen:",
}


def describe_detection(figures: Sequence[Figure]) -> str:
    splits = [split for split in _HEADINGS if any(figure.split == split for figure in figures)]
    return "\n\n".join(_describe_split(split, figures) for split in splits)


def _describe_split(split: str, figures: Sequence[Figure]) -> str:
    found = {(f.model, f.split.removeprefix(split), f.level, f.metric): f for f in figures if f.split.startswith(split)}
    model = next(name for name, *_ in found if name not in (*BASELINES, CHAMPION_BASELINE, CHANCE))
    columns = {key: title for key, title in _COLUMNS.items() if (model, *key) in found}
    every = {model: f"Model ({model})", CHAMPION_BASELINE: "The champion", **BASELINES, CHANCE: "Chance"}
    titles = {name: title for name, title in every.items() if any(name == measured for measured, *_ in found)}
    rows = [[title, *(found[(name, *key)].shown() for key in columns)] for name, title in titles.items()]
    lines = [_HEADINGS[split], as_table(["", *columns.values()], rows)]
    for baseline, title in list(titles.items())[1:]:
        gains = {
            name: found[model, subset, level, gain(metric, baseline)]
            for (subset, level, metric), name in columns.items()
        }
        if lost := [name for name, lead in gains.items() if lead.value < 0]:
            lines.append(f'The model loses to "{title}" on {", ".join(lost)}.')
        if unclear := [name for name, lead in gains.items() if lead.value >= 0 >= lead.low]:
            lines.append(f'Its lead over "{title}" is within noise on {", ".join(unclear)}.')
    return "\n".join(lines)
