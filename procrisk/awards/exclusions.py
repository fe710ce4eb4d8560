"""Lists of excluded vendors, and the awards that they concern."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from procrisk.awards.vendors import duns_numbers, matchable_name, ueis
from procrisk.lake.tables.awards import AWARD_EXCLUSIONS, EXCLUSIONS
from procrisk.reading.grid import map_distinct
from procrisk.reading.layout import load_layouts
from procrisk.reading.records import RecordReader, fields_of
from procrisk.reading.sheet import Sheet
from procrisk.settings import Settings

AT_AWARD, LATER, ENDED_BEFORE, UNDATED = "at_award", "later", "ended_before", "undated"
# Some exclusions end centuries from now.
_NO_END = r"^(indef|perman|until|9999)|\b(2[1-9]|[3-9]\d)\d\d\b"
# Strongest first.
_KEYS = {"uei": "uei", "duns": "duns", "name": "name_key"}


def exclusion_reader(settings: Settings) -> RecordReader:
    layouts = load_layouts("exclusions", settings.layouts, settings.exclusion_columns)
    return RecordReader(layouts, settings, fields_of(EXCLUSIONS), _convert)


def _convert(sheet: Sheet) -> dict[str, pa.Array]:
    name, classification = sheet.names("name"), sheet.text("classification")
    uei, duns = sheet.optional("uei", ueis(sheet, "uei")), sheet.optional("duns", duns_numbers(sheet, "duns"))
    # Too many people and ships share a name with some firm.
    is_no_firm = pc.match_substring_regex(classification, "individual|vessel", ignore_case=True).fill_null(False)
    is_open_ended = pc.match_substring_regex(sheet.verbatim("ends_on"), _NO_END, ignore_case=True).fill_null(False)
    sheet.keep_only(pc.invert(is_open_ended), ["ends_on"])
    starts_on, ends_on = sheet.optional("starts_on", sheet.dates("starts_on")), sheet.dates("ends_on")
    ends_on = sheet.optional("ends_on", pc.if_else(pc.less(ends_on, starts_on).fill_null(False), None, ends_on))
    # An end that cannot be read must not pass for none, so such an entry counts as undated.
    starts_on = pc.if_else(sheet.unread("ends_on", ends_on), None, starts_on)
    return {
        "name": name,
        "uei": uei,
        "duns": duns,
        "name_key": map_distinct(pc.if_else(is_no_firm, None, name), matchable_name, pa.string()),
        "kind": sheet.text("kind"),
        "agency": sheet.text("agency"),
        "starts_on": starts_on,
        "ends_on": ends_on,
    }


def screened(awards: DataFrame, exclusions: DataFrame) -> DataFrame:
    """Each award's strongest match for each timing. A weaker key does not count where a stronger one differs."""

    def keyed(rows: DataFrame, prefix: str) -> DataFrame:
        keys = (
            F.struct(
                F.lit(strength).alias("strength"), F.lit(evidence).alias("evidence"), F.col(prefix + key).alias("key")
            )
            for strength, (evidence, key) in enumerate(_KEYS.items())
        )
        return rows.select("*", F.inline(F.array(*keys)))

    listed = keyed(exclusions.withColumnRenamed("name", "excluded_name").drop("source_file"), "")
    matches = keyed(awards, "vendor_").join(F.broadcast(listed), ["strength", "evidence", "key"], "inner")
    for strength, key in enumerate(_KEYS.values()):
        agrees = F.coalesce(F.col(f"vendor_{key}") == F.col(key), F.lit(True))
        matches = matches.where(agrees | (F.col("strength") <= strength))
    # In SAM's own sample, DUNS numbers stand on other firms' rows.
    names = F.col("vendor_name_key"), F.col("name_key")
    is_unlike = F.levenshtein(*names) > F.greatest(*map(F.length, names)) / 2
    is_doubtful = (F.col("evidence") == "duns") & is_unlike
    matches = matches.withColumns(
        {
            "evidence": F.when(is_doubtful, "duns_but_another_name").otherwise(F.col("evidence")),
            "strength": F.when(is_doubtful, len(_KEYS)).otherwise(F.col("strength")),
        }
    )
    day = F.col("award_date")
    timing = (
        F.when(F.col("ends_on") < day, ENDED_BEFORE)
        .when(F.col("starts_on") > day, LATER)
        .when(F.col("starts_on") <= day, AT_AWARD)
        .otherwise(UNDATED)
    )
    order = Window.partitionBy("award_id", "timing").orderBy(
        "strength", "starts_on", "ends_on", "excluded_name", "kind", "agency"
    )
    timed = matches.withColumn("timing", timing)
    best = timed.withColumn("place", F.row_number().over(order)).where(F.col("place") == 1)
    return best.select(*(name for name in (*AWARD_EXCLUSIONS.columns, "vendor", "strength") if name in best.columns))
