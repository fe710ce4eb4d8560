"""The tables that the score step writes."""

from procrisk.lake.tables.schema import (
    BUYER,
    CONTRACT,
    RUN,
    SPENDING,
    SUPPLIER,
    Column,
    Table,
    number,
    text,
)

_SANCTIONED = {"sanctioned": Column("boolean", "The supplier is already on a sanction list, and was not cleared")}
_SCORED_BY = {
    "score_kind": text(
        "cross_fitted: the model never saw the supplier's label. paper_vote_share: it may have. "
        "flag_index: no model, only red flags"
    ),
    "model_version": text("Version of the registered MLflow model"),
    **RUN,
}
_TOTALS = {
    "contracts": Column("bigint", "Number of contracts"),
    "spending": Column("double", "Total spending, in the lake's currency"),
}
_RANK = {"risk_rank": Column("int", "1 is the first to review; equal scores are ordered by spending")}
_NOT_EVIDENCE = "A priority for review, never evidence of wrongdoing"
_EXPLAINED = {
    "probability": number("The share of suppliers with such a score that are on the lists. Not a chance of guilt"),
    "reasons": text("Why the score is high, for the top 10%; `procrisk explain` gives them for any other row"),
    "contributions": Column("map<string,double>", "A typical supplier's score, and each signal's Shapley value"),
    "fold": Column("int", "The fold whose members gave the score"),
}

CONTRACT_SCORES = Table(
    "contract_scores",
    "One score per contract, partitioned by year.",
    {
        **CONTRACT,
        **BUYER,
        **SUPPLIER,
        **SPENDING,
        "risk_score": Column("double", f"0 to 1, higher is riskier; for ranking only. {_NOT_EVIDENCE}"),
        "risk_percentile": Column("double", "Percentage of that year's contracts that score the same or lower"),
        "risk_band": text("high: flagged. medium: within ten times the review budget. low: the rest"),
        "flagged": Column("boolean", "Within that year's review budget; under the paper preset, over its threshold"),
        **_SANCTIONED,
        **_EXPLAINED,
        "split": text("unseen_suppliers or backtest; under the paper preset, train, calibration or test"),
        **_SCORED_BY,
    },
    partition_by=("year",),
)

SUPPLIER_SCORES = Table(
    "supplier_scores",
    "One score per supplier.",
    {
        **SUPPLIER,
        **_TOTALS,
        "buyers": Column("bigint", "Number of buyers"),
        "last_year": Column("int", "The year of its latest contract"),
        "riskiest_year": Column("int", "The year that gives it its score"),
        "risk_score": Column("double", f"The supplier's highest contract score. {_NOT_EVIDENCE}"),
        **_RANK,
        **_SANCTIONED,
        **_EXPLAINED,
        **_SCORED_BY,
    },
)

BUYER_SCORES = Table(
    "buyer_scores",
    "One score per buyer.",
    {
        **BUYER,
        **_TOTALS,
        "flagged_contracts": Column("bigint", "Number of flagged contracts"),
        "risk_score": Column("double", f"Mean score of the buyer's contracts, weighted by spending. {_NOT_EVIDENCE}"),
        **_RANK,
        **_SCORED_BY,
    },
)
