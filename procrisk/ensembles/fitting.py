"""Training members, one Spark task each. The driver receives only the fitted members."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StringType

from procrisk.ensembles.learners import Recipe, Sample, learner_named
from procrisk.ensembles.model import Feature, encode
from procrisk.ensembles.sampling import LABEL, WEIGHT


def usable_features(rows: DataFrame, names: Sequence[str]) -> list[Feature]:
    """The features that have a value somewhere, with the categories of those that are text."""
    is_text = {name: isinstance(rows.schema[name].dataType, StringType) for name in names}
    summaries = [(F.collect_set(name) if is_text[name] else F.count(name)).alias(name) for name in names]
    [found] = rows.agg(*summaries).collect()
    return [Feature(name, sorted(found[name]) if is_text[name] else None) for name in names if found[name]]


def fit_members(
    samples: DataFrame, features: Sequence[Feature], recipe: Recipe, seed: int, tasks: int
) -> list[list[bytes]]:
    """Fit each member of `balanced_samples`, and return them by fold."""

    def fit(rows: pd.DataFrame) -> pd.DataFrame:
        fold, member = int(rows["fold"].iloc[0]), int(rows["member"].iloc[0])
        member_seed = int(np.random.SeedSequence([seed, fold, member]).generate_state(1)[0] >> 1)
        fitted = learner_named(recipe.learner).fit(balanced_sample(rows, features), recipe, member_seed)
        return pd.DataFrame({"fold": [fold], "member": [member], "fitted": [fitted]})

    fitted = (
        samples.select("fold", "member", "draw", LABEL, WEIGHT, *(feature.name for feature in features))
        # Left alone, Spark would see how few bytes these are, and give them all to one task.
        .repartition(tasks, "fold", "member")
        .groupBy("fold", "member")
        .applyInPandas(fit, "fold int, member int, fitted binary")
        .collect()
    )
    by_fold: dict[int, list[bytes]] = {}
    for row in sorted(fitted, key=lambda row: (row.fold, row.member)):
        by_fold.setdefault(row.fold, []).append(bytes(row.fitted))
    return list(by_fold.values())


def balanced_sample(rows: pd.DataFrame, features: Sequence[Feature]) -> Sample:
    """Put a member's rows in a fixed order, with classes of equal size and equal weight."""
    class_size = rows[LABEL].value_counts().min()
    rows = rows.sort_values("draw").groupby(LABEL).head(class_size)
    weight = rows[WEIGHT] / rows.groupby(LABEL)[WEIGHT].transform("mean")
    categorical = [place for place, feature in enumerate(features) if feature.categories is not None]
    return Sample(encode(rows, features), rows[LABEL].to_numpy(bool), weight.to_numpy(float), categorical)
