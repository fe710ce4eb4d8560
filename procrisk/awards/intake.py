"""Adding files of transactions and of exclusions to the lake's."""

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
from procrisk.reading.losses import refuse_losses, refuse_undeclared_editions
from procrisk.spark.literals import literal_rows
from procrisk.spark.plans import together

AWARDS = "awards"
_ENTRY_KEY = "xxhash64(coalesce(uei, duns, name), starts_on, ends_on)"
_TRANSACTION_KEY = "xxhash64(award_id, modification)"


def take_in(job: Job) -> list[Source]:
    """Bring the lake up to date with the given files, and return those whose rows it now holds."""
    lake, settings = job.lake, job.settings
    known = known_sources(lake.find(AWARD_SOURCES.name))
    with stage("Reading"):
        awards = read_input(job, AWARDS, transaction_reader(settings), known)
        lists = read_input(job, EXCLUSIONS.name, exclusion_reader(settings), known)
    sources = awards.sources + lists.sources
    refuse_idle_patterns(job, sources, AWARD_SOURCES.name)
    held, held_lists, rejected = map(lake.pinned, (AWARD_TRANSACTIONS, EXCLUSIONS, AWARD_REJECTED_ROWS))
    if (rows := awards.rows(held, awards.accepted)) is None:
        raise ProcriskError(f"{lake.location.name} holds no awards yet. Add --awards PATH.")
    if held is not None:
        refuse_losses(awards, held, rows, _TRANSACTION_KEY, settings.max_lost_share)
    entries = lists.rows(held_lists, lists.accepted)
    if held_lists is not None and entries is not None:
        refuse_losses(lists, held_lists, entries, _ENTRY_KEY, settings.max_lost_share)
        if lists.accepted is not None and not settings.keep_older_lists:
            refuse_undeclared_editions(lists, held_lists, lists.accepted, _ENTRY_KEY)

    if awards.change or lists.change:
        tables = [
            (AWARD_TRANSACTIONS, rows if awards.change else None),
            (EXCLUSIONS, entries if lists.change else None),
            (
                AWARD_REJECTED_ROWS,
                united(awards.rejected(rejected), lists.rejected(rejected)),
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
