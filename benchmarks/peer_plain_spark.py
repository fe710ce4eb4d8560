"""Peer (b): plain Spark, with windows and SynapseML LightGBM members one after another, cross-fitted by supplier.

Usage: peer_plain_spark.py SIMULATED_FOLDER OUTPUT_FOLDER, in the synapseml environment. It has as many members, trees
and rows per member as procrisk's LightGBM. It resolves no parties, and gives no reasons or intervals.
"""

import sys
from functools import reduce

from pyspark.ml.feature import VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from synapse.ml.lightgbm import LightGBMClassifier

from procrisk import Settings
from procrisk.spark.session import get_session

# At 1.54 million contracts, procrisk's members have about 8,500 rows.
FOLDS, MEMBERS_PER_FOLD, TREES, LEAVES, MEMBER_ROWS = 5, 10, 150, 8, 8_500
CATEGORIES = (
    "Orden de gobierno",
    "Carácter del procedimiento",
    "Tipo de contratación",
    "Estratificación de la empresa",
)


def with_variables(raw: DataFrame) -> DataFrame:
    starts, ends = (F.to_date(f"Fecha de {which} del contrato") for which in ("inicio", "fin"))
    rate = F.when(F.col("Moneda del contrato") == "USD", 18).otherwise(1)
    contracts = raw.select(
        F.col("Código del contrato").alias("id"),
        F.col("Institución").alias("buyer"),
        F.substring("Proveedor o contratista", 1, 21).alias("supplier"),
        F.year(starts).alias("year"),
        (F.col("Importe del contrato").cast("double") * rate).alias("spending"),
        F.col("Tipo de procedimiento").startswith("Adj").cast("int").alias("direct"),
        F.weekofyear(starts).alias("week"),
        F.weekofyear(ends).alias("ending_week"),
        (F.datediff(ends, starts) / 7).alias("weeks_long"),
        *((F.hash(name) % 97).alias(f"category_{place}") for place, name in enumerate(CATEGORIES)),
    )
    pair, buyer = Window.partitionBy("buyer", "year", "supplier"), Window.partitionBy("buyer", "year")
    totals = {"t_cont": F.count("*"), "t_spending": F.sum("spending"), "t_ad": F.sum("direct")}
    return (
        contracts.withColumns({name: total.over(pair) for name, total in totals.items()})
        .withColumn("weeks", F.size(F.collect_set("week").over(pair)))
        .withColumns({f"{name}_max": F.max(name).over(buyer) for name in ("t_cont", "t_spending")})
        .selectExpr(
            "*",
            "t_ad / t_cont AS rad",
            "0.33 * t_cont / t_cont_max + 0.66 * t_spending / t_spending_max AS fav",
            "t_cont / weeks AS cpw",
            "t_spending / weeks AS spw",
        )
    )


def scored_fold(rows: DataFrame, fold: int) -> DataFrame:
    others, scores = (
        rows.where(F.col("fold") != fold),
        rows.where(F.col("fold") == fold).withColumn("score", F.lit(0.0)),
    )
    counts = dict(map(tuple, others.groupBy("label").count().collect()))
    per_class = min(counts[1], MEMBER_ROWS / 2)
    for member in range(MEMBERS_PER_FOLD):
        sample = others.sampleBy("label", {label: per_class / counts[label] for label in (0, 1)}, member).cache()
        model = LightGBMClassifier(numIterations=TREES, numLeaves=LEAVES, rawPredictionCol="").fit(sample)
        voted = model.setPredictionCol("").transform(scores)
        total = F.col("score") + vector_to_array(F.col("probability"))[1]
        scores = voted.withColumn("score", total).drop("probability")
    return scores.drop("features")


def main(folder: str, output: str) -> None:
    spark = get_session(Settings())
    raw, listed = (
        spark.read.csv(f"{folder}/{name}", header=True, encoding="ISO-8859-1", multiLine=True, escape='"')
        for name in ("contracts", "sanctions")
    )
    sanctioned = listed.where("status = 'sanctioned'").select(
        F.substring("name", 1, 21).alias("supplier"), F.lit(1).alias("label")
    )
    variables = with_variables(raw)
    labelled = variables.join(F.broadcast(sanctioned), "supplier", "left").fillna({"label": 0})
    labelled.withColumn("fold", F.abs(F.hash("supplier")) % FOLDS).write.format("delta").save(f"{output}/features")
    rows = VectorAssembler(inputCols=variables.columns[4:], outputCol="features").transform(
        spark.read.format("delta").load(f"{output}/features")
    )
    rows = rows.select("id", "year", "buyer", "supplier", "spending", "label", "fold", "features").cache()
    scores = reduce(DataFrame.union, (scored_fold(rows, fold) for fold in range(FOLDS)))
    scores.write.format("delta").partitionBy("year").save(f"{output}/contract_scores")
    written = spark.read.format("delta").load(f"{output}/contract_scores")
    for party in ("supplier", "buyer"):
        written.groupBy(party).agg(F.max("score").alias("score")).write.format("delta").save(f"{output}/{party}_scores")


if __name__ == "__main__":
    main(*sys.argv[1:])
