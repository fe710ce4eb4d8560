"""Resolving the suppliers of a lake, with its corrections and its earlier ids."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from procrisk.corruption.intake.correction_rows import correction_reader
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.lake.tables.inputs import CORRECTIONS
from procrisk.parties.aliases import (
    aliases_of,
    inherited_ids,
    taken_ids,
    updated_aliases,
    with_inherited_ids,
    without_taken_ids,
)
from procrisk.parties.corrections import CONFIRM, MERGE, MERGE_BUYERS, REJECT, Correction, suppliers_called
from procrisk.parties.identity import resolve_suppliers, spellings_in
from procrisk.parties.labels import entries_in
from procrisk.parties.matching import Matcher
from procrisk.reading.distributed import read_records
from procrisk.reading.sources import find_sources
from procrisk.text import alternatives


class Suppliers(NamedTuple):
    resolved: DataFrame
    aliases: DataFrame


def corrections_in(rows: DataFrame | None) -> list[Correction]:
    found = [] if rows is None else [Correction(*row) for row in rows.select(*Correction._fields).collect()]
    return sorted(found, key=str)


def stored_corrections(job: Job) -> list[Correction]:
    return corrections_in(job.lake.find(CORRECTIONS.name))


def read_corrections(job: Job) -> DataFrame:
    sources = find_sources(job.spark, job.settings.corrections, job.lake.location.name)
    records = read_records(job, sources, correction_reader(job.settings), may_be_empty=True)
    # A decision that was passed over could leave a firm wrongly accused.
    for row in records.rejected.take(1):
        raise ProcriskError(f'{row.source_file}: {row.reason}, in the row "{row.raw}".')
    return records.accepted


def note_idle_corrections(
    job: Job, corrections: Sequence[Correction], resolved: DataFrame, sanctions: DataFrame
) -> None:
    """No error, since a supplier or an entry may simply have left the files."""
    if not corrections:
        return
    suppliers = [each.party for each in corrections if each.action != MERGE_BUYERS]
    suppliers += [each.other for each in corrections if each.action == MERGE and each.other]
    idle = [name for name, found in suppliers_called(suppliers, resolved).items() if not found]
    matcher = Matcher(entries_in(sanctions))
    idle += [
        other for action, _, other in corrections if action in (CONFIRM, REJECT) and other and not matcher.called(other)
    ]
    if idle:
        job.notes.append(f"Corrections have no effect where they name nobody in the files: {alternatives(idle[:10])}.")


def resolve(job: Job, contracts: DataFrame, corrections: Sequence[Correction], earlier: DataFrame | None) -> Suppliers:
    resolved = job.keep(resolve_suppliers(spellings_in(contracts), corrections))
    if earlier is None:
        return Suppliers(resolved, aliases_of(resolved))
    if taken := taken_ids(resolved, earlier):
        resolved = job.keep(without_taken_ids(resolved, taken))
    aliases = job.keep(aliases_of(resolved))
    # These are few. Left on the cluster, they would bring their whole long plan into every later query.
    inherited = pd.DataFrame(inherited_ids(aliases, earlier).toPandas())
    if len(inherited):
        pairs = F.broadcast(job.spark.createDataFrame(inherited, "supplier_id string, earlier_id string"))
        resolved, aliases = (with_inherited_ids(rows, pairs) for rows in (resolved, aliases))
    return Suppliers(resolved, updated_aliases(aliases, earlier))
