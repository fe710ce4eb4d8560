"""What a job knows of its data, and Spark's planner cannot."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pyspark import StorageLevel
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

_THREADS = 3
# The driver holds a broadcast table, so this bounds its memory.
_MOST_ROWS_TO_BROADCAST = 600_000
# For a session whose setting is "auto", as on Databricks.
_USUAL_PARTITIONS = 16
_TASKS_PER_PARTITION = 2


def broadcast_if_few(rows: DataFrame, at_most: int) -> DataFrame:
    """Spare the other side of a join its shuffle, if these rows number few enough."""
    return F.broadcast(rows) if at_most <= _MOST_ROWS_TO_BROADCAST else rows


def try_to_cache(rows: DataFrame, level: StorageLevel = StorageLevel.MEMORY_AND_DISK_DESER) -> bool:
    """Whether the session allows it. Databricks serverless has no cache."""
    try:
        rows.persist(level)
    except PySparkException:
        return False
    return True


def slow_tasks(spark: SparkSession) -> int:
    """How many tasks to give work that is slow for its few bytes. Left alone, Spark would give it all to one."""
    partitions = spark.conf.get("spark.sql.shuffle.partitions") or ""
    return _TASKS_PER_PARTITION * (int(partitions) if partitions.isdigit() else _USUAL_PARTITIONS)


def together[Result](*tasks: Callable[[], Result]) -> list[Result]:
    """Run independent work side by side. Spark plans each query on one thread, while the other cores would idle."""
    with ThreadPoolExecutor(_THREADS) as pool:
        return list(pool.map(lambda task: task(), tasks))


def both[Result, Other](first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
    """`together`, for two results of different types."""
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        return first(), other.result()
