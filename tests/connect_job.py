"""The main job under Spark Connect, into a local metastore, with what Databricks serverless forbids taken away."""

import sys
from unittest.mock import patch

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame

import procrisk
from procrisk.spark.jars import needed_jars

options = {
    "spark.driver.extraClassPath": ":".join(map(str, needed_jars())),
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.driver.memory": "2g",
    "spark.connect.grpc.binding.address": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.catalogImplementation": "hive",
    "spark.sql.shuffle.partitions": "2",
    "spark.databricks.delta.snapshotPartitions": "1",
}
spark = SparkSession.builder.config(map=options).remote("local[2]").getOrCreate()
settings = procrisk.Settings(schema="audit", trees=25, members=2, mlflow={"tracking_uri": "sqlite:///mlflow.db"})
refusal = PySparkException("not supported on serverless compute")
with patch.object(DataFrame, "persist", side_effect=refusal), patch.object(RuntimeConf, "set", side_effect=refusal):
    print(procrisk.run(*sys.argv[1:], settings=settings, spark=spark))
# A standard cluster speaks Spark Connect too, and has a cache.
print(procrisk.export("2020-01-01", "2020-12-31", 400, settings=settings, spark=spark))
spark.stop()
