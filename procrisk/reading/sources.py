"""From the paths that a user gives to the files and Delta tables behind them."""

import glob
import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import pyarrow as pa
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from procrisk.errors import ProcriskError
from procrisk.lake.location import local_path
from procrisk.lake.store import delta_table
from procrisk.reading.formats import DATA_SUFFIXES, MAX_FILE_BYTES, TOO_LARGE, is_data_file
from procrisk.spark.session import spark_message

INSIDE = "!/"
_DIGESTS = pa.schema([("name", pa.string()), ("digest", pa.string())])
_GLOB_CHARACTERS = re.compile(r"[\\*?\[\]{}]")
# Below a table's root come folders for partitions, or for Delta's own files.
_INSIDE_TABLE = re.compile(r"(/([^/]*=[^/]*|_[^/]*))*/[^/]*$")


@dataclass
class Sources:
    files: list[str] = field(default_factory=list)
    tables: dict[str, DataFrame] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)

    def only(self, names: Collection[str]) -> "Sources":
        tables = {name: table for name, table in self.tables.items() if name in names}
        return Sources([name for name in self.files if name in names], tables)


def shown(uri: str) -> str:
    """A path as users know it, without Hadoop's `file:`."""
    return re.sub(r"^file:/+", "/", uri)


def file_of(source: str) -> str:
    """The file that a row came from, even if that is an archive."""
    return source.partition(INSIDE)[0]


def literal(name: str) -> str:
    """A path that Hadoop will not take for a glob, nor look for on another file system."""
    return _GLOB_CHARACTERS.sub(r"\\\g<0>", f"file:{name}" if name.startswith("/") else name)


def expand_local(paths: Sequence[str]) -> list[str]:
    """Make local paths absolute and expand their globs. This needs no Spark, so a typing slip fails at once."""
    expanded = []
    for path in paths:
        local = local_path(path)
        if local is None:
            expanded.append(path)
            continue
        matches = [local] if local.exists() else sorted(map(Path, glob.glob(str(local), recursive=True)))  # noqa: PTH207
        if not matches:
            raise ProcriskError(f"{path}: no such file or folder.")
        for match in matches:
            _check_local(match)
        expanded += map(str, matches)
    return expanded


def find_sources(spark: SparkSession, paths: Sequence[str], lake: str) -> Sources:
    """List what the paths hold. A file that two paths lead to is read once, and a lake inside a folder not at all."""
    sources = Sources()
    files: set[str] = set()
    for path in expand_local(paths):
        holds_lake = lake.startswith(f"{path}/")
        listed = [name for name in _list(spark, path) if not (holds_lake and name.startswith(f"{lake}/"))]
        for root in {_INSIDE_TABLE.sub("", name) for name in listed if name.endswith(".parquet") and name != path}:
            if (table := delta_table(spark, f"file:{root}" if root.startswith("/") else root)) is not None:
                sources.tables[root] = table
        roots = tuple(f"{root}/" for root in sources.tables)
        loose = [name for name in listed if not name.startswith(roots)]
        wanted = [name for name in loose if name == path or is_data_file(name)]
        if not wanted and len(loose) == len(listed):
            raise ProcriskError(f"{path}: no data file ({', '.join(DATA_SUFFIXES)}) or Delta table is there.")
        files.update(wanted)
        sources.skipped += sorted(set(loose) - set(wanted))
    sources.files = sorted(files)
    return sources


def map_files(
    spark: SparkSession, files: Sequence[str], read: Callable[[str, bytes], Iterable[pa.RecordBatch]], schema: pa.Schema
) -> DataFrame:
    """Call `read` on each file's name and bytes, on the executors.

    Spark fetches a URI, so that any store that the cluster can reach works, with the cluster's credentials. A task
    opens a path itself, since the JVM would hold six copies of it.
    """

    def each_file(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for path, content in zip(batch["path"], batch["content"], strict=True):
                name = shown(path.as_py())
                yield from read(name, content.as_py() if content.is_valid else Path(name).read_bytes())

    found = spark.read.format("binaryFile").option("recursiveFileLookup", "true").load([literal(f) for f in files])
    if all(name.startswith("/") for name in files):
        found = found.withColumn("content", F.lit(None).cast("binary"))
    else:
        for file in found.where(F.col("length") > MAX_FILE_BYTES).select("path").take(1):
            raise ProcriskError(f"{shown(file.path)}: {TOO_LARGE}")
    return found.select("path", "content").mapInArrow(each_file, from_arrow_schema(schema))


def digests(spark: SparkSession, sources: Sources) -> dict[str, str]:
    """A checksum of what each source holds. Spark passes over a file of no bytes, which gets an empty one."""

    def digest_of(name: str, content: bytes) -> list[pa.RecordBatch]:
        return [pa.RecordBatch.from_arrays([[name], [hashlib.sha256(content).hexdigest()]], schema=_DIGESTS)]

    found = dict.fromkeys(sources.files, "")
    if sources.files:
        for name, digest in map_files(spark, sources.files, digest_of, _DIGESTS).collect():
            # The folders of a partitioned Parquet file, such as `year=2019`, are part of its rows.
            partitions = [part for part in name.split("/")[:-1] if "=" in part and name.endswith(".parquet")]
            found[name] = "/".join([*partitions, digest])
    for name, table in sources.tables.items():
        [[total]] = table.agg(F.sum(F.xxhash64(F.to_json(F.struct("*"))).cast("decimal(38,0)"))).collect()
        found[name] = str(total)
    return found


def _list(spark: SparkSession, path: str) -> list[str]:
    try:
        found = spark.read.format("binaryFile").option("recursiveFileLookup", "true")
        return [shown(unquote(uri)) for uri in found.load(literal(path) if path.startswith("/") else path).inputFiles()]
    except (PySparkException, Py4JError) as error:
        raise ProcriskError(f"{path}: cannot be listed. {spark_message(error)}") from None


def _check_local(path: Path) -> None:
    """Refuse what Spark would pass over in silence, or take long to refuse."""
    if (path / "_delta_log").is_dir():
        return
    for file in [path] if path.is_file() else path.rglob("*"):
        inner = PurePosixPath(file.name if file == path else file.relative_to(path))
        is_hidden = any(part.startswith(("_", ".")) for part in inner.parts[:-1])
        if is_hidden or not file.is_file() or not (file == path or is_data_file(file.name)):
            continue
        if file.name.startswith(("_", ".")) or ":" in file.name:
            raise ProcriskError(
                f'{file}: Spark cannot read a name that starts with "_" or ".", or holds ":". Rename it.'
            )
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ProcriskError(f"{file}: {TOO_LARGE}")
