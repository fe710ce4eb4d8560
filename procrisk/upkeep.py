"""`procrisk maintain`: fewer files, and none that no version needs."""

from dataclasses import dataclass

from pyspark.sql import SparkSession

from procrisk.errors import ProcriskError
from procrisk.lake.job import running, stage
from procrisk.lake.tables import EVERY_POSSIBLE_TABLE
from procrisk.lake.tables.records import RUNS
from procrisk.reports.tabular import as_table
from procrisk.settings import PathLike, Settings


@dataclass(frozen=True)
class Upkeep:
    """`files` has the number of data files in each table, before and after. `str()` gives what the command prints."""

    files: dict[str, tuple[int, int]]
    keep_days: int

    def __str__(self) -> str:
        table = as_table(["Table", "Files before", "After"], [(name, *counts) for name, counts in self.files.items()])
        return f"{table}\n\nFiles that went out of use over {self.keep_days} days ago are deleted."


def maintain(
    lake: PathLike | None = None, *, settings: Settings | None = None, spark: SparkSession | None = None
) -> Upkeep:
    """Compact every table, and delete the files that only versions older than `keep_days` need."""
    settings = (settings or Settings()).overridden(lake=lake)
    with running("maintain", settings, spark) as job, stage("Compacting and vacuuming"):
        if not job.ledger.is_open:
            raise ProcriskError(f"{job.lake.location.name} holds no tables. Fill it with `procrisk run`.")
        files = {}
        for table in sorted(filter(job.lake.facts, EVERY_POSSIBLE_TABLE), key=lambda table: table == RUNS):
            if table == RUNS:
                # It comes last. The job's signs of life would collide with its compaction.
                job.ledger.close()
            name = job.lake.location.sql_name(table.name)
            job.ledger.before_write()
            [[before]] = job.spark.sql(f"DESCRIBE DETAIL {name}").select("numFiles").collect()
            added = removed = 0
            if before > 1:
                compacted = job.spark.sql(f"OPTIMIZE {name}")
                [[added, removed]] = compacted.select("metrics.numFilesAdded", "metrics.numFilesRemoved").collect()
            # Delta 4 ignores a RETAIN clause.
            job.lake.versions(table.name).retain(settings.keep_days)
            job.spark.sql(f"VACUUM {name}").collect()
            files[table.name] = before, before + added - removed
        return Upkeep(files, settings.keep_days)
