"""A network's tables as rules, and a unit's score as the rules that it meets."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from procrisk.ensembles.bayes.network import NO_PARENT, Network, intervals, parent_codes
from procrisk.ensembles.learners import Matrix
from procrisk.units.columns import MISSING
from procrisk.units.features import Definition

PRIOR, OTHER_RULES = "base rate", "other rules"
_RULES_QUOTED, _RULES_KEPT = 3, 10
_LEAST_RATIO_QUOTED = 1.1


class Rule(NamedTuple):
    feature: str
    rule: str
    support: int
    positives: int
    likelihood_ratio: float


def rules_of(network: Network, definitions: Sequence[Definition]) -> dict[tuple[int, int, int], Rule]:
    """By feature, its parent's interval, and its own."""
    rules = {}
    for feature, table in enumerate(network.log_tables()[1:]):
        parent, counts = network.parents[feature], network.counts[feature]
        for (given, own), log_ratio in np.ndenumerate(table[1] - table[0]):
            text = _condition(definitions[feature], network.cuts[feature], own)
            if parent != NO_PARENT:
                text += f", given that {_condition(definitions[parent], network.cuts[parent], given)}"
            negatives, positives = map(int, counts[:, given, own])
            rule = Rule(definitions[feature].name, text, negatives + positives, positives, float(np.exp(log_ratio)))
            rules[feature, given, own] = rule
    return rules


def explain_units(
    network: Network, definitions: Sequence[Definition], x: Matrix
) -> Iterator[tuple[str, dict[str, float]]]:
    """For each unit, its reasons and the contributions that add up to its score's log-odds."""
    rules, codes = rules_of(network, definitions), intervals(x, network.cuts)
    prior, *tables = (table[1] - table[0] for table in network.log_tables())
    given, added = np.zeros_like(codes), np.zeros(codes.shape)
    for feature, table in enumerate(tables):
        given[:, feature] = parent_codes(codes, network.parents[feature])
        added[:, feature] = table[given[:, feature], codes[:, feature]]
    for parents, own, parts in zip(given.tolist(), codes.tolist(), added, strict=True):
        raising = [rules[f, parents[f], own[f]] for f in np.argsort(-parts, kind="stable")[:_RULES_QUOTED]]
        sentences = [
            f"{rule.rule} (odds times {rule.likelihood_ratio:.1f}; "
            f"{rule.positives:,} of {rule.support:,} such training units are positive)."
            for rule in raising
            if rule.likelihood_ratio >= _LEAST_RATIO_QUOTED
        ]
        strongest = np.argsort(-np.abs(parts), kind="stable")[:_RULES_KEPT]
        kept = {rules[f, parents[f], own[f]].rule: float(parts[f]) for f in strongest}
        rest = {OTHER_RULES: float(parts.sum() - parts[strongest].sum())} if len(parts) > _RULES_KEPT else {}
        yield (
            " ".join(each[0].upper() + each[1:] for each in sentences) or "No rule raises this unit's risk.",
            {PRIOR: float(prior), **kept, **rest},
        )


def _condition(definition: Definition, cuts: Sequence[float], interval: int) -> str:
    table, column, level, summary, _ = definition
    subject = definition.name
    if level is not None:
        value = "missing" if level == MISSING else f'"{level}"'
        if summary is None:
            return f"{column} is {'' if interval else 'not '}{value}"
        if summary in ("minimum", "maximum"):
            rows = (("not every", "every") if summary == "minimum" else ("no", "some"))[interval]
            return f"{rows} row of {table} has {column} {value}"
        subject = f"the {'share' if summary == 'mean' else 'number'} of rows of {table} with {column} {value}"
    elif table:
        subject = f"the {summary} of {column} in {table}" if column else f"the number of rows of {table}"
    above = [f"over {_shown(cuts[interval - 1])}"] if interval else []
    below = [f"at most {_shown(cuts[interval])}"] if interval < len(cuts) else []
    return f"{subject} is {' and '.join(above + below)}"


def _shown(cut: float) -> str:
    return f"{cut:,.1f}".removesuffix(".0") if abs(cut) >= 10_000 else f"{cut:,.5g}"
