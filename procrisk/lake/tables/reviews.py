"""The tables that export and the desk add to."""

from procrisk.lake.tables.inputs import CONTRACTS
from procrisk.lake.tables.schema import RUN, Column, Table, text
from procrisk.lake.tables.scores import CONTRACT_SCORES

OF_THE_CONTRACT = (
    *("contract_id", "contract_code", "title", "buyer_name", "purchasing_unit", "supplier_id", "supplier_name"),
    *("start_date", "year", "spending", "spending_currency", "url"),
)

REVIEW_LISTS = Table(
    "review_lists",
    "The contracts of every review list, as they stood when it was exported. No contract is on two lists.",
    {
        "list_id": text("The list's period, budget and cap"),
        "place": Column("int", "1 is the first to review"),
        **{name: CONTRACTS.columns[name] for name in OF_THE_CONTRACT},
        "during_debarment": Column("boolean", "The contract began while a list barred its supplier"),
        **{name: CONTRACT_SCORES.columns[name] for name in ("sanctioned", "risk_score", "model_version")},
        "reasons": text("Why the contract is on the list"),
        "scored_by": text("The run that wrote the score"),
        **RUN,
    },
)

CONFIRMED = "confirmed"

VERDICTS = Table(
    "verdicts",
    "What auditors found. It only grows, and a subject's latest row counts.",
    {
        "subject_type": text("supplier or contract"),
        "subject_id": text("Its id at the time"),
        "supplier_id": text("The supplier, or the contract's"),
        "verdict": text("confirmed, cleared or inconclusive"),
        "note": text("As typed"),
        "auditor": text("The name that they gave"),
        "recorded_at": Column("timestamp", "When"),
    },
)
