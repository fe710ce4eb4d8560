"""Folds, splits and balanced sub-samples. Every draw is a hash of an id, so partitioning cannot change it."""

import math
from collections.abc import Mapping
from itertools import accumulate

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from procrisk.spark.expressions import draw

LABEL, WEIGHT, OWN_FOLD = "label", "weight", "own_fold"
# Standard deviations of slack when negatives are thinned ahead of their exact ranking.
_SLACK = 8


def with_folds(groups: DataFrame, key: str, folds: int, seed: int) -> DataFrame:
    """Deal each class evenly into folds."""
    return groups.withColumn(OWN_FOLD, _place_in_class(key, seed, "fold") % folds)


def with_split(rows: DataFrame, key: str, shares: Mapping[str, float], seed: int) -> DataFrame:
    """Add `split`, dividing each class in the given shares."""
    position = (_place_in_class(key, seed, "split") + 0.5) / F.count("*").over(Window.partitionBy(LABEL))
    ends = zip(shares, accumulate(shares.values()), strict=True)
    return rows.withColumn("split", F.coalesce(*(F.when(position < end, name) for name, end in ends)))


def balanced_samples(
    rows: DataFrame, key: str, folds: int, most_members: int, seed: int, most_rows: int | None = None
) -> DataFrame:
    """Repeat rows into the members that train on them, adding `fold`, `member` and `draw`.

    A member of fold k takes every positive outside fold k, and as many negatives from outside it. No negative
    serves twice in a fold, so there are at most |negatives| / |positives| members, rounded; the last may be short.
    Where that would make a member larger than `most_rows`, the positives are thinned to about half of it.
    """
    counts = rows.groupBy(OWN_FOLD, LABEL).count().collect()
    plans = []
    for fold in range(folds):
        negatives, positives = (
            sum(row["count"] for row in counts if row[OWN_FOLD] != fold and row[LABEL] == label)
            for label in (False, True)
        )
        kept = min(1.0, most_rows / 2 / positives) if most_rows else 1.0
        positives = max(1, round(kept * positives))
        members = max(1, min(most_members, round(negatives / positives)))
        wanted = members * positives
        reach = (wanted + _SLACK * math.sqrt(wanted) + _SLACK**2) / negatives
        plan = {"fold": fold, "positives": positives, "members": members, "reach": reach, "kept": kept}
        plans.append(F.struct(*(F.lit(value).alias(name) for name, value in plan.items())))
    offered = (
        rows.select("*", F.inline(F.array(*plans)))
        .where(F.col("fold") != F.col(OWN_FOLD))
        .withColumn("draw", draw(F.concat_ws(":", "fold", key), seed, "sample"))
    )
    place = F.row_number().over(Window.partitionBy("fold").orderBy("draw", key)) - 1
    drawn_negatives = (
        offered.where(~F.col(LABEL) & (F.col("draw") < F.col("reach")))
        .withColumn("member", F.floor(place / F.col("positives")).cast("int"))
        .where(F.col("member") < F.col("members"))
    )
    all_positives = offered.where(F.col(LABEL) & (F.col("draw") < F.col("kept"))).withColumn(
        "member", F.explode(F.sequence(F.lit(0), F.col("members") - 1))
    )
    return drawn_negatives.unionByName(all_positives).drop("positives", "members", "reach", "kept")


def _place_in_class(key: str, seed: int, purpose: str) -> Column:
    return F.row_number().over(Window.partitionBy(LABEL).orderBy(draw(key, seed, purpose), key)) - 1
