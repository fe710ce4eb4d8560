"""What each group is like, from its own cases."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from procrisk.cases.collection import Collection
from procrisk.cases.glossary import CODES, Glossary
from procrisk.cases.grouping import Grouping
from procrisk.evaluation.components import (
    Components,
    bartlett_sphericity,
    kaiser_meyer_olkin,
    principal_components,
    varying,
)

MIN_KNOWN = 5
# The usual rule of thumb for a component analysis.
_CASES_PER_WORD, _LEAST_WORDS, _LEAST_KMO = 5, 3, 0.5
# In standard deviations of all cases.
_NOTABLE = 0.4
_MORE_AND_LESS = {
    "region": ("in provinces with many cases", "in provinces with few cases"),
    "age": ("older", "younger"),
    "amount": ("larger sums", "smaller sums"),
    "stage words": ("more about bidding", "less about bidding"),
    "behaviour words": ("more behaviour words", "fewer behaviour words"),
}


@dataclass(frozen=True)
class Factors:
    """`verdict` says in words what could be computed."""

    verdict: str
    kmo: float | None = None
    bartlett_p: float | None = None
    components: Components | None = None

    @property
    def loadings(self) -> pd.DataFrame:
        return self.components.loadings.loc[:, self.components.eigenvalues > 1] if self.components else pd.DataFrame()


def factors_of(words: pd.DataFrame) -> Factors:
    words = varying(words.dropna(axis=1, how="all").dropna())
    cases, count = words.shape
    if count < _LEAST_WORDS:
        return Factors(f"Too few words vary for these statistics: {count}.")
    if cases < _CASES_PER_WORD * count:
        return Factors(
            f"Too small for these statistics: {count} words need {_CASES_PER_WORD * count} cases, and it has {cases}."
        )
    if np.linalg.matrix_rank(words.corr()) < count:
        return Factors("Some words always occur together, so these statistics do not exist.")
    kmo, p = kaiser_meyer_olkin(words), bartlett_sphericity(words)
    figures = f"KMO is {kmo:.2f}, and Bartlett's p is {p:.2g}"
    if kmo < _LEAST_KMO or p >= 0.05:
        return Factors(f"{figures}: the words have too little in common for components.", kmo, p)
    return Factors(f"{figures}.", kmo, p, principal_components(words))


def by_type(collection: Collection, glossary: Glossary) -> pd.DataFrame:
    return collection.behaviours.T.groupby(glossary.type_of, sort=False).sum(min_count=1).T


def portraits(
    collection: Collection, grouping: Grouping, factors: dict[int, Factors], glossary: Glossary
) -> list[dict[str, Any]]:
    """The rows of `case_profiles`."""
    types = by_type(collection, glossary)
    return [
        {
            "profile": int(number),
            "cases": len(own),
            "description": _described(own, grouping.scaled),
            # A handful of values would describe persons, and not a group.
            **{f"median_{name}": own[name].median() for name in ("age", "amount") if own[name].count() >= MIN_KNOWN},
            **{name: own[name].mode()[0] for name in CODES if own[name].count() >= MIN_KNOWN},
            "region_levels": {int(level): int(n) for level, n in own["region_level"].value_counts().items()},
            "stages": collection.stages.loc[own.index].mean().dropna().to_dict(),
            "behaviours": types.loc[own.index].mean().dropna().to_dict(),
            "kmo": factors[number].kmo,
            "bartlett_p": factors[number].bartlett_p,
            "components": [column.abs().idxmax() for _, column in factors[number].loadings.items()],
        }
        for number, own in collection.cases.groupby(grouping.profile)
    ]


def _described(cases: pd.DataFrame, scaled: pd.DataFrame) -> str:
    """Where it departs from all cases, most first, and the traits that most of it has."""
    if len(cases) < MIN_KNOWN:
        return "Too few cases to describe"
    own = scaled.loc[cases.index]
    leads = ((own.mean() - scaled.mean()) / scaled.std())[own.count() >= MIN_KNOWN]
    notable = leads[leads.abs() >= _NOTABLE].sort_values(key=abs, ascending=False)
    parts = [_MORE_AND_LESS[name][int(lead < 0)] for name, lead in notable.items() if name in _MORE_AND_LESS]
    for name in CODES:
        counts = cases[name].value_counts()
        if counts.sum() >= MIN_KNOWN and counts.iloc[0] > counts.sum() / 2:
            parts.append(
                f"{name} mostly {counts.index[0].replace('_', ' ')} ({counts.iloc[0]} of {counts.sum()} known)"
            )
    return "; ".join(parts).capitalize() or "Near the average in everything"
