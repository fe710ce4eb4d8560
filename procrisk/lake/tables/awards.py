"""The tables of `cost-growth`."""

from dataclasses import replace

from procrisk.lake.tables import inputs
from procrisk.lake.tables.schema import RUN, Column, Table, number, text


def _day(comment: str) -> Column:
    return Column("date", comment)


_SOURCE = {"source_file": text("The file or Delta table that the row came from")}
_ID = {"award_id": text("USAspending's award key, or the id in your table")}
_AWARD = {**_ID, "fiscal_year": Column("int", "The fiscal year of the award"), "award_date": _day("When it was signed")}
_VENDOR = {"vendor_name": text("As published at award")}
_VENDOR_IDS = {"vendor_uei": text("Unique Entity ID"), "vendor_duns": text("DUNS number, in nine digits")}
_PLANNED = {"planned_value": number("The ceiling at award: the base and all options")}
_FINAL = {"final_value": number("The award's total value on its latest transaction")}
_SCORE = {
    "risk_score": number(
        "0 to 1, for ranking; null without a model. A priority for review, never evidence of wrongdoing"
    ),
    "risk_percentile": number("Percentage of that fiscal year's awards that score the same or lower"),
}
_AS_PUBLISHED = {
    "extent_competed": text("How far the award was competed"),
    "offers": number("Offers received"),
    "solicitation": text("The solicitation procedure"),
    "set_aside": text("none, partial or total; never the programme"),
    "commercial_item": text("Whether commercial-item procedures were used"),
    "pricing": text("The type of pricing"),
    "award_type": text("Such as purchase order or delivery order"),
    "performance_based": text("Whether it is a performance-based acquisition"),
    "has_parent": number("1 if the vendor has a parent company"),
    "small_business": number("1 if the contracting officer found the vendor small"),
    "bureau": text("The awarding sub-agency"),
    "category": text("The product or service code's group, or your own category"),
    "sector": text("The first two digits of the NAICS code"),
    "is_order": number("1 for a task or delivery order, or a call"),
    "instrument": text("The letters for the kind of instrument in the award's number and its parent's"),
    "office": text("The awarding office"),
}

_RECORD = {
    "earlier": "The {}'s awards on earlier days whose changes are dated",
    "passed": "Those of the {}'s that had passed their planned value by then",
    "growth": "The {}'s rate of passing, drawn towards everyone's; 1 is the same",
}

AWARD_TRANSACTIONS = Table(
    "award_transactions",
    "The transactions as read. But for dates, what describes an award is kept on its modification 0 only.",
    {
        **_ID,
        "modification": text("0 for the award itself"),
        "transaction_number": text("Tells apart the transactions of one modification"),
        "action_date": _day("When it was signed"),
        "current_value": number("The award's total value, as this row gives it"),
        "value_change": number("What a modification adds to the value"),
        "ceiling_change": number("What a modification adds to the ceiling"),
        "end_date": _day("The end of performance, as this row gives it"),
        "has_history": Column("boolean", "The file has modifications, and not just one row per award"),
        "reports_value": Column("boolean", "The file has a column for the total value"),
        "reports_changes": Column("boolean", "The file has a column for what each modification adds"),
        "is_vehicle": Column("boolean", "An agreement to order from, and not itself an award"),
        "currency": text("As published"),
        "published_year": Column("int", "The fiscal year, as published"),
        **_PLANNED,
        "base_value": number("The value at award, without options"),
        "obligated": number("The money committed at award"),
        "start_date": _day("The start of performance"),
        "potential_end_date": _day("The end of performance with all options"),
        "vehicle": text("The number of the agreement that it was ordered from"),
        "vendor": text("The vendor's UEI or else its DUNS number, id or name key"),
        **_VENDOR,
        **_VENDOR_IDS,
        "vendor_name_key": text("The name without case, punctuation or legal form"),
        **_AS_PUBLISHED,
        **_SOURCE,
    },
)

AWARD_FEATURES = Table(
    "award_features",
    "What was known of each award on the day that it was signed. Null is what the input does not say.",
    {
        **_AWARD,
        **_AS_PUBLISHED,
        "not_competed": number("1 if it was not competed"),
        "single_offer": number("1 if one offer was received"),
        "days_to_year_end": number("Days to the end of the fiscal year"),
        "last_month": number("1 in the fiscal year's last month, which is September in the US"),
        "option_share": number("The share of the planned value that is in options"),
        "planned_days": number("From the start to the end of performance, with options where the input has that date"),
        "log_planned_value": number("The natural logarithm of the planned value"),
        "vendor_awards": number("The vendor's awards on earlier days of the fiscal year"),
        "vendor_value": number("Their planned value"),
        "funded_share": number("The share of the planned value that was committed at award"),
        "roundness": number("How many of 1, 100 and 1,000 divide the planned value"),
        "days_to_start": number("From the signing to the start of performance"),
        "vehicle_orders": number("Orders from the same agreement on earlier days"),
        **{
            f"{party}_{name}": number(comment.format(party))
            for party in ("vendor", "office", "vehicle")
            for name, comment in _RECORD.items()
        },
    },
)

AWARD_SCORES = Table(
    "award_scores",
    "One score per new award, partitioned by fiscal year.",
    {
        **_AWARD,
        **_VENDOR,
        "bureau": _AS_PUBLISHED["bureau"],
        **_PLANNED,
        **_FINAL,
        "overrun": Column(
            "boolean", "So far, the final value is over 1.25 times the planned. A young award may yet be"
        ),
        "overrun_amount": number("The final value above 1.25 times the planned"),
        "overrun_at_follow_up": Column("boolean", "The outcome that models learn; null while the award is too young"),
        **_SCORE,
        "probability": number("The chance of an overrun at follow-up"),
        "expected_overrun": number("That chance times the usual overrun amount of an award of this size"),
        "reasons": text("What raises the score, and what to review. `procrisk explain` gives them where this is null"),
        "contributions": Column("map<string,double>", "The average award's log-odds, and each signal's Shapley value"),
        "split": text("train (so its score knew its outcome), test, young (no outcome yet), or new (scored later)"),
        "model_version": text("Version of the registered MLflow model"),
        **RUN,
    },
    partition_by=("fiscal_year",),
)

AWARD_WATCHLIST = Table(
    "award_watchlist",
    "Awards that modifications are taking towards or past their planned ceiling.",
    {
        **_AWARD,
        **_VENDOR,
        "status": text("overrun, past_ceiling, ceiling_raised or near_ceiling"),
        "is_running": Column("boolean", "Its performance had not ended when the data did"),
        **_PLANNED,
        **_FINAL,
        "ceiling": number("The ceiling after all modifications"),
        "modifications": Column("int", "The number of modifications"),
        "last_change_on": _day("When a modification last changed the value"),
        "end_date": _day("The end of performance, on the latest transaction"),
        **_SCORE,
    },
)

_EXCLUSION = {
    "kind": text("The type of exclusion, as published"),
    "agency": text("The excluding agency"),
    "starts_on": _day("The first day of the exclusion"),
    "ends_on": _day("Its last day; null if it is indefinite"),
}

EXCLUSIONS = Table(
    "exclusions",
    "One row per entry on a list of excluded vendors.",
    {
        "name": text("As published. SAM.gov's individuals have none here, and match by id only"),
        "uei": _VENDOR_IDS["vendor_uei"],
        "duns": _VENDOR_IDS["vendor_duns"],
        "name_key": text("The name without case, punctuation or legal form; null where it may not be matched"),
        **_EXCLUSION,
        **_SOURCE,
    },
)

AWARD_EXCLUSIONS = Table(
    "award_exclusions",
    "Awards of any size, and vehicles, whose vendor may be excluded, with the strongest match for each timing.",
    {
        **_AWARD,
        **_VENDOR,
        "timing": text("at_award, later, ended_before, or undated"),
        "evidence": text("uei, duns, name or duns_but_another_name. The last two may well be another firm"),
        "excluded_name": text("The name on the list"),
        **_EXCLUSION,
        **_SCORE,
    },
)

_INPUT = {"input": text("awards or exclusions")}
AWARD_SOURCES = replace(inputs.SOURCES, name="award_sources", columns=inputs.SOURCES.columns | _INPUT)
AWARD_REJECTED_ROWS = Table(
    "award_rejected_rows",
    "Input rows that are not in `award_transactions` or `exclusions`.",
    inputs.REJECTED_ROWS.columns | _INPUT,
)
