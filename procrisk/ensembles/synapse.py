"""LightGBM members trained across the executors by SynapseML, for samples that outgrow one of them.

They are stored as ordinary LightGBM models, so scoring and reasons need no SynapseML.
"""

import platform
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec

import pandas as pd
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from procrisk.ensembles.learners import Fitted, Recipe, member_seed
from procrisk.ensembles.model import Feature, encode
from procrisk.ensembles.sampling import LABEL, WEIGHT
from procrisk.errors import ProcriskError
from procrisk.spark.session import has_class, is_connect

NAME = "synapseml"
_CLASSIFIER = "com.microsoft.azure.synapse.ml.lightgbm.LightGBMClassifier"
_INSTEAD = "Or use --set learner=lightgbm, which trains the same kind of member inside one task."
_INSTALL = 'On one machine, run pip install ".[synapseml]" in an environment of its own, with Python 3.12 and Java 17.'
# With more levels than this, SynapseML crashes on two or more executors. Such a feature is split as a number.
_MOST_LEVELS = 56


def check_machine() -> None:
    """What can be known before Spark starts."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        raise ProcriskError(f"SynapseML runs only on x86-64, and this machine is {platform.machine()}. {_INSTEAD}")
    if find_spec("synapse") is None:
        raise ProcriskError(f"SynapseML is not installed. {_INSTALL} On a cluster, add its Python package. {_INSTEAD}")


def check_session(spark: SparkSession) -> None:
    if is_connect(spark):
        raise ProcriskError(f"SynapseML needs the driver's JVM, which Spark Connect does not give. {_INSTEAD}")
    if not has_class(_CLASSIFIER):
        raise ProcriskError(f"This Spark lacks the jars of synapseml-lightgbm. {_INSTALL} {_INSTEAD}")
    if (spark.conf.get("spark.dynamicAllocation.enabled", "false") or "").lower() == "true":
        raise ProcriskError(f"SynapseML hangs when executors come and go: turn dynamic allocation off. {_INSTEAD}")


def fit_across_executors(
    samples: DataFrame, features: Sequence[Feature], recipe: Recipe, seed: int
) -> list[list[Fitted]]:
    """Fit the members of `balanced_samples` one after another, each on the whole cluster."""
    # Imported late: the first patches pyspark.ml, and the second loads LightGBM, which other learners do not need.
    from synapse.ml.lightgbm import LightGBMClassifier

    from procrisk.ensembles.boosting import PARAMETERS, leaf_rows

    rows = _encoded(_balanced(samples), features).persist()
    categorical = [place for place, (_, levels, *_) in enumerate(features) if levels and len(levels) <= _MOST_LEVELS]
    by_fold: dict[int, list[Fitted]] = {}
    try:
        for fold, member, count in sorted(rows.groupBy("fold", "member").count().collect()):
            classifier = LightGBMClassifier(
                labelCol=LABEL,
                weightCol=WEIGHT,
                numIterations=recipe.trees,
                learningRate=PARAMETERS["learning_rate"],
                numLeaves=PARAMETERS["num_leaves"],
                featureFraction=PARAMETERS["feature_fraction"],
                lambdaL2=PARAMETERS["lambda_l2"],
                minDataInLeaf=leaf_rows(count),
                minDataPerGroup=leaf_rows(count),
                categoricalSlotIndexes=categorical,
                seed=member_seed(seed, fold, member),
                deterministic=True,
            )
            own = rows.where((F.col("fold") == fold) & (F.col("member") == member))
            spread = own.repartition(samples.sparkSession.sparkContext.defaultParallelism)
            by_fold.setdefault(fold, []).append(classifier.fit(spread).getNativeModel().encode())
    finally:
        rows.unpersist()
    return list(by_fold.values())


def _balanced(samples: DataFrame) -> DataFrame:
    """Classes of equal weight. Unlike a task's, these rows are never in one place, so a short class is not trimmed."""
    of_member = Window.partitionBy("fold", "member")
    class_weight = F.sum(WEIGHT).over(Window.partitionBy("fold", "member", LABEL))
    return samples.withColumn(WEIGHT, F.col(WEIGHT) / class_weight * F.count("*").over(of_member) / 2)


def _encoded(samples: DataFrame, features: Sequence[Feature]) -> DataFrame:
    from pyspark.ml.functions import array_to_vector

    kept = ["fold", "member", LABEL, WEIGHT]

    def to_vectors(batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in batches:
            yield batch[kept].assign(features=list(encode(batch, features).astype(float)))

    schema = f"fold int, member int, {LABEL} boolean, {WEIGHT} double, features array<double>"
    arrays = samples.select(*kept, *(feature.name for feature in features)).mapInPandas(to_vectors, schema)
    # Arrow turns NaN into null on the way back.
    filled = F.transform("features", lambda value: F.coalesce(value, F.lit(float("nan"))))
    return arrays.withColumns({LABEL: F.col(LABEL).cast("double"), "features": array_to_vector(filled)})
