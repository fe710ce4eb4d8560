"""What a run of `case-profiles` reports. No id, file name or passage goes into it, since those can name people."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from procrisk.cases.case_rows import TRAITS
from procrisk.cases.collection import Collection
from procrisk.cases.glossary import CODES, Glossary
from procrisk.cases.grouping import Grouping
from procrisk.cases.portraits import MIN_KNOWN, Factors, by_type
from procrisk.reports.chinese import word_clouds
from procrisk.reports.page import Section
from procrisk.reports.plots import grouped_bars, line_plot


def overview(collection: Collection, grouping: Grouping, portraits: list[dict[str, Any]]) -> Iterator[Section]:
    known = collection.cases[list(TRAITS)].notna().mean().map("{:.0%}".format)
    text = f"Too rare or constant for the map: {', '.join(grouping.left_out)}." if grouping.left_out else ""
    yield Section("coverage", "Cases with each value", text, known.to_frame().T, is_printed=True)
    table = pd.DataFrame(portraits)[["profile", "cases", "description"]].rename(columns=str.capitalize)
    yield Section("profiles", "Groups", "Each is described by how it departs from all cases.", table, is_printed=True)
    text = (
        "Larger maps always have less error. A silhouette under 0.25, or starts that disagree (1 is full agreement), "
        "mean that the groups are cuts through one cloud of cases. The setting is case_profiles.size."
    )
    yield Section("sizes", "Sizes of map", text, grouping.sizes.round(2), is_printed=True)


def views(
    collection: Collection, grouping: Grouping, regions: pd.DataFrame, factors: dict[int, Factors], glossary: Glossary
) -> Iterator[Section]:
    """The paper's four: region, personal traits, stage and behaviour."""
    cases, group = collection.cases, grouping.profile.map(_name).reindex(collection.cases.index)
    order = list(map(_name, factors))
    if len(regions):
        levels = regions.reset_index(names="province").groupby("level")
        table = levels.agg(Fewest=("cases", "min"), Most=("cases", "max"), Provinces=("province", ", ".join))
        counts = pd.crosstab(cases["region_level"].astype("Int64"), group).reindex(columns=order, fill_value=0)
        yield Section(
            "regions",
            "Regions",
            "Levels are natural breaks in the number of cases, which also follows population and what courts publish.",
            table.reset_index(names="Level"),
            grouped_bars(
                (100 * counts / counts.sum()).rename_axis("Regional level"), "Region", "% of the group's cases"
            ),
        )
    traits = {name: _traits(own) for name, own in cases.groupby(group)}
    yield Section("traits", "Personal traits", table=pd.DataFrame(traits)[order].T.reset_index(names="Group"))

    if collection.stages.sum().sum():
        means = collection.stages.groupby(group).mean().loc[order]
        preferred = means.fillna(0).idxmax(axis=1).where(means.sum(axis=1) > 0, "none")
        table = means.round(2).assign(preferred=preferred).reset_index(names="Group")
        yield Section(
            "stages", "Stages of bidding", "Words per case.", table, grouped_bars(means.T, "Stage", "Words per case")
        )
        words = {name: sum(map(Counter, own), Counter[str]()) for name, own in cases["stage_words"].groupby(group)}
        # A table has counts for the stages, but no words.
        clouds = {name: words[name] or means.loc[name][means.loc[name] > 0].to_dict() for name in order}
        if clouds := {name: own for name, own in clouds.items() if own}:
            yield Section("stage_words", "Words about bidding", plot=word_clouds(clouds, "Each group's words"))
    if len(collection.behaviours.columns):
        means = by_type(collection, glossary).groupby(group).mean().loc[order]
        text = f"Left out as too rare: {', '.join(collection.rare_words)}." if collection.rare_words else ""
        table = means.round(2).reset_index(names="Group")
        yield Section(
            "behaviours", "Behaviour", text, table, grouped_bars(means.T, "Type of behaviour", "Words per case")
        )
        yield from (_factor_section(number, own, glossary) for number, own in factors.items())


def _name(number: int) -> str:
    return f"Group {number}"


def _traits(cases: pd.DataFrame) -> dict[str, str]:
    traits = dict.fromkeys(map(str.capitalize, TRAITS[1:]), "too few known")
    for name in TRAITS[1:]:
        known = cases[name].dropna()
        if len(known) >= MIN_KNOWN and name in CODES:
            shares = known.value_counts(normalize=True)[:2].items()
            traits[name.capitalize()] = ", ".join(f"{code.replace('_', ' ')} {share:.0%}" for code, share in shares)
        elif len(known) >= MIN_KNOWN:
            traits[name.capitalize()] = "median {:,.0f}, mean {:,.0f}, {:,.0f} to {:,.0f}".format(
                *known.agg(["median", "mean", "min", "max"])
            )
    return traits


def _factor_section(number: int, factors: Factors, glossary: Glossary) -> Section:
    name, title = f"components_{number}", f"{_name(number)}: components of behaviour"
    if factors.components is None:
        return Section(name, title, factors.verdict)
    eigenvalues, table = factors.components.eigenvalues, factors.loadings.round(2)
    leaders = ", ".join(column.abs().idxmax() for _, column in table.items())
    table.insert(0, "Chinese", [" ".join(glossary.behaviours[glossary.type_of[word]][word]) for word in table.index])
    scree = (eigenvalues / eigenvalues.sum()).to_frame("share").rename_axis("component")
    text = f"{factors.verdict} Components with an eigenvalue over 1 are led by: {leaders}."
    return Section(
        name, title, text, table.reset_index(names="Word"), line_plot({"": scree}, "Scree plot", "Share of variance")
    )
