"""Which units are positive: by a column of their own, or by a list such as one of expulsions."""

import pandas as pd
from pyspark.sql import functions as F

from procrisk.errors import ProcriskError
from procrisk.lake.job import Job
from procrisk.parties.names import buyer_key
from procrisk.text import alternatives, squeezed, words
from procrisk.units.cell_rows import cell_reader
from procrisk.units.tables import Tables, id_headings, key_of, read

# So that every fold has two of each class, and the test five.
FEWEST_OF_A_CLASS = 25
_SPELLINGS = {
    **dict.fromkeys(("1", "TRUE", "T", "YES", "Y", "SIM", "SI", "S", "VERDADEIRO", "VERDADERO", "CORRUPT"), True),
    **dict.fromkeys(("0", "FALSE", "F", "NO", "N", "NAO", "FALSO", "NONCORRUPT", "NOTCORRUPT"), False),
}
_BUYERS = ["buyer_id", "buyer", "buyer_name", "unit", "unit_name", "name"]


def labels_of(job: Job, tables: Tables) -> pd.Series:
    """True, False, or missing for a unit with a blank label."""
    settings = job.settings.unit_risk
    labels = _listed(job, tables) if settings.label_list else _from_column(tables.units["label"], settings.positive)
    positives, negatives = int(labels.sum()), int((~labels).sum())
    if not positives or not negatives:
        raise ProcriskError(f"The units are of one class only: {positives:,} are positive and {negatives:,} negative.")
    if min(positives, negatives) < FEWEST_OF_A_CLASS:
        raise ProcriskError(
            f"There are too few {'positive' if positives < negatives else 'negative'} units: {positives:,} are "
            f"positive and {negatives:,} negative. Ten folds and a test set need {FEWEST_OF_A_CLASS} of each."
        )
    return labels


def _from_column(published: pd.Series, positive: str | None) -> pd.Series:
    values = published.dropna().unique().tolist()
    if positive is not None:
        meanings: dict[str, bool | None] = {value: _spelling(value) == _spelling(positive) for value in values}
        if not any(meanings.values()):
            raise ProcriskError(f'No unit has the label "{positive}", only {alternatives(sorted(values)[:8] or [""])}.')
    else:
        meanings = {value: _SPELLINGS.get(_spelling(value)) for value in values}
    if unknown := sorted(value for value, meaning in meanings.items() if meaning is None):
        raise ProcriskError(
            f"The label holds {alternatives(unknown[:8])}, which is neither yes nor no. "
            "Name the risky value with --set unit_risk.positive=VALUE."
        )
    return published.map(meanings).astype("boolean")


def _spelling(label: str) -> str:
    return "-" * label.startswith("-") + squeezed(label)


def _listed(job: Job, tables: Tables) -> pd.Series:
    settings, units = job.settings.unit_risk, tables.units
    columns = {"id": id_headings(job, settings.list_id) + ([] if settings.list_id else _BUYERS)}
    if settings.grounds_column:
        columns["grounds"] = [settings.grounds_column]
    rows = read(
        job, settings.label_list, cell_reader(job.settings, columns, [*columns], reads_all=False), tables.rejected
    )
    entries = rows.select("id", key_of(F.col("id")).alias("key"), "grounds").distinct().collect()
    if settings.grounds_column:
        on_grounds = {
            phrase: [e for e in entries if _spaced(phrase) in _spaced(e.grounds or "")] for phrase in settings.grounds
        }
        job.notes += [
            f'No entry of the list has the grounds "{phrase}".' for phrase, own in on_grounds.items() if not own
        ]
        entries = [entry for own in on_grounds.values() for entry in own]
    names = units["unit_name"].dropna().map(buyer_key)
    # A name that two units share says nothing of either.
    names = names.drop_duplicates(keep=False)
    key_by_name = dict(zip(names, units["key"][names.index], strict=True))
    keys = set(units["key"]) if tables.has_ids else set()
    found = {entry.id: entry.key if entry.key in keys else key_by_name.get(buyer_key(entry.id)) for entry in entries}
    if unmatched := sorted(name for name, key in found.items() if key is None):
        message = f'{len(unmatched):,} of the {len(found):,} on the list match no one unit, such as "{unmatched[0]}".'
        if len(unmatched) == len(found):
            raise ProcriskError(message)
        job.notes.append(message)
    return units["key"].isin(found.values()).astype("boolean")


def _spaced(text: str) -> str:
    """So that article "X" is not found in "XIII"."""
    return f" {' '.join(words(text))} "
