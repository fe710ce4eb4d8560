"""The Spark session: the one that exists, or a quiet local one."""

import itertools
import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from py4j.protocol import Py4JError
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from procrisk.errors import ProcriskError
from procrisk.settings import Settings
from procrisk.spark.jars import cache_folder, needed_jars, spark_release
from procrisk.spark.java import find_java

_DELTA_CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog"
_DEFAULTS = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": _DELTA_CATALOG,
    "spark.sql.ansi.enabled": "true",
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    # Joins of parts up to this size hash one side, in place of sorting both.
    "spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold": "64m",
    # The first level holds 65,536 groups, and most groupings here have many more.
    "spark.sql.codegen.aggregate.map.twolevel.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # Spark 4 otherwise calls the JVM several more times for each column expression.
    "spark.python.sql.dataFrameDebugging.enabled": "false",
}
_LOCAL_DEFAULTS = {
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
    "spark.databricks.delta.snapshotPartitions": "1",
    # A vacuum lists its table's folders in this many tasks, which is otherwise 10,000.
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "4",
    # On one machine nothing crosses a network, so packing bytes costs more than it saves.
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.broadcast.compress": "false",
    "spark.sql.ui.explainMode": "simple",
    # Every sort and grouping, however small, starts by clearing a page. Spark would make them 64 MB.
    "spark.buffer.pageSize": "2m",
    # A query's generated code is compiled once, and not again for its tasks or for the next query.
    "spark.sql.codegen.cache.maxEntries": "2000",
    "spark.sql.artifact.isolation.enabled": "false",
}
_JAVA_OPTIONS = (
    "-XX:+UseParallelGC",
    "-XX:MetaspaceSize=512m",
    # Most of Spark's planner runs too briefly to repay the optimising compiler, which would take a core from the job.
    "-XX:Tier4InvocationThreshold=100000",
    "-XX:Tier4MinInvocationThreshold=12000",
    "-XX:Tier4CompileThreshold=300000",
    "-XX:MaxInlineLevel=9",
    "-XX:FreqInlineSize=150",
    "-XX:InlineSmallCode=1000",
    "-XX:LoopOptsCount=5",
)


def get_session(settings: Settings) -> SparkSession:
    """Use the session that exists as it is. Otherwise start one with Delta Lake."""
    if active := SparkSession.getActiveSession():
        return active
    if os.environ.keys() & {"DATABRICKS_RUNTIME_VERSION", "SPARK_REMOTE"}:
        return SparkSession.builder.getOrCreate()
    options = {f"spark.{key.removeprefix('spark.')}": _as_option(value) for key, value in settings.spark.items()}
    if settings.catalog_schema:
        options.setdefault("spark.sql.catalogImplementation", "hive")
    if "PYSPARK_GATEWAY_PORT" in os.environ:
        return _under_spark_submit(options)
    places = [settings.lake or "", *settings.inputs]
    return _start(options, with_s3=any(place.startswith("s3a://") for place in places))


def is_connect(spark: SparkSession) -> bool:
    return "connect" in type(spark).__module__


def has_class(name: str) -> bool:
    """Whether the driver's JVM can load a class."""
    assert SparkContext._jvm is not None
    try:
        SparkContext._jvm.Thread.currentThread().getContextClassLoader().loadClass(name)
    except Py4JError:
        return False
    return True


def spark_log() -> Path:
    """The file that takes the output of a JVM that procrisk started."""
    return cache_folder() / "spark.log"


def spark_message(error: Exception) -> str:
    """What an error from the JVM says, without its trace."""
    return " ".join(
        itertools.takewhile(lambda line: not line.startswith(("\t", "JVM stacktrace")), str(error).splitlines()[:3])
    )


def _as_option(value: str | bool) -> str:
    return str(value).lower() if isinstance(value, bool) else value


def _defaults_for(master: str) -> dict[str, str]:
    if not master.startswith("local"):
        return _DEFAULTS
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    return {**_DEFAULTS, **_LOCAL_DEFAULTS}


def _under_spark_submit(options: Mapping[str, str]) -> SparkSession:
    # SparkConf sees what spark-submit was given only once Python is attached to its JVM.
    SparkContext._ensure_initialized()
    conf = SparkConf()
    defaults = {"spark.log.level": "ERROR", **_defaults_for(conf.get("spark.master") or "local")}
    for key, value in {**defaults, **options}.items():
        conf.setIfMissing(key, value)
    if not has_class(_DELTA_CATALOG):
        raise ProcriskError('This Spark has no Delta Lake. Add its jars: spark-submit --jars "$(procrisk jars)" ...')
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _start(options: Mapping[str, str], with_s3: bool) -> SparkSession:
    find_java(spark_release())
    jars = [str(jar) for jar in needed_jars(with_s3)]
    master = options.get("spark.master", "local[*]")
    logging_file = Path(__file__).with_name("log4j2.properties").as_uri()
    launch = {
        "spark.master": master,
        "spark.app.name": "procrisk",
        "spark.driver.memory": "4g",
        "spark.driver.extraClassPath": os.pathsep.join(jars),
        "spark.driver.defaultJavaOptions": " ".join([*_JAVA_OPTIONS, f"-Dlog4j2.configurationFile={logging_file}"]),
        **({} if master.startswith("local") else {"spark.jars": ",".join(jars)}),
    }
    conf = SparkConf().setAll(list({**_defaults_for(master), **launch, **options}.items()))
    # These two print, as JSON, errors that are also raised.
    for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
        logging.getLogger(name).disabled = True
    try:
        with _stderr_to(spark_log()):
            return SparkSession.builder.config(conf=conf).getOrCreate()
    except (RuntimeError, Py4JError) as error:
        raise ProcriskError(f"Spark did not start: {spark_message(error)} Its log is {spark_log()}.") from None


@contextmanager
def _stderr_to(log: Path) -> Iterator[None]:
    """Point standard error at a file for a moment. A JVM started meanwhile, and its workers, keep writing there."""
    sys.stderr.flush()
    terminal = os.dup(2)
    try:
        with log.open("wb") as file:
            os.dup2(file.fileno(), 2)
        yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
