"""Resolving the suppliers of a lake, with its corrections and its earlier ids."""

from collections.abc import Sequence
from typing import NamedTuple

from pyspark.sql import DataFrame

from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.lake.tables.inputs import CORRECTIONS
from procrisk.parties.aliases import aliases_of, inherited_ids, updated_aliases, with_inherited_ids
from procrisk.parties.corrections import MERGE_BUYERS, Correction, suppliers_called
from procrisk.parties.identity import resolve_suppliers, spellings_in
from procrisk.reading.distributed import Records


class Suppliers(NamedTuple):
    resolved: DataFrame
    aliases: DataFrame


def corrections_in(rows: DataFrame | None) -> list[Correction]:
    found = [] if rows is None else [Correction(*row) for row in rows.select(*Correction._fields).collect()]
    return sorted(found, key=str)


def stored_corrections(job: Job) -> list[Correction]:
    return corrections_in(job.lake.find(CORRECTIONS.name))


def refuse_unread_corrections(records: Records) -> None:
    """A decision that was passed over could leave a firm wrongly accused."""
    for row in records.rejected.take(1):
        raise ProcriskError(f'{row.source_file}: {row.reason}, in the row "{row.raw}".')


def resolve(job: Job, contracts: DataFrame, corrections: Sequence[Correction], earlier: DataFrame | None) -> Suppliers:
    resolved = job.keep(resolve_suppliers(spellings_in(contracts), corrections))
    parties = [correction.party for correction in corrections if correction.action != MERGE_BUYERS]
    if idle := [party for party, found in suppliers_called(parties, resolved).items() if not found]:
        job.notes.append(f'{len(idle)} corrections name no supplier of these contracts, such as "{idle[0]}".')
    if earlier is None:
        return Suppliers(resolved, aliases_of(resolved))
    aliases = job.keep(aliases_of(resolved))
    inherited = job.keep(inherited_ids(aliases, earlier))
    if not inherited.isEmpty():
        resolved, aliases = (job.keep(with_inherited_ids(rows, inherited)) for rows in (resolved, aliases))
    return Suppliers(resolved, updated_aliases(aliases, earlier))
