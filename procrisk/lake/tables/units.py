"""The tables of `unit-risk`."""

from procrisk.lake.tables.schema import MODEL, RUN, Column, Table, number, text, unreadable_rows

_AGENCY = {"agency": text("The agency, as published")}

UNIT_SCORES = Table(
    "unit_scores",
    "One score per management unit.",
    {
        "unit_id": text("As published, or else the number of its row; for a buyer, its buyer_id"),
        "unit_name": text("As published"),
        **_AGENCY,
        "risk_score": number("The model's posterior, 0 to 1. A priority for review, never evidence of wrongdoing"),
        "risk_band": text("Very Low, Low, Medium, High or Very High, in steps of 0.2"),
        "label": Column("boolean", "Whether it is a known positive; null if it has no label"),
        "split": text("train, test, unlabelled, or new if it was only scored"),
        "held_out_score": number("Its score from a model that never saw its label: for a training unit, its fold's"),
        "reasons": text("The rules that raise its risk most"),
        "contributions": Column("map<string,double>", "The base rate's log-odds, and what its rules add to them"),
        "features": Column("map<string,double>", "Its values of the model's features"),
        **MODEL,
    },
)

UNIT_RULES = Table(
    "unit_rules",
    "The latest trained model's conditional probabilities. A unit meets one rule of each feature.",
    {
        "feature": text("The feature's name"),
        "rule": text("The condition, in words"),
        "support": Column("int", "Training units that meet it"),
        "positives": Column("int", "Those of them that are positive"),
        "likelihood_ratio": number("What the model multiplies a unit's odds by, if it meets the rule"),
        **MODEL,
    },
)

UNIT_AGENCIES = Table(
    "unit_agencies",
    "The scores of each agency's units.",
    {
        **_AGENCY,
        "units": Column("bigint", "Number of units"),
        "positives": Column("bigint", "Those that are known positives"),
        "mean_risk": number("Their mean score"),
        "max_risk": number("Their highest score"),
        **RUN,
    },
)

UNIT_REJECTED_ROWS = unreadable_rows("unit_rejected_rows")
