"""Training members, one Spark task each. The driver receives only the fitted members."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack

import pandas as pd
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from procrisk.ensembles import synapse
from procrisk.ensembles.learners import Fitted, Recipe, Sample, learner_named, member_seed
from procrisk.ensembles.model import Feature, categorical, encode
from procrisk.ensembles.sampling import LABEL, WEIGHT
from procrisk.ensembles.shipping import spooled
from procrisk.settings import LearnerName
from procrisk.spark.plans import slow_tasks, try_to_cache

# Members fall into tasks by a hash, so it takes spare tasks for most to have one to themselves.
_TASKS_PER_LARGE_MEMBER = 4


def known_somewhere(rows: DataFrame, names: Sequence[str]) -> list[str]:
    [counts] = rows.agg(*map(F.count, names)).collect()
    return [name for name, count in zip(names, counts, strict=True) if count]


def features_named(rows: DataFrame, known: Sequence[str]) -> list[Feature]:
    """The features, with the categories of those that are text."""
    texts = [name for name in known if isinstance(rows.schema[name].dataType, StringType)]
    mixtures = rows.select(*texts).distinct().collect() if texts else []
    return [
        Feature(name, sorted({row[name] for row in mixtures} - {None}) if name in texts else None) for name in known
    ]


def check_learner(name: LearnerName | None, spark: SparkSession | None = None) -> None:
    """Refuse a learner that cannot run on this machine or, once there is one, in this session."""
    if name == synapse.NAME:
        synapse.check_machine()
        if spark:
            synapse.check_session(spark)


def fit_members(
    samples: DataFrame, features: Sequence[Feature], recipe: Recipe, seed: int, members: int
) -> list[list[Fitted]]:
    """Fit each member of `balanced_samples`, of which there are at most `members`, and return them by fold."""
    if recipe.learner == synapse.NAME:
        return synapse.fit_across_executors(samples, features, recipe, seed)

    def fit(rows: pd.DataFrame) -> pd.DataFrame:
        fold, member = int(rows["fold"].iloc[0]), int(rows["member"].iloc[0])
        sample = balanced_sample(rows, features)
        fitted = learner_named(recipe.learner).fit(sample, recipe, member_seed(seed, fold, member))
        return pd.DataFrame({"fold": [fold], "member": [member], "fitted": [fitted]})

    # Unpruned members are large, and come to the driver a task at a time.
    tasks = max(slow_tasks(samples.sparkSession), _TASKS_PER_LARGE_MEMBER * members if recipe.unpruned else 1)
    fitted = (
        samples.select("fold", "member", "draw", LABEL, WEIGHT, *(feature.name for feature in features))
        .repartition(tasks, "fold", "member")
        .groupBy("fold", "member")
        .applyInPandas(fit, "fold int, member int, fitted binary")
    )
    by_place = (
        _streamed(fitted)
        if recipe.unpruned
        else {(row.fold, row.member): bytes(row.fitted) for row in fitted.collect()}
    )
    by_fold: dict[int, list[Fitted]] = {}
    for fold, member in sorted(by_place):
        by_fold.setdefault(fold, []).append(by_place[fold, member])
    return list(by_fold.values())


def _streamed(fitted: DataFrame) -> Mapping[tuple[int, int], Fitted]:
    """Unpruned forests weigh tens of megabytes each, so they come one task at a time, and go to disk."""
    places = []

    def arriving() -> Iterator[bytes]:
        for row in fitted.toLocalIterator():
            places.append((row.fold, row.member))
            yield row.fitted

    with ExitStack() as cached:
        if try_to_cache(fitted, StorageLevel.DISK_ONLY):
            cached.callback(fitted.unpersist)
            # Counting runs the tasks side by side, where the iterator would run them one by one.
            fitted.count()
        return dict(zip(places, spooled(arriving()), strict=True))


def balanced_sample(rows: pd.DataFrame, features: Sequence[Feature]) -> Sample:
    """Put a member's rows in a fixed order, with classes of equal size and equal weight."""
    class_size = rows[LABEL].value_counts().min()
    rows = rows.sort_values("draw").groupby(LABEL).head(class_size)
    weight = rows[WEIGHT] / rows.groupby(LABEL)[WEIGHT].transform("mean")
    return Sample(encode(rows, features), rows[LABEL].to_numpy(bool), weight.to_numpy(float), categorical(features))
