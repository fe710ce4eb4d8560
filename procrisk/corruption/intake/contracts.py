"""From the rows that were read to the `contracts` table: ids, repeats and buyers."""

from collections.abc import Callable, Sequence

from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from procrisk.corruption.intake.contract_rows import CATEGORIES
from procrisk.parties.corrections import MERGE_BUYERS, Correction, with_merges
from procrisk.parties.identity import id_from_name
from procrisk.parties.names import buyer_key
from procrisk.spark.expressions import digest

_IDENTIFYING = ("buyer_key", "supplier_name_key", "procedure_id", "year", "start_date", "amount", "currency")
_PUBLISHED = (
    *("contract_code", "buyer_name", "supplier_name", "supplier_tax_id", "procedure_id", "year", "start_date"),
    *("end_date", "amount", "currency", *CATEGORIES, "title", "purchasing_unit", "url"),
)


def with_contract_id(rows: DataFrame, keep: Callable[[DataFrame], DataFrame]) -> DataFrame:
    """Add `contract_id`, a `reason` on the rows to reject, and `is_echo` on rows with no id that another file has too.

    Of the rows that share a published id, the one to stay is from the file whose name sorts last, then has the
    latest end, then the largest amount. Rows with no id all stay, and equal ones are numbered.
    """
    has_code = F.col("contract_code").isNotNull()
    identity = F.coalesce("contract_code", F.concat(F.lit("C-"), digest(*map(F.col, _IDENTIFYING))))
    identified = rows.withColumn("identity", identity)
    # Few rows repeat, so only those are shuffled and sorted whole.
    repeated = keep(identified.groupBy("identity").count().where(F.col("count") > 1).select("identity"))
    repeated.count()
    file_name = F.when(has_code, F.substring_index("source_file", "/", -1))
    any_fixed_order = F.xxhash64(*_PUBLISHED, "unit_key", "buyer_id", "published_supplier_id")
    preference = Window.partitionBy("identity").orderBy(
        F.col("spending").isNull(),
        file_name.desc(),
        F.desc("end_date"),
        F.desc("amount"),
        any_fixed_order,
        "source_file",
    )
    is_echo = ~has_code & (F.col("source_file") != F.first("source_file").over(preference))
    ranks = {"place": F.row_number().over(preference), "is_echo": is_echo}
    repeats = keep(identified.join(repeated, "identity", "left_semi").withColumns(ranks))
    singles = identified.join(repeated, "identity", "left_anti").withColumns(
        {"place": F.lit(1), "is_echo": F.lit(False)}
    )

    no_rate = F.concat(F.lit("no exchange rate from "), "paid_in", F.lit(" to "), "spending_currency")
    is_repeat = has_code & (F.col("place") > 1)
    return singles.unionByName(repeats).withColumns(
        {
            "contract_id": F.when(has_code, F.col("identity")).otherwise(F.concat_ws("-", "identity", "place")),
            "reason": F.when(F.col("spending").isNull(), no_rate).when(is_repeat, "repeats the id of another contract"),
        }
    )


def late_rejections(rows: DataFrame) -> DataFrame:
    """The rows that `with_contract_id` gave a reason, shaped like the reader's rejections."""
    raw = F.to_json(F.struct(*_PUBLISHED))
    return rows.where(F.col("reason").isNotNull()).select("source_file", "reason", raw.alias("raw"))


def with_buyer_id(contracts: DataFrame, by_unit: bool, corrections: Sequence[Correction]) -> DataFrame:
    """Fill `buyer_id` from the name. A purchasing unit is a buyer of its own if `by_unit`."""
    merges = [(buyer_key(one), buyer_key(other or "")) for action, one, other in corrections if action == MERGE_BUYERS]
    published_id = F.when(~F.col("buyer_key").isin([key for pair in merges for key in pair]), F.col("buyer_id"))
    contracts = with_merges(contracts, "buyer_key", merges)
    institution = F.coalesce(published_id, id_from_name("B", F.col("buyer_key")))
    if not by_unit:
        return contracts.withColumn("buyer_id", institution)
    return contracts.withColumns(
        {
            "buyer_id": id_from_name("U", institution, F.col("unit_key")),
            "buyer_name": F.concat_ws(" / ", "buyer_name", "purchasing_unit"),
        }
    )
