"""Adding, correcting and replacing files, on a few rows."""

import shutil

import pytest

import procrisk
from procrisk import ProcriskError, Settings
from tests.support import assert_same_scores, table, versions

HEADER = "contract_id,buyer,supplier,amount,start_date,end_date\n"
TOWN = HEADER + "".join(f"T{n},Town,Firma {n} Ficticia SA,{100 + n},2019-05-01,\n" for n in range(20))
PORT = HEADER + "".join(f",Port,Firma {n} Ficticia SA,{200 + n},2020-05-01,\n" for n in range(20))
LIST = "name,status\n" + "".join(f"Firma {n} Ficticia,\n" for n in range(4))
IMPLAUSIBLE = HEADER + (
    "X1,Town,Firma 1 Ficticia SA,5,1970-01-01,\n"
    "X2,Town,Firma 2 Ficticia SA,9000000000,2019-05-01,\n"
    "X3,Town,Firma 3 Ficticia SA,80000000000,2019-05-01,\n"
    "X4,Town,TOWN,5,2019-05-01,\n"
    "X5,Town,Firma 5 Ficticia SA,5,2019-05-01,2018-01-01\n"
)


@pytest.fixture(scope="module")
def first_lake(spark, tmp_path_factory):
    home = tmp_path_factory.mktemp("increments")
    for name, content in {"town": TOWN, "port": PORT, "list": LIST}.items():
        (home / f"{name}.csv").write_text(content)
    procrisk.ingest([home / "town.csv", home / "port.csv"], home / "list.csv", home / "lake", spark=spark)
    return home


@pytest.fixture
def lake(first_lake, tmp_path):
    return shutil.copytree(first_lake / "lake", tmp_path / "lake")


@pytest.fixture
def ingest(spark, first_lake, lake):
    def given(name, content, kind="contracts", **settings):
        (first_lake / name).write_text(content)
        return procrisk.ingest(**{kind: first_lake / name}, lake=lake, settings=Settings(**settings), spark=spark)

    return given


@pytest.mark.parametrize("name", ["port.csv", "copy.csv"])
def test_the_same_file_twice_changes_nothing(ingest, lake, name):
    before = versions(lake)
    assert "nothing: all was up to date" in str(ingest(name, PORT))
    assert versions(lake) == before


@pytest.mark.both_sparks
def test_a_corrected_file_replaces_its_rows_and_no_others(ingest, lake):
    before = table(lake, "contracts").set_index("contract_id")["amount"].to_dict()
    ingest("town.csv", TOWN.replace(",100,", ",999,").replace("T19,", "T99,"))
    before["T0"], before["T99"] = 999, before.pop("T19")
    assert table(lake, "contracts").set_index("contract_id")["amount"].to_dict() == before
    assert table(lake, "sources")["removed_by"].notna().sum() == 1


def test_snapshots_count_once_and_a_row_that_was_set_aside_comes_back(spark, ingest, first_lake, lake):
    summary = ingest(
        "port2.csv", PORT + ",Port,Nueva Ficticia SA,1,2020-06-01,\nT0,Town,Firma 0 Ficticia SA,7,2019-05-01,\n"
    )
    assert "port.csv: 20 contracts without an id are in another file too" in str(summary)
    assert (len(table(lake, "contracts")), len(table(lake, "rejected_rows"))) == (41, 21)
    procrisk.ingest(lake=lake, settings=Settings(remove="port2.csv"), spark=spark)
    assert_same_scores(lake, first_lake / "lake", ["contracts", "rejected_rows", "data_quality"])


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("town.csv", "", {}, "it is empty"),
        ("town.csv", HEADER, {}, "no rows below the header"),
        ("town.csv", "".join(TOWN.splitlines(keepends=True)[:11]), {}, "lacks 10 of its 20 rows"),
        ("town.csv", TOWN[:-20], {}, "ends in the middle of a row"),
        ("other.csv", PORT.replace("Port", "Hill"), {"replaces": "port.csv"}, "lacks 20 of its 20 rows"),
        ("other.csv", PORT.replace("Port", "Hill"), {"replaces": "prot.csv"}, "matches no file"),
    ],
    ids=["empty", "header", "half", "cut", "other buyer", "typo"],
)
def test_bad_input_never_wipes_good_rows(ingest, lake, name, content, settings, message):
    before = versions(lake)
    with pytest.raises(ProcriskError, match=message):
        ingest(name, content, **settings)
    assert versions(lake) == before


def test_a_firm_that_is_cleared_or_leaves_a_list_loses_its_label(ingest, lake):
    edition = LIST.replace("Firma 0 Ficticia,\n", "").replace("Firma 1 Ficticia,", "Firma 1 Ficticia,cleared")
    with pytest.raises(ProcriskError, match="add --replaces"):
        ingest("newer.csv", edition, "sanctions")
    ingest("newer.csv", edition, "sanctions", replaces="list.csv")
    ingest("other.csv", "name\nFirma 9 Ficticia\n", "sanctions")
    assert sorted(table(lake, "sanction_matches")["listed_name"]) == [f"Firma {n} Ficticia" for n in (2, 3, 9)]


def test_implausible_values_are_counted_and_reach_no_other_contract(ingest, lake):
    before = set(table(lake, "contracts")["contract_id"])
    assert "the end is before the start (kept, with no duration)" in str(ingest("odd.csv", IMPLAUSIBLE))
    assert set(table(lake, "contracts")["contract_id"]) == before | {"X5"}
    assert dict(table(lake, "data_quality")[["problem", "rows"]].to_numpy()) == {
        "the start is in 1970 or before": 1,
        "the amount is over 1,000 times all of the buyer's other contracts together": 2,
        "the supplier is the buyer itself": 1,
        "the end is before the start": 1,
    }


def test_two_buyers_may_number_their_contracts_alike(ingest, lake):
    ingest("hill.csv", TOWN.replace("Town", "Hill").replace("Firma", "Casa"))
    contracts = table(lake, "contracts")
    assert contracts["buyer_name"].value_counts().to_dict() == {"Town": 20, "Port": 20, "Hill": 20}
    assert contracts["contract_id"].is_unique


@pytest.mark.both_sparks
def test_catalog_tables_take_increments_too(spark, tmp_path):
    for name, content in {"town": TOWN, "port": PORT}.items():
        (tmp_path / f"{name}.csv").write_text(content)
        procrisk.ingest(tmp_path / f"{name}.csv", settings=Settings(schema="increments"), spark=spark)
    query = "SELECT year, count(*) AS n FROM contracts GROUP BY year ORDER BY year"
    assert procrisk.sql(query, schema="increments").to_pydict() == {"year": [2019, 2020], "n": [20, 20]}
