"""From the rows that were read to the `contracts` table, and back: ids, repeats and buyers."""

from collections.abc import Callable, Sequence

from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from procrisk.corruption.intake.contract_rows import CATEGORIES, FIELDS
from procrisk.parties.corrections import MERGE_BUYERS, Correction, with_merges
from procrisk.parties.identity import id_from_name
from procrisk.parties.names import buyer_key
from procrisk.spark.expressions import digest

REPEATS_AN_ID, REPEATS_A_SNAPSHOT = "repeats the id of another contract", "repeats a contract of another snapshot"
_IDENTIFYING = ("buyer_key", "supplier_name_key", "procedure_id", "year", "start_date", "amount", "currency")
PUBLISHED = (
    *("contract_code", "buyer_name", "supplier_name", "supplier_tax_id", "procedure_id", "year", "start_date"),
    *("end_date", "amount", "currency", *CATEGORIES, "title", "purchasing_unit", "url"),
    *("category", "method_details", "published_on", "deadline", "awarded_on", "tenderers"),
)
# Where `contracts` keeps the fields whose own columns an ingest may change.
_KEPT_IN = {"buyer_name": "institution", "supplier_tax_key": "given_tax_key"}


def with_contract_id(rows: DataFrame, keep: Callable[[DataFrame], DataFrame]) -> DataFrame:
    """Add `contract_id`, a `reason` on the rows to set aside, and `is_echo` on id-less rows that another file has too.

    Of the rows that share a published id, the one to stay is from the file whose name sorts last, then has the
    latest end, then the largest amount. Rows with no id stay, and equal ones are numbered, unless their file is
    mostly a repeat of others.
    """
    has_code = F.col("contract_code").isNotNull()
    identity = F.coalesce("contract_code", F.concat(F.lit("C-"), digest(*map(F.col, _IDENTIFYING))))
    identified = rows.withColumn("identity", identity)
    # Few rows repeat, so only those are shuffled and sorted whole.
    repeated = keep(identified.groupBy("identity").count().where(F.col("count") > 1).select("identity"))
    if repeated.count():
        repeats = _ranked(keep(identified.join(repeated, "identity", "left_semi")), rows.where(~has_code))
        singles = identified.join(repeated, "identity", "left_anti")
        ranked = _alone(singles).unionByName(keep(repeats))
    else:
        ranked = _alone(identified)
    no_rate = F.concat(F.lit("no exchange rate from "), "paid_in", F.lit(" to "), "spending_currency")
    reason = F.when(F.col("spending").isNull(), no_rate).when(has_code & (F.col("place") > 1), REPEATS_AN_ID)
    return ranked.withColumns(
        {
            "contract_id": F.when(has_code, F.col("identity")).otherwise(F.concat_ws("-", "identity", "place")),
            "reason": reason.when(F.col("is_copy"), REPEATS_A_SNAPSHOT),
        }
    )


def _alone(rows: DataFrame) -> DataFrame:
    return rows.withColumns({"is_copy": F.lit(False), "place": F.lit(1), "is_echo": F.lit(False)})


def _ranked(repeats: DataFrame, without_code: DataFrame) -> DataFrame:
    has_code, source = F.col("contract_code").isNotNull(), F.col("source_file")
    file_name = F.substring_index(source, "/", -1)
    any_fixed_order = F.xxhash64(*PUBLISHED, "unit_key", "published_buyer_id", "published_supplier_id")
    preferred = (F.col("spending").isNull(), F.when(has_code, file_name).desc(), F.desc("end_date"), F.desc("amount"))
    order = (*preferred, any_fixed_order, source)

    repeats = _with_other_buyers_apart(repeats)
    is_snapshot = ~has_code & source.isin(_snapshots(repeats.where(~has_code), without_code))
    occurrence = F.row_number().over(Window.partitionBy("identity", source).orderBy(*order))
    newest = Window.partitionBy("identity", "occurrence").orderBy(is_snapshot, file_name.desc(), source.desc())
    marked = repeats.withColumn("occurrence", occurrence).withColumn(
        "is_copy", is_snapshot & (F.row_number().over(newest) > 1)
    )
    preference = Window.partitionBy("identity").orderBy("is_copy", *order)
    is_echo = ~has_code & (source != F.first(source).over(preference))
    return marked.withColumns({"place": F.row_number().over(preference), "is_echo": is_echo}).drop("occurrence")


def _with_other_buyers_apart(repeats: DataFrame) -> DataFrame:
    """Two buyers may each number their contracts from 1. Under an id that they share, each gets its own ending."""
    same_id = Window.partitionBy("identity")
    buyers_differ, deals_differ = (
        F.min(value).over(same_id) != F.max(value).over(same_id)
        for value in (F.col("buyer_key"), F.xxhash64("supplier_name_key", "amount"))
    )
    own = F.concat_ws("-", "identity", F.substring(digest(F.col("buyer_key")), 1, 8))
    return repeats.withColumn("identity", F.when(buyers_differ & deals_differ, own).otherwise(F.col("identity")))


def _snapshots(repeats: DataFrame, rows: DataFrame) -> list[str]:
    """The files in which most rows are in another file too. A few equal rows are more likely recurring purchases."""
    first, last = (extreme("source_file").over(Window.partitionBy("identity")) for extreme in (F.min, F.max))
    in_several = repeats.withColumn("is_shared", first != last).where("is_shared")
    if not (shared := dict(map(tuple, in_several.groupBy("source_file").count().collect()))):
        return []
    return [name for name, count in rows.groupBy("source_file").count().collect() if 2 * shared.get(name, 0) > count]


def with_buyer_id(contracts: DataFrame, by_unit: bool, corrections: Sequence[Correction]) -> DataFrame:
    """Fill `buyer_id` from the name. A purchasing unit is a buyer of its own if `by_unit`."""
    merges = [(buyer_key(one), buyer_key(other or "")) for action, one, other in corrections if action == MERGE_BUYERS]
    published_id = F.when(
        ~F.col("buyer_key").isin([key for pair in merges for key in pair]), F.col("published_buyer_id")
    )
    kept = {"merged_key": F.col("buyer_key"), **{place: F.col(field) for field, place in _KEPT_IN.items()}}
    contracts = with_merges(contracts.withColumns(kept), "merged_key", merges)
    institution = F.coalesce(published_id, id_from_name("B", F.col("merged_key")))
    if not by_unit:
        return contracts.withColumn("buyer_id", institution)
    return contracts.withColumns(
        {
            "buyer_id": id_from_name("U", institution, F.col("unit_key")),
            "buyer_name": F.concat_ws(" / ", "buyer_name", "purchasing_unit"),
        }
    )


def set_aside(rows: DataFrame) -> DataFrame:
    """The rows that have a `reason`, shaped like the reader's rejections."""
    raw = F.to_json(F.struct(*_as_read()))
    return rows.where(F.col("reason").isNotNull()).select("source_file", "reason", raw.alias("raw"))


def rows_as_read(contracts: DataFrame, rejected: DataFrame) -> DataFrame:
    """The lake's contracts, and the rows that it set aside, as the reader gave them."""
    fields = F.from_json("raw", from_arrow_schema(FIELDS)).alias("fields")
    aside = rejected.where("is_set_aside").select("source_file", fields).select("source_file", "fields.*")
    return contracts.select("source_file", *_as_read()).unionByName(aside)


def _as_read() -> list[Column]:
    return [F.col(_KEPT_IN.get(name, name)).alias(name) for name in FIELDS.names]
