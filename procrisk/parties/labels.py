"""Matching every supplier to the lists, on the executors, and the labels that follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from procrisk.lake.tables.inputs import SANCTION_MATCHES
from procrisk.parties.corrections import CONFIRM, REJECT, Correction, only_supplier, suppliers_called
from procrisk.parties.matching import MATCH_BASES, MENTIONED, PERSON_NAME, Entry, Matcher, Spelling

_FINDING = pa.schema(
    [(name, pa.date32() if column.type == "date" else pa.string()) for name, column in SANCTION_MATCHES.columns.items()]
)
_SHOWN_OF_ENTRY = attrgetter(
    *("name", "tax_id", "list", "kind", "listed_on", "starts_on", "ends_on", "presumed_on", "source_file")
)


def find_on_lists(resolved: DataFrame, sanctions: DataFrame, corrections: Sequence[Correction] = ()) -> DataFrame:
    """Matches and near misses together, shaped like `sanction_matches`. The lists must fit in one process."""
    entries = entries_in(sanctions)
    decisions = _decisions(resolved, corrections)

    def match(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        matcher = Matcher(entries)
        for batch in batches:
            rows = []
            for supplier_id, records in zip(*batch.to_pydict().values(), strict=True):
                spellings = [Spelling(**record) for record in records]
                for entry, basis in matcher.findings(spellings, decisions.get(supplier_id, ())).items():
                    tax_id = min((spelling.tax_key for spelling in spellings if spelling.tax_key), default=None)
                    name = min(spelling.name for spelling in spellings)
                    rows.append((supplier_id, name, tax_id, *_SHOWN_OF_ENTRY(entry), basis))
            if rows:
                yield pa.record_batch(list(zip(*rows, strict=True)), schema=_FINDING)

    namesakes = Window.partitionBy("supplier_name_key")
    spelling = F.struct(
        F.col("supplier_name").alias("name"),
        F.col("supplier_name_key").alias("name_key"),
        F.col("supplier_tax_key").alias("tax_key"),
        (F.min("supplier_id").over(namesakes) != F.max("supplier_id").over(namesakes)).alias("is_shared"),
    )
    suppliers = resolved.withColumn("spelling", spelling).groupBy("supplier_id")
    return suppliers.agg(F.collect_list("spelling").alias("spellings")).mapInArrow(match, SANCTION_MATCHES.ddl)


def entries_in(sanctions: DataFrame) -> list[Entry]:
    return [Entry(*row) for row in sanctions.where(F.col("status") != MENTIONED).select(*Entry._fields).collect()]


def split_findings(findings: DataFrame) -> tuple[DataFrame, DataFrame]:
    """The matches, and the near misses."""
    is_match = F.col("basis").isin(*MATCH_BASES)
    return findings.where(is_match), findings.where(~is_match)


def labels_from(findings: DataFrame) -> DataFrame:
    """A row per supplier with a finding. It is `positive` if it is sanctioned, until verdicts add others.

    A `namesake` has a listed person's exact name. That is too little to accuse anyone, but enough to learn from:
    without such examples a model would learn that whoever looks like a person is never sanctioned.
    """
    is_match = F.col("basis").isin(*MATCH_BASES)
    return findings.groupBy("supplier_id").agg(
        F.max(is_match).alias("sanctioned"),
        F.max(is_match).alias("positive"),
        F.max(F.col("basis") == PERSON_NAME).alias("namesake"),
        F.collect_set(F.when(is_match, F.col("list"))).alias("lists"),
    )


def _decisions(resolved: DataFrame, corrections: Sequence[Correction]) -> dict[str, list[Correction]]:
    relevant = [correction for correction in corrections if correction.action in (CONFIRM, REJECT)]
    called = suppliers_called((correction.party for correction in relevant), resolved)
    decisions = defaultdict(list)
    for correction in relevant:
        if correction.action == CONFIRM:
            only_supplier(correction.party, called[correction.party])
        for supplier_id in called[correction.party]:
            decisions[supplier_id].append(correction)
    return dict(decisions)
