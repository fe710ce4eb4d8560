"""What OCDS adds to the contracts, and the tables of red flags."""

from procrisk.lake.tables.schema import CONTRACT, RUN, Column, Table, number, text

_OCID = {"ocid": text("The contracting process")}

RELEASES = Table(
    "releases",
    "One row per OCDS release. They are merged anew whenever one comes or goes.",
    {
        **_OCID,
        "release": text("The fields that procrisk uses, as JSON"),
        "source_file": text("The file that it came from"),
    },
)

PROCEDURES = Table(
    "procedures",
    "One row per OCDS process, whatever became of it.",
    {
        **_OCID,
        "year": Column("int", "Of its first award, or else of its contract or tender, or else of its latest release"),
        "is_dated_by_release": Column("boolean", "It has no date but its release's, which may be years later"),
        "outcome": text(
            "awarded, framework, planned, cancelled, unsuccessful, withdrawn, no active award, or no award published"
        ),
        "status": text("The tender's, as published"),
        "title": text("As published"),
        "buyer_id": text("The publisher's id or, where that holds for one process only, one made from the name"),
        "buyer_name": text("As published"),
        "procuring_entity_id": text("Who ran the procedure"),
        "procuring_entity_name": text("As published"),
        "method": text("open, selective, limited or direct"),
        "method_details": text("The procedure in the publisher's words"),
        "category": text("The division of its first item"),
        "published_at": Column("timestamp", "The start of the tender period"),
        "deadline": Column("timestamp", "Its end"),
        "awarded_at": Column("timestamp", "The date of the first active award"),
        "decision_days": Column("int", "From the deadline to that award, on the publisher's calendar"),
        "tenderers": Column("int", "Their stated number, or else the number listed"),
        "divisions_won": Column(
            "array<struct<supplier_id:string,divisions:array<string>>>",
            "The divisions of the items that each sole winner won",
        ),
        "source_file": text("The file of its latest release"),
    },
)

BIDS = Table(
    "bids",
    "One row per bid of an OCDS process. A process without lots is one lot.",
    {
        **_OCID,
        "bid_id": text("As published"),
        "lot": text("As published"),
        "tenderer_id": text("Made like a buyer_id. A joint bid has several, with + between them"),
        "tenderer_name": text("As published"),
        "is_joint": Column("boolean", "It has several tenderers"),
        "is_repeat": Column("boolean", "Its tenderer has an earlier bid with this status for this lot"),
        "status": text("valid, disqualified, pending, invited or withdrawn; null if not given or not known"),
        "amount": number("In its own currency; null if it is not above zero"),
        "currency": text("As published"),
        "submitted_at": Column("timestamp", "As published"),
        "won": Column("boolean", "One of its tenderers has an active award for this lot"),
        "lot_awards": Column("int", "The lot's active awards"),
        "lot_winners": Column("int", "Their suppliers"),
        "is_lot_pending": Column("boolean", "An award for the lot is pending, or has an unknown status"),
    },
)

RED_FLAGS = Table(
    "red_flags",
    "One row per flag, subject and year, if the input supports the flag. A flag is never evidence of wrongdoing.",
    {
        "code": text("The Open Contracting Partnership's, such as R018"),
        "subject_type": text("process, contract, buyer, procuring_entity or supplier"),
        "subject_id": text("The ocid, contract_id, or the party's id: the publisher's own where there is one"),
        "year": Column("int", "A party is judged in each year apart"),
        "status": text("raised, clear, not_applicable or missing_data"),
        "value": number("What was measured"),
        "threshold": number("What it was compared with"),
        "reason": text("Why it has that status"),
    },
)

CONTRACT_FLAGS = Table(
    "contract_flags",
    "Each contract's flags, with those of its process and of its parties in its year.",
    {
        **CONTRACT,
        "supplier_id": text("The supplier"),
        "flag_index": number("The raised share of the flags that the lake supports, without R046"),
        "raised": text("The raised codes, with commas between them"),
        "raised_bits": Column("int", "The same, as the bits in flag_summary.bit"),
        "judged_bits": Column("int", "The flags that are raised or clear"),
    },
)

FLAG_SUMMARY = Table(
    "flag_summary",
    "One row per flag and type of subject, or one for a flag that the input cannot support.",
    {
        "code": RED_FLAGS.columns["code"],
        "title": text("The flag in a few words"),
        "subject_type": text("As in red_flags; null if the flag is not supported"),
        "missing_fields": text("What the input or the settings lack for it; null if it is supported"),
        **{
            status: Column("bigint", f"Subjects that are {status}")
            for status in ("raised", "clear", "not_applicable", "missing_data")
        },
        "is_common": Column("boolean", "It is raised on over 30% of those judged, so it singles out little"),
        "suppliers_raised": number("Suppliers, each counted by the share of its judged contracts that raise the flag"),
        "sanction_rate_raised": number("The share of those that are sanctioned; null without a list"),
        "sanction_rate_clear": number("The same where it is clear"),
        "bit": Column("int", "Its value in contract_flags"),
        **RUN,
    },
)
