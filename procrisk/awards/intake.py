"""Adding files of transactions to the lake's, and taking in a list of exclusions."""

from functools import partial

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.awards.exclusions import exclusion_reader
from procrisk.awards.transaction_rows import transaction_reader
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, stage
from procrisk.lake.tables.awards import AWARD_REJECTED_ROWS, AWARD_SOURCES, AWARD_TRANSACTIONS, EXCLUSIONS
from procrisk.reading.changes import Source
from procrisk.reading.inputs import known_sources, origin, read_input, refuse_idle_patterns, united
from procrisk.reading.losses import refuse_losses
from procrisk.spark.literals import literal_rows
from procrisk.spark.plans import together

AWARDS = "awards"
_TRANSACTION_KEY = "xxhash64(award_id, modification)"


def take_in(job: Job) -> list[Source]:
    """Bring the lake up to date with the given files, and return those whose rows it now holds."""
    lake = job.lake
    known = known_sources(lake.find(AWARD_SOURCES.name))
    with stage("Reading"):
        awards = read_input(job, AWARDS, transaction_reader(job.settings), known)
        # Each list stands alone, so that a lifted exclusion is not kept alive by an older extract.
        lists = read_input(job, EXCLUSIONS.name, exclusion_reader(job.settings), [])
    sources = awards.sources + (lists.sources or [source for source in known if source.input != AWARDS])
    refuse_idle_patterns(job, awards.sources, AWARD_SOURCES.name)
    held, rejected = lake.pinned(AWARD_TRANSACTIONS), lake.pinned(AWARD_REJECTED_ROWS)
    if (rows := awards.rows(held, awards.accepted)) is None:
        raise ProcriskError(f"{lake.location.name} holds no awards yet. Add --awards PATH.")
    if held is not None:
        refuse_losses(awards, held, rows, _TRANSACTION_KEY, job.settings.max_lost_share)

    if awards.change or lists.change:
        tables = [
            (AWARD_TRANSACTIONS, rows if awards.change else None),
            (EXCLUSIONS, lists.accepted),
            (
                AWARD_REJECTED_ROWS,
                united(awards.rejected(rejected), lists.rejected(None if lists.change else rejected)),
            ),
            (AWARD_SOURCES, literal_rows(job.spark, map(Source._asdict, sources), AWARD_SOURCES.ddl)),
        ]
        with stage("Writing transactions"):
            together(*(partial(lake.replace, table, own) for table, own in tables if own is not None))
            job.release()
    return [source for source in sources if not source.removed_by]


def with_precedence(transactions: DataFrame, sources: list[Source]) -> DataFrame:
    """Of files that repeat a transaction, the one added last counts, or else the last by name."""
    order = sorted((source.added_by, source.source_file) for source in sources if source.input == AWARDS)
    places = [F.lit(value) for place, (_, file) in enumerate(order) for value in (file, place)]
    return transactions.withColumn(
        "precedence", F.try_element_at(F.create_map(*places), origin()) if order else F.lit(0)
    )
