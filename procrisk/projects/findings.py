"""What a run of `project-profiles` reports."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.projects.comparison import Comparison
from procrisk.projects.mapping import Clustering
from procrisk.projects.variables import code_of, in_words, titled
from procrisk.reports.page import Section
from procrisk.reports.plots import line_plot
from procrisk.reports.scatter_plots import cluster_map

_ALERTS_SHOWN = 10


def levels_of(medians: pd.DataFrame) -> pd.DataFrame:
    """The paper's: low up to the first quartile of the profiles' medians, and high above the third."""
    is_low = (medians <= medians.quantile(0.25)) & ((medians < medians.max()) | (medians == 0))
    levels = np.select([is_low, medians > medians.quantile(0.75)], ["low", "high"], "medium")
    return pd.DataFrame(levels, medians.index, medians.columns)


def described(levels: pd.Series) -> str:
    parts = [
        f"{level} {', '.join(map(in_words, levels.index[levels == level]))}"
        for level in ("high", "low")
        if level in levels.to_numpy()
    ]
    return "; ".join(parts).capitalize() or "Medium in everything"


def profile_sections(medians: pd.DataFrame, clustering: Clustering) -> Iterator[Section]:
    levels = levels_of(medians)
    table = pd.DataFrame({code_of(name): medians[name].map("{:,.0f} ".format) + levels[name] for name in medians})
    table.insert(0, "Projects", np.bincount(clustering.profile)[1:])
    points = pd.DataFrame(clustering.points, columns=["x", "y"]).assign(cluster=clustering.profile)
    yield Section(
        "profiles",
        "Profiles",
        f"Medians, and their level beside the other profiles'. {', '.join(map(titled, medians))}.",
        table.reset_index(names="Profile"),
        cluster_map(points, "The fitted projects, by t-SNE"),
        is_printed=True,
    )
    stability, count = clustering.stability, len(medians)
    steadiest = stability["stability"].idxmax()
    yield Section(
        "stability",
        "How many profiles",
        f"Maps of other samples agree with these {count} profiles at {stability['stability'][count]:.2f} "
        f"(adjusted Rand index: 1 is equal, 0 is chance). The most stable number is {steadiest}, at "
        f"{stability['stability'].max():.2f}. The setting is project_profiles.profiles.",
        plot=line_plot({"": stability}, "Stability and separation", "Score", {"": count}),
        is_printed=True,
    )


def comparison_sections(comparison: Comparison) -> Iterator[Section]:
    groups = comparison.scores.groupby(level=0, sort=False)
    mean, spread = groups.mean(), groups.std()
    table = pd.DataFrame(
        {name: mean[name].map("{:.3f} ± ".format) + spread[name].map("{:.3f}".format) for name in mean}
    )
    yield Section(
        "classifiers",
        "Classifiers",
        f"The mean and standard deviation over {groups.size().max()} splits. {comparison.best} is registered. "
        "Accuracy is how well it repeats the map's clusters, and says nothing of irregularities. "
        "The paper's best was 0.991.",
        table.loc[mean["accuracy"].sort_values(ascending=False, kind="stable").index].reset_index(names="Classifier"),
        is_printed=True,
    )
    yield Section("by_profile", f"{comparison.best}, by profile", table=comparison.by_profile.round(4).reset_index())


def alert_section(assignments: DataFrame) -> Section:
    [[projects, unusual, unjudged]] = assignments.agg(
        F.count("*"), F.count_if("unusual"), F.count_if(F.col("profile").isNull())
    ).collect()
    text = f"{unusual:,} of {projects:,} projects fit no profile. One that is still running may yet change."
    if unjudged:
        text += f" {unjudged:,} have too few variables to be judged."
    farthest = assignments.where("unusual").orderBy(F.desc("distance"), "project_id").limit(_ALERTS_SHOWN)
    table = farthest.select("project_id", F.round("distance", 1).alias("distance"), "reasons").toPandas()
    return Section("unusual", "Unusual projects", text, table if unusual else None, is_printed=True)
