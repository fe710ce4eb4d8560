from pyspark.sql import functions as F

from procrisk.ensembles.sampling import balanced_samples, with_folds, with_split


def rows(spark, positives, negatives):
    return spark.range(positives + negatives).select(
        F.col("id").cast("string"), (F.col("id") < positives).alias("label")
    )


def test_members_are_balanced_disjoint_and_blind_to_their_fold(spark):
    folded = with_folds(rows(spark, 30, 3000), "id", 3, seed=0)
    samples = balanced_samples(folded, "id", folds=3, most_members=4, seed=0).toPandas()
    assert samples.groupby(["fold", "member", "label"]).size().tolist() == [20] * 24
    assert (samples["fold"] != samples["own_fold"]).all()
    assert not samples[~samples["label"]].duplicated(["fold", "id"]).any()


def test_with_no_cap_every_negative_serves_once(spark):
    everything = rows(spark, 10, 448).withColumn("own_fold", F.lit(-1))
    negatives = balanced_samples(everything, "id", folds=1, most_members=200, seed=0).where("NOT label").toPandas()
    assert (negatives["member"].nunique(), len(negatives), negatives["id"].nunique()) == (45, 448, 448)


def test_a_cap_keeps_members_small(spark):
    everything = rows(spark, 2000, 20_000).withColumn("own_fold", F.lit(-1))
    sizes = (
        balanced_samples(everything, "id", 1, 3, seed=0, most_rows=1000).groupBy("member", "label").count().collect()
    )
    assert len(sizes) == 6
    assert all(420 < row["count"] < 580 for row in sizes)


def test_a_split_is_stratified_exactly(spark):
    split = with_split(rows(spark, 10, 100), "id", {"a": 0.5, "b": 0.2, "c": 0.3}, seed=0).toPandas()
    assert split.groupby(["label", "split"]).size().tolist() == [50, 20, 30, 5, 2, 3]
