"""Cardinal's own cases. They share one lake, each in a year of its own, since every fence is a year's."""

import json

import pytest
from pyspark.sql import functions as F

import procrisk
from procrisk.lake.tables.flags import BIDS, PROCEDURES
from procrisk.red_flags.catalogue import Inputs, coverage_of
from procrisk.red_flags.verdicts import Flagging
from procrisk.settings import RedFlagSettings

USUAL = {"no_price_comparison": ["NPC"], "excluded_methods": ["EXC"]}
# These settings concern different flags, so they can run together.
VARIANTS = {
    "R003-threshold-10": {"tender_days": 10},
    "R003-procurement_methods-open+selective": {"tender_methods": ["open", "selective"]},
    "R003-procurement_method_details-x-5-y-10": {
        "tender_days_by_method": {"x": 5, "y": 10},
        "min_bids": 1,
        "min_processes": 1,
    },
}
LIKE = dict.fromkeys(("R025", "R048-minimum_contracting_processes-1"), "R003-procurement_method_details-x-5-y-10")
CASES = [*VARIANTS, *LIKE, "R003", "R018", "R024", "R028", "R030", "R035", "R036", "R038", "R038-tenderer", "R058"]
SUBJECTS = {"OCID": "process", "Tenderer": "supplier", "Buyer": "buyer", "ProcuringEntity": "procuring_entity"}


@pytest.fixture(scope="module")
def raised(spark, real_data, tmp_path_factory):
    home = tmp_path_factory.mktemp("cardinal")
    lines = [
        json.dumps(release | {"ocid": f"{year}:{release['ocid']}"})
        for year, case in enumerate(CASES)
        for release in map(json.loads, (real_data / f"ocds/cardinal-cases/{case}.jsonl").read_text().splitlines())
    ]
    (home / "cases.jsonl").write_text("\n".join(lines))
    procrisk.ingest(home / "cases.jsonl", lake=home / "lake", spark=spark)
    contracts, procedures, bids = (
        spark.read.format("delta").load(str(home / "lake" / name)) for name in ("contracts", PROCEDURES.name, BIDS.name)
    )
    inputs = Inputs(contracts, procedures.withColumn("year", F.substring_index("ocid", ":", 1).cast("int")), bids)
    found = {}
    for name, own in {None: {}, **VARIANTS}.items():
        settings = RedFlagSettings(**USUAL, **own)
        rows = Flagging(inputs, coverage_of(inputs, settings), settings, lambda rows: rows).red_flags()
        found[name] = rows.where("status = 'raised'").collect()
    return found


@pytest.mark.parametrize("case", CASES)
def test_cardinals_case(raised, real_data, case):
    code, expected = case[:4], json.loads((real_data / f"ocds/cardinal-cases/{case}.expected").read_text())
    rows = [
        row
        for row in raised[case if case in VARIANTS else LIKE.get(case)]
        if (row.code, row.year) == (code, CASES.index(case))
    ]
    ours = {(row.subject_type, row.subject_id.rpartition(":")[2]): row.value for row in rows}
    theirs = {(SUBJECTS[kind], id): flags[code] for kind, own in expected.items() for id, flags in own.items()}
    assert ours.keys() == theirs.keys()
    # Elsewhere Cardinal's value is only a mark.
    if code in ("R024", "R025", "R035", "R038", "R048", "R058"):
        measured = [key for key in ours if key[0] != "supplier" or code in ("R025", "R038", "R048")]
        assert [ours[key] for key in measured] == [theirs[key] for key in measured]
