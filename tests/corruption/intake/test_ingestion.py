import gzip
import json
from datetime import date

import pandas as pd
import pytest
from currency_converter import CurrencyConverter
from deltalake import write_deltalake

import procrisk
from procrisk import ProcriskError, Settings
from tests.corruption.intake.test_contract_rows import OLD
from tests.support import table, versions

PLAIN = """contract_id,buyer,supplier,amount,currency,start_date,purchasing_unit
K1,Town,Beta,10,,2020-01-01,North
K1,Town,Beta,30,,2020-01-01,North
,Town,Gama,5,MXN,2020-01-01,North
,TOWN,"Gama, S.A.",5,MXN,2020-01-01,South
K2,Town,Beta,5,TEST,2020-01-01,North
K3,Town,,5,MXN,2020-01-01,North
"""


@pytest.fixture(scope="module")
def mixed(spark, tmp_path_factory):
    home = tmp_path_factory.mktemp("mixed")
    folder = home / "files [1] é%20"
    folder.mkdir()
    (folder / "old {a}.csv.gz").write_bytes(gzip.compress(OLD.encode("cp1252")))
    (folder / "plain.csv").write_text(PLAIN)
    (folder / "notes.pdf").write_text("not data")
    # Only the second file of this table shows that its dates are day-first, and the first version is gone.
    for mode, day in (("overwrite", "09/09/1999"), ("overwrite", "01/02/2020"), ("append", "13/02/2020")):
        rows = pd.DataFrame({"buyer": ["Town"], "supplier": ["Delta"], "amount": [1.5], "start_date": [day]})
        write_deltalake(home / "more" / "table", rows, mode=mode)
    paths = [folder, folder / "plain.csv", home / "mo*"]
    return paths, home / "lake", procrisk.ingest(paths, lake=home / "lake", spark=spark)


@pytest.mark.both_sparks
def test_every_row_ends_in_one_of_two_tables(mixed):
    _, lake, summary = mixed
    contracts, rejected = table(lake, "contracts"), table(lake, "rejected_rows")
    assert sorted(contracts["supplier_name"]) == ["Alfa", "Beta", "Delta", "Delta", "Gama", "Gama, S.A."]
    assert contracts["contract_id"].is_unique
    assert sorted(rejected["reason"]) == [
        "no exchange rate from TEST to MXN",
        "no supplier",
        "repeats the id of another contract",
    ]
    assert "Contracts: 9 rows read, 6 kept, 3 rejected" in str(summary)
    assert "notes.pdf was not read" in str(summary)


def test_of_a_repeated_id_the_largest_amount_stays(mixed):
    contracts, rejected = table(mixed[1], "contracts"), table(mixed[1], "rejected_rows")
    assert contracts.set_index("contract_id")["amount"]["K1"] == 30
    assert json.loads(rejected.set_index("reason")["raw"]["repeats the id of another contract"])["amount"] == 10


def test_money_is_converted_at_the_days_rate(mixed):
    row = table(mixed[1], "contracts").set_index("contract_id").loc["7"]
    assert (row["amount"], row["currency"], row["spending_currency"]) == (1008560, "USD", "MXN")
    assert row["spending"] == pytest.approx(CurrencyConverter().convert(1008560, "USD", "MXN", date(2020, 1, 13)))


def test_a_delta_table_is_read_as_a_table(mixed):
    assert sorted(table(mixed[1], "contracts").query("supplier_name == 'Delta'")["start_date"]) == [
        *(date(2020, 2, 1), date(2020, 2, 13))
    ]


def test_ids_are_stable_and_a_unit_can_be_the_buyer(spark, mixed, tmp_path):
    paths, lake, _ = mixed
    procrisk.ingest(paths[::-1], lake=tmp_path, settings=Settings(buyer_level="purchasing_unit"), spark=spark)
    before, after = table(lake, "contracts"), table(tmp_path, "contracts")
    assert before["contract_id"].equals(after["contract_id"])
    assert (before["buyer_id"].nunique(), after["buyer_id"].nunique()) == (1, 3)


def test_ingesting_lists_leaves_contracts_and_their_rejections(spark, mixed, tmp_path):
    (tmp_path / "list.csv").write_text("name\nAlfa\n")
    before = table(mixed[1], "rejected_rows")
    procrisk.ingest(sanctions=tmp_path / "list.csv", lake=mixed[1], spark=spark)
    assert (len(table(mixed[1], "sanctions")), len(table(mixed[1], "rejected_rows"))) == (1, len(before))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        ("buyer,supplier,amount,year\n", "no rows below the header"),
        ("buyer,supplier,year\nTown,Alfa,2020", "no amount column"),
        (
            "buyer,supplier,amount,year\nTown,Alfa,much,2020",
            "none of its 1 rows can be used: the amount is not a number",
        ),
        ("buyer,supplier,amount,year,currency\nTown,Alfa,1,2020,KES", "lake's currency, MXN"),
        ("buyer,supplier,amount,year\n" + "Town,Alfa,1,2020\n" * 20 + "Town,,1,2020\n" * 3, "3 of its 23 rows cannot"),
    ],
)
def test_a_bad_file_changes_nothing(spark, mixed, tmp_path, content, message):
    (tmp_path / "bad.csv").write_text(content)
    before = versions(mixed[1])
    with pytest.raises(ProcriskError, match=message):
        procrisk.ingest(tmp_path / "bad.csv", lake=mixed[1], spark=spark)
    assert versions(mixed[1]) == before


def test_a_mapped_column_must_exist_somewhere(spark, tmp_path):
    (tmp_path / "plain.csv").write_text(PLAIN)
    with pytest.raises(ProcriskError, match='amount is "nett", but no file has'):
        procrisk.ingest(tmp_path, lake=tmp_path / "lake", settings=Settings(columns={"amount": "nett"}), spark=spark)


def test_a_lake_among_its_input_is_not_read(spark, tmp_path):
    (tmp_path / "a.csv").write_text(PLAIN)
    for _ in range(2):
        summary = procrisk.ingest(tmp_path, lake=tmp_path / "lake", settings=Settings(currency="MXN"), spark=spark)
    assert summary.rows_written == {}


@pytest.mark.parametrize("where", [{"lake": "nowhere://store/lake"}, {"schema": "no_catalog.audit"}])
def test_a_place_that_spark_cannot_use_is_one_message(spark, where):
    with pytest.raises(ProcriskError, match="cannot be used as a lake"):
        procrisk.features(settings=Settings(**where), spark=spark)


def test_a_file_that_spark_would_pass_over_is_refused(tmp_path):
    (tmp_path / "_2020.csv").write_text(PLAIN)
    with pytest.raises(ProcriskError, match="Rename it"):
        procrisk.ingest(tmp_path, lake=tmp_path / "lake")


def test_someone_elses_table_or_folder_is_never_overwritten(spark, tmp_path):
    (tmp_path / "a/contracts").mkdir(parents=True)
    (tmp_path / "a/contracts/plain.csv").write_text(PLAIN)
    write_deltalake(tmp_path / "b/metrics", pd.DataFrame({"mine": [1]}))
    for lake, message in (("a", "holds other files"), ("b", "procrisk did not write")):
        with pytest.raises(ProcriskError, match=message):
            procrisk.ingest(tmp_path / "a/contracts", lake=tmp_path / lake, spark=spark)
        assert len(list((tmp_path / lake).iterdir())) == 1
