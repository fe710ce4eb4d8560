"""Ranking by the index of red flags, for a lake with no sanction list to learn from."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from procrisk.corruption import publishing
from procrisk.corruption.dataset import Dataset, with_sanctioned
from procrisk.corruption.flagging import Flags
from procrisk.corruption.outputs import Outputs
from procrisk.corruption.ranking import buyer_scores, scored_dealings, supplier_scores, with_bands, with_standing
from procrisk.errors import ProcriskError
from procrisk.lake.job import Job, stage
from procrisk.red_flags.catalogue import BITS, DEBARRED, FLAGS
from procrisk.spark.plans import broadcast_if_few

KIND = "flag_index"


def rank_by_flags(job: Job, outputs: Outputs, data: Dataset, flags: Flags) -> DataFrame:
    """Write the score tables, and return the suppliers' rows."""
    if not data.years:
        raise ProcriskError(
            "No process has an active award with a supplier and an amount, so there is nothing to rank. "
            "`procrisk flags` still judges the tenders."
        )
    codes = [code for code in flags.codes if code != DEBARRED]
    with stage("Ranking by red flags"):
        own = flags.of_contracts.withColumnRenamed("flag_index", "risk_score")
        units = job.keep(with_standing(own.groupBy("year", "risk_score").agg(F.count("*").alias("contracts"))))
        unknown = {
            "probability": F.lit(None).cast("double"),
            "fold": F.lit(None).cast("int"),
            "split": F.lit(None).cast("string"),
        }
        rows = data.to_score.join(own.select("contract_id", "risk_score", "raised_bits"), "contract_id", "inner")
        rows = job.keep(rows.withColumns(unknown))

        def contracts_of(condition: Column) -> DataFrame:
            return rows.join(F.broadcast(units.where(condition)), ["year", "risk_score"], "inner")

        banded = with_bands(contracts_of, job.settings.review_budget, None, job.keep)
        # Size alone puts no contract before an auditor.
        has_flag = F.col("risk_score") > 0
        contracts = banded.withColumns(
            {"flagged": F.col("flagged") & has_flag, "risk_band": F.when(has_flag, F.col("risk_band")).otherwise("low")}
        )
        dealings = job.keep(scored_dealings(contracts))
        riskiest = rows.groupBy("supplier_id").agg(
            F.max(F.struct("risk_score", "year", "raised_bits"))["raised_bits"].alias("raised_bits")
        )
        suppliers = job.keep(
            with_sanctioned(supplier_scores(dealings), data.labels).join(riskiest, "supplier_id", "inner")
        )
        patterns = job.keep(rows.select("raised_bits").distinct().withColumns(_explanation(codes)))
        explained = broadcast_if_few(patterns, 8 * patterns.count())
    tables = (with_sanctioned(contracts, data.labels), suppliers)
    publishing.write_unmodelled(
        job,
        outputs,
        data,
        KIND,
        *(each.join(explained, "raised_bits", "inner") for each in tables),
        buyer_scores(dealings),
    )
    why = "The setting rank_by is flags" if data.has_lists else "There is no sanction list"
    job.notes.append(
        f"{why}, so no model was trained. A score is the raised share of the {len(codes)} red flags that this input "
        "supports, and nothing has tested how well it finds wrongdoing."
    )
    return suppliers


def _explanation(codes: list[str]) -> dict[str, Column]:
    titles = {flag.code: f"{flag.title} ({flag.code})" for flag in FLAGS}
    is_raised = {code: F.col("raised_bits").bitwiseAND(BITS[code]) > 0 for code in titles}
    listed = F.concat_ws("; ", *(F.when(is_raised[code], title) for code, title in titles.items()))
    parts = F.array_compact(F.array(F.lit("no flag"), *(F.when(is_raised[code], titles[code]) for code in codes)))
    shares = F.transform(parts, lambda _, place: F.when(place == 0, 0.0).otherwise(1 / max(1, len(codes))))
    return {
        "reasons": F.when(listed == "", "No red flag is raised.").otherwise(
            F.concat(F.lit("Red flags: "), listed, F.lit("."))
        ),
        "contributions": F.map_from_arrays(parts, shares),
    }
