"""Every table, with the type and meaning of each column."""

from dataclasses import dataclass
from typing import NamedTuple


class Column(NamedTuple):
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: dict[str, Column]
    partition_by: tuple[str, ...] = ()

    @property
    def ddl(self) -> str:
        return ", ".join(f"`{name}` {column.type}" for name, column in self.columns.items())


def _text(comment: str) -> Column:
    return Column("string", comment)


_CONTRACT = {
    "contract_id": _text("Unique and stable: the published code, or an id made from the row's identifying fields"),
    "year": Column("int", "Year of the start date, or the published year where there is no date"),
}
_BUYER = {"buyer_id": _text("The buyer, across spellings of its name"), "buyer_name": _text("As published")}
_SUPPLIER = {
    "supplier_id": _text("The supplier, across spellings: its published id, its tax id, or an id made from its name"),
    "supplier_name": _text("As published"),
}
_SPENDING = {"spending": Column("double", "The amount in the lake's currency")}
_CATEGORIES = {
    "government_order": _text("APF federal, GE state, GM municipal, GEM state or municipal"),
    "procedure_character": _text("N national, I international, ITLC under a trade treaty, OTHER"),
    "contract_type": _text("ADQ goods, S services, AR leases, OP public works, SLAOP services for works, OTHER"),
    "procedure_type": _text("AD direct award, LP open tender, I3P invitation to at least three, OTHER"),
    "supplier_size": _text("MIC micro, PEQ small, MED medium, NOM large, NA not assigned, OTHER"),
}
_SOURCE = {"source_file": _text("The file that the row came from")}
_SANCTIONED = {"sanctioned": Column("boolean", "The supplier is already on a sanction list, and was not cleared")}
_RUN = {"run_id": _text("The run that wrote the row; see the table runs")}
_SCORED_BY = {
    "score_kind": _text("cross_fitted: the model never saw the supplier's label. paper_vote_share: it may have"),
    "model_version": _text("Version of the registered MLflow model"),
    **_RUN,
}
_TOTALS = {
    "contracts": Column("bigint", "Number of contracts"),
    "spending": Column("double", "Total spending, in the lake's currency"),
}
_RANK = {"risk_rank": Column("int", "1 is the first to review; equal scores are ordered by spending")}
_NOT_EVIDENCE = "A priority for review, never evidence of wrongdoing"

CONTRACTS = Table(
    "contracts",
    "One row per contract.",
    {
        **_CONTRACT,
        **_BUYER,
        **_SUPPLIER,
        "supplier_tax_id": _text("As published"),
        "procedure_id": _text("The procedure that awarded the contract"),
        "start_date": Column("date", "First day of the contract"),
        "end_date": Column("date", "Last day of the contract"),
        "amount": Column("double", "As published, in the published currency"),
        "currency": _text("As published; null where the row names none"),
        **_SPENDING,
        "spending_currency": _text("The lake's one currency; null if no input or setting names it"),
        **_CATEGORIES,
        "contract_code": _text("The published contract code"),
        "title": _text("As published"),
        "purchasing_unit": _text("The buyer's office that made the purchase"),
        "url": _text("The published notice"),
        "supplier_name_key": _text("The supplier's name without case, accents, punctuation or legal form"),
        "supplier_tax_key": _text("The tax id without punctuation; null if it identifies nobody"),
        **_SOURCE,
    },
)

REJECTED_ROWS = Table(
    "rejected_rows",
    "Input rows that are not in `contracts` or `sanctions`.",
    {
        **_SOURCE,
        "reason": _text("Why the row was left out"),
        "raw": _text("The row as it was read; for a repeated id or an unknown currency, its parsed fields as JSON"),
        "input": _text("contracts or sanctions"),
    },
)

SANCTIONS = Table(
    "sanctions",
    "One row per entry of a list, those that are not sanctions included.",
    {
        "name": _text("As published"),
        "tax_id": _text("As published"),
        "list": _text("The list that holds the entry"),
        "status": _text("sanctioned, presumed, cleared or acquitted. Only the first is a sanction"),
        "kind": _text("fine, debarment or false invoicing; null if unknown or not a sanction"),
        "listed_on": Column("date", "When the entry got its status"),
        "starts_on": Column("date", "First day of a debarment, where the list gives it"),
        "ends_on": Column("date", "Last day of a debarment, where the list gives it"),
        "presumed_on": Column("date", "When a presumption was first made public"),
        "published_status": _text("The status in the list's own words"),
        "name_key": _text("The name without case, accents, punctuation or legal form"),
        "tax_key": _text("The tax id without punctuation; null if it identifies nobody"),
        **_SOURCE,
    },
)

CONTRACT_FEATURES = Table(
    "contract_features",
    "The hyper-forest paper's 19 variables. A pair is one buyer and one supplier in one year.",
    {
        **_CONTRACT,
        "buyer_id": _BUYER["buyer_id"],
        "supplier_id": _SUPPLIER["supplier_id"],
        **_CATEGORIES,
        "beginning_week": Column("int", "Block of seven days from 1 January in which the contract starts, 1 to 53"),
        "ending_week": Column("int", "Block of seven days from 1 January in which the contract ends, 1 to 53"),
        "eb_weeks": Column("int", "Inclusive duration in days, divided by seven and rounded up"),
        "spending": Column("double", "The amount in the lake's currency; in PPP dollars under the paper preset"),
        "t_cont": Column("bigint", "The pair's contracts"),
        "t_spending": Column("double", "The pair's spending"),
        "t_ad": Column("bigint", "The pair's direct awards"),
        "active_weeks": Column("int", "The pair's distinct beginning weeks"),
        "t_cont_max": Column("bigint", "The buyer's largest t_cont that year"),
        "t_spending_max": Column("double", "The buyer's largest t_spending that year"),
        "rad": Column("double", "Share of direct awards: t_ad / t_cont"),
        "fav": Column("double", "Favouritism: 0.33 t_cont / t_cont_max + 0.66 t_spending / t_spending_max"),
        "cpw": Column("double", "Contracts per active week"),
        "spw": Column("double", "Spending per active week"),
    },
)

CONTRACT_SCORES = Table(
    "contract_scores",
    "One score per contract, partitioned by year.",
    {
        **_CONTRACT,
        **_BUYER,
        **_SUPPLIER,
        **_SPENDING,
        "risk_score": Column("double", f"0 to 1, higher is riskier; for ranking only. {_NOT_EVIDENCE}"),
        "risk_percentile": Column("double", "Percentage of that year's contracts that score the same or lower"),
        "risk_band": _text("high: flagged. medium: within ten times the review budget. low: the rest"),
        "flagged": Column("boolean", "Within that year's review budget; under the paper preset, over its threshold"),
        **_SANCTIONED,
        "split": _text("unseen_suppliers; under the paper preset, train, calibration or test"),
        **_SCORED_BY,
    },
    partition_by=("year",),
)

SUPPLIER_SCORES = Table(
    "supplier_scores",
    "One score per supplier.",
    {
        **_SUPPLIER,
        **_TOTALS,
        "buyers": Column("bigint", "Number of buyers"),
        "risk_score": Column("double", f"The supplier's highest contract score. {_NOT_EVIDENCE}"),
        **_RANK,
        **_SANCTIONED,
        **_SCORED_BY,
    },
)

BUYER_SCORES = Table(
    "buyer_scores",
    "One score per buyer.",
    {
        **_BUYER,
        **_TOTALS,
        "flagged_contracts": Column("bigint", "Number of flagged contracts"),
        "risk_score": Column("double", f"Mean score of the buyer's contracts, weighted by spending. {_NOT_EVIDENCE}"),
        **_RANK,
        **_SCORED_BY,
    },
)

METRICS = Table(
    "metrics",
    "Detection figures of every run, beside those of rankings that need no model.",
    {
        **_RUN,
        "model": _text("The learner, or a baseline"),
        "split": _text("unseen_suppliers, or paper_test, whose figures are optimistic"),
        "level": _text("contract or supplier"),
        "metric": _text("The measure; sanctioned is the positive class"),
        "value": Column("double", "The measured value"),
        "low": Column("double", "Lower end of a 95% interval, from resampling suppliers"),
        "high": Column("double", "Upper end of a 95% interval, from resampling suppliers"),
    },
)

RUNS = Table(
    "runs",
    "One row per job that ended.",
    {
        "run_id": _text("Starts with the time in UTC, so that ids sort by age"),
        "job": _text("The command"),
        "status": _text("succeeded or failed"),
        "started_at": Column("timestamp", "When the job began"),
        "finished_at": Column("timestamp", "When the job ended"),
        "settings": _text("The settings as JSON, without Spark's options or any credentials"),
        "input_files": Column("array<string>", "The files that the job read"),
        "table_versions": Column("map<string,bigint>", "The Delta version of each table that the job wrote"),
        "row_counts": Column("map<string,bigint>", "Rows written to each table"),
        "model_uri": _text("The MLflow model that the job trained or used"),
        "notes": Column("array<string>", "What the job remarked on, such as variables that the input cannot support"),
        "error": _text("Why the job failed"),
        "procrisk_version": _text("The version that ran the job"),
    },
)

TABLES = (
    CONTRACTS,
    REJECTED_ROWS,
    SANCTIONS,
    CONTRACT_FEATURES,
    CONTRACT_SCORES,
    SUPPLIER_SCORES,
    BUYER_SCORES,
    METRICS,
    RUNS,
)
