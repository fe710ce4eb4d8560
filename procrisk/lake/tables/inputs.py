"""The tables that ingest writes."""

from procrisk.lake.tables.schema import (
    BUYER,
    CATEGORIES,
    CONTRACT,
    SPENDING,
    SUPPLIER,
    Column,
    Table,
    text,
)

_SOURCE = {"source_file": text("The file that the row came from")}

CONTRACTS = Table(
    "contracts",
    "One row per contract.",
    {
        **CONTRACT,
        **BUYER,
        **SUPPLIER,
        "supplier_tax_id": text("As published"),
        "procedure_id": text("The procedure that awarded the contract"),
        "start_date": Column("date", "First day of the contract"),
        "end_date": Column("date", "Last day of the contract"),
        "amount": Column("double", "As published, in the published currency"),
        "currency": text("As published; null where the row names none"),
        **SPENDING,
        "spending_currency": text("The lake's one currency; null if no input or setting names it"),
        **CATEGORIES,
        "contract_code": text("The published contract code"),
        "title": text("As published"),
        "purchasing_unit": text("The buyer's office that made the purchase"),
        "url": text("The published notice"),
        "ocid": text("The process in `procedures`, if the contract comes from OCDS"),
        "category": text("The division of what was bought: the first two digits of its code"),
        "method_details": text(
            "The procedure in the publisher's words. For OCDS, the terms of the tender are in `procedures`"
        ),
        "published_on": Column("date", "When the call for bids was published"),
        "deadline": Column("date", "When bids were due or opened"),
        "awarded_on": Column("date", "When the winner was chosen"),
        "tenderers": Column("int", "The number of bidders"),
        "parts": Column("int", "The rows that share one published amount equally; 1 if it is this row's alone"),
        "published_supplier_id": text("The publisher's own id for the supplier, if the file has one"),
        "supplier_name_key": text("The supplier's name without case, accents, punctuation or legal form"),
        "supplier_tax_key": text("The tax id without punctuation; null if it identifies nobody"),
        # With these, a later ingest can decide everything anew without the file.
        "given_tax_key": text("As supplier_tax_key, but also where too many names share the tax id"),
        "institution": text("The buyer's name as published, even where the purchasing unit is the buyer"),
        "published_buyer_id": text("The publisher's own id for the buyer, if the file has one"),
        "buyer_key": text("The institution's name without case, accents, punctuation or small words"),
        "unit_key": text("The purchasing unit's id, or else its name, without case, accents or punctuation"),
        "layout_currency": text("The currency of the file's rows that name none, if it is not simply the lake's"),
        **_SOURCE,
    },
)

REJECTED_ROWS = Table(
    "rejected_rows",
    "Input rows that are not in `contracts` or `sanctions`.",
    {
        **_SOURCE,
        "reason": text("Why the row was left out"),
        "raw": text("The row as it was read or, if it is set aside, its parsed fields as JSON"),
        "is_set_aside": Column("boolean", "The row could be read, and every ingest considers it again"),
        "input": text("contracts, sanctions, or awards for those of OCDS processes"),
    },
)

SOURCES = Table(
    "sources",
    "One row per version of an input file that the lake holds or has held.",
    {
        "source_file": text("The file or Delta table. Rows from inside an archive add `!/` and the member's name"),
        "input": text("contracts or sanctions"),
        "digest": text("The SHA-256 of the file's bytes; for a Delta table, a checksum of its rows"),
        "reading": text("A checksum of the settings that it was read with"),
        "added_by": text("The run that read it"),
        "removed_by": text("The run that replaced or removed it; null while its rows are in the lake"),
    },
)

DATA_QUALITY = Table(
    "data_quality",
    "What is wrong with the rows of each file that the lake holds.",
    {
        **_SOURCE,
        "input": text("contracts, sanctions, or awards for those of OCDS processes"),
        "problem": text("What is wrong"),
        "effect": text("What became of the rows"),
        "rows": Column("bigint", "How many rows have the problem"),
    },
)

SANCTIONS = Table(
    "sanctions",
    "One row per entry of a list, those that are not sanctions included.",
    {
        "name": text("As published"),
        "tax_id": text("As published"),
        "list": text("The list that holds the entry"),
        "status": text("sanctioned, presumed, cleared, acquitted, or mentioned. Only the first is a sanction"),
        "kind": text("fine, debarment or false invoicing; null if unknown or not a sanction"),
        "listed_on": Column("date", "When the entry got its status"),
        "starts_on": Column("date", "First day of a debarment, where the list gives it"),
        "ends_on": Column("date", "Last day of a debarment, where the list gives it"),
        "presumed_on": Column("date", "When a presumption was first made public"),
        "published_status": text("The status in the list's own words"),
        "name_key": text("The name without case, accents, punctuation or legal form"),
        "tax_key": text("The tax id without punctuation; null if it identifies nobody"),
        "aliases": text("Its other names, between semicolons"),
        "identifiers": text("Its numbers in registers of any kind and country, between semicolons"),
        "name_suffices": Column("boolean", "On a list of many countries: it is a firm, and of yours"),
        **_SOURCE,
    },
)

CORRECTIONS = Table(
    "corrections",
    "A user's decisions on who is who. They stay in force until another file of corrections is given.",
    {
        "action": text("confirm, reject, merge, separate or merge_buyers"),
        "party": text("A supplier's name, tax id or published id; for merge_buyers, a buyer's name"),
        "other": text("A list entry's name or tax id; for a merge, the other party"),
        **_SOURCE,
    },
)

SUPPLIER_ALIASES = Table(
    "supplier_aliases",
    "Every id that a supplier has had or could have had, with the one that it has now.",
    {
        "alias": text("A tax id, a published id, or the id made from one spelling of the name"),
        **SUPPLIER,
        "tax_key": text("The supplier's tax id, once any ingest has shown it"),
    },
)

_LINK = {
    **SUPPLIER,
    "supplier_tax_id": text("The supplier's tax id, without punctuation"),
    "listed_name": text("The entry's name"),
    "listed_tax_id": text("The entry's tax id"),
    **{name: SANCTIONS.columns[name] for name in ("list", "kind", "listed_on", "starts_on", "ends_on", "presumed_on")},
    **_SOURCE,
}

SANCTION_MATCHES = Table(
    "sanction_matches",
    "Each standing sanction of each supplier. These rows are the labels.",
    {**_LINK, "basis": text("tax_id, name, identifier_and_name, or correction")},
)

NEAR_MISSES = Table(
    "near_misses",
    "List entries that may concern a supplier that is not labelled, for a person to review. They are not sanctions.",
    {
        **_LINK,
        "basis": text(
            "Why it is no match: person_name, shared_name, other_tax_id, other_legal_form, similar_name, "
            "name_only, identifier_only, presumed"
        ),
    },
)
