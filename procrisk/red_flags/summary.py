"""How often each flag is raised, what the input lacks for the others, and whether flags go with sanctions."""

from collections.abc import Sequence
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.red_flags.catalogue import BITS, DEBARRED, FLAGS, Coverage
from procrisk.red_flags.rules import CLEAR, RAISED, STATUSES
from procrisk.reports.tabular import as_table
from procrisk.spark.expressions import total

Row = dict[str, Any]
_COMMON_SHARE, _FEWEST_TO_WARN_FROM = 0.3, 20


def raised_share(code: str) -> Column:
    """Of some rows of `contract_flags`; null if the flag judged none."""
    raised, judged = (F.count_if(F.col(mask).bitwiseAND(BITS[code]) > 0) for mask in ("raised_bits", "judged_bits"))
    return F.try_divide(raised, judged)


def sanction_rates(contract_flags: DataFrame, sanctioned: DataFrame, codes: Sequence[str]) -> dict[str, Row]:
    """Each supplier weighs one, or a few large ones would decide. `sanctioned` lists them by `supplier_id`."""
    if not (codes := [code for code in codes if code != DEBARRED]):
        return {}
    shares = contract_flags.groupBy("supplier_id").agg(*(raised_share(code).alias(code) for code in codes))
    marked = shares.join(F.broadcast(sanctioned.select("supplier_id", F.lit(1).alias("mark"))), "supplier_id", "left")
    sums = (
        total(weight * by)
        for code in codes
        for weight in (F.col(code), 1 - F.col(code))
        for by in (F.lit(1), F.col("mark"))
    )
    found = iter(value or 0.0 for value in marked.agg(*sums).collect()[0])
    return {
        code: {
            "suppliers_raised": raised,
            "sanction_rate_raised": raised_listed / raised if raised else None,
            "sanction_rate_clear": clear_listed / clear if clear else None,
        }
        for code, raised, raised_listed, clear, clear_listed in zip(codes, found, found, found, found, strict=True)
    }


def summary_rows(red_flags: DataFrame, coverage: Coverage, rates: dict[str, Row]) -> list[Row]:
    counts: dict[str, dict[str, dict[str, int]]] = {}
    for code, subject_type, status, count in sorted(
        red_flags.groupBy("code", "subject_type", "status").count().collect()
    ):
        counts.setdefault(code, {}).setdefault(subject_type, dict.fromkeys(STATUSES, 0))[status] = count
    rows: list[Row] = []
    for flag in FLAGS:
        about = {"code": flag.code, "title": flag.title, "bit": BITS[flag.code]}
        if flag.code not in counts:
            rows.append(about | {"missing_fields": "; ".join(coverage.missing(flag)) or "subjects to judge"})
        for place, (subject_type, own) in enumerate(counts.get(flag.code, {}).items()):
            judged = own[RAISED] + own[CLEAR]
            is_common = judged >= _FEWEST_TO_WARN_FROM and own[RAISED] > _COMMON_SHARE * judged
            rows.append(
                about
                | own
                | {"subject_type": subject_type, "is_common": is_common}
                | (rates.get(flag.code, {}) if not place else {})
            )
    return rows


def describe_flags(rows: Sequence[Row]) -> str:
    """A line for each flag, of its first type of subject."""
    firsts = {row["code"]: row for row in reversed(rows) if not row.get("missing_fields")}
    has_rates = any(row.get("suppliers_raised") is not None for row in rows)
    header = ["Flag", "", "Subject", "Raised", "Clear", "Not applicable", "Missing data"]
    table = [
        [code, row["title"], row["subject_type"], *map(row.get, STATUSES), *([_rates(row)] if has_rates else [])]
        for code, row in sorted(firsts.items())
    ]
    lines = (
        ["Red flags:", as_table([*header, *["Sanctioned if raised, and if clear"] * has_rates], table)] if table else []
    )
    if common := sorted({row["code"] for row in rows if row.get("is_common")}):
        lines.append(
            f"Raised on over {_COMMON_SHARE:.0%} of those judged, which may be usual here: {', '.join(common)}."
        )
    lacking: dict[str, list[str]] = {}
    for row in rows:
        if row.get("missing_fields"):
            lacking.setdefault(row["missing_fields"], []).append(row["code"])
    if lacking:
        lines += [
            "Not supported by this input:",
            *(f"  {', '.join(codes)}: needs {what}" for what, codes in lacking.items()),
        ]
    return "\n".join(lines)


def _rates(row: Row) -> str:
    raised, clear = row.get("sanction_rate_raised"), row.get("sanction_rate_clear")
    return "" if raised is None or clear is None else f"{raised:.2%} of {row['suppliers_raised']:,.0f}, and {clear:.2%}"
