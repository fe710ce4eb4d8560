"""What a job knows of its data, and Spark's planner cannot."""

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

# The driver holds a broadcast table, so this bounds its memory.
_MOST_ROWS_TO_BROADCAST = 600_000
_SPARKS_OWN_PARTITIONS = 200
_TASKS_PER_PARTITION = 2


def broadcast_if_few(rows: DataFrame, at_most: int) -> DataFrame:
    """Spare the other side of a join its shuffle, if these rows number few enough."""
    return F.broadcast(rows) if at_most <= _MOST_ROWS_TO_BROADCAST else rows


def slow_tasks(spark: SparkSession) -> int:
    """How many tasks to give work that is slow for its few bytes. Left alone, Spark would give it all to one."""
    partitions = spark.conf.get("spark.sql.shuffle.partitions") or ""
    return _TASKS_PER_PARTITION * (int(partitions) if partitions.isdigit() else _SPARKS_OWN_PARTITIONS)
