import shutil
from datetime import date

import openpyxl
import pandas as pd
import pytest

import procrisk
from procrisk.cli.main import main
from procrisk.corruption.review.choice import with_debarment
from procrisk.reports.files import write_table
from tests.support import table

MARCH = ("2020-03-01", "2020-03-31")


@pytest.fixture(scope="module")
def exported(spark, finished_run, tmp_path_factory):
    """March's list, after a list has barred the supplier of its least risky contract."""
    home = tmp_path_factory.mktemp("export")
    lake = shutil.copytree(finished_run[0], home / "lake")
    scores = table(lake, "contract_scores").merge(
        table(lake, "contracts")[["contract_id", "start_date", "supplier_tax_id"]]
    )
    march = scores[scores["start_date"].astype(str).between(*MARCH)]
    barred = march.dropna(subset="supplier_tax_id").nsmallest(1, "risk_score").iloc[0]
    (home / "ban.csv").write_text(
        f"tax_id,list,starts_on,ends_on\n{barred.supplier_tax_id},Bans,2020-01-01,2020-12-31\n"
    )
    procrisk.ingest(sanctions=home / "ban.csv", lake=lake, spark=spark)
    return lake, barred, procrisk.export(*MARCH, 40, 2, home / "march.xlsx", lake, spark=spark)


def test_the_list_keeps_to_its_budget_and_cap_with_debarments_first(exported):
    lake, barred, listed = exported
    rows = pd.read_excel(listed.file, dtype={"contract_id": str})
    assert (len(rows), rows["supplier_id"].value_counts().max()) == (40, 2)
    assert rows["start_date"].between(*MARCH).all()
    assert rows[["contract_code", "title", "purchasing_unit", "reasons"]].notna().all().all()
    assert rows.equals(rows.sort_values(["during_debarment", "risk_score"], ascending=False, kind="stable"))
    reasons = rows.query("during_debarment").set_index("contract_id")["reasons"][barred.contract_id]
    assert reasons.startswith("It began while the Bans list barred the supplier, from 2020-01-01 to 2020-12-31. ")
    assert table(lake, "review_lists").sort_values("place")["contract_id"].tolist() == rows["contract_id"].tolist()


def test_asking_again_gives_the_same_list_and_a_new_one_skips_it(spark, exported, tmp_path):
    lake, _, listed = exported
    assert procrisk.export(*MARCH, 40, 2, tmp_path / "again.csv", lake, spark=spark).rows.equals(listed.rows)
    main(
        ["export", "--from=2020-01-01", "--to=2020-12-31", "--budget=500", f"--lake={lake}", f"--out={tmp_path}/b.csv"]
    )
    later = pd.read_csv(tmp_path / "b.csv", dtype=str)
    assert (len(later), set(later["contract_id"]) & set(listed.rows["contract_id"])) == (500, set())
    assert later["reasons"].str.contains("supplier's contracts of").all()


def test_old_scores_are_never_frozen(spark, lake_copy, new_contracts, tmp_path):
    procrisk.ingest(new_contracts, lake=lake_copy, spark=spark)
    with pytest.raises(procrisk.ProcriskError, match="scores of 2020 have changed"):
        procrisk.export(*MARCH, out=tmp_path / "a.csv", lake=lake_copy, spark=spark)


def test_only_a_dated_ban_that_surely_covers_the_start_counts(spark):
    contracts = [
        ("inside", 2020, date(2020, 6, 1)),
        ("before", 2020, date(2020, 1, 1)),
        ("maybe", 2020, None),
        ("year", 2021, None),
    ]
    rows = spark.createDataFrame(contracts, "contract_id string, year int, start_date date").selectExpr(
        "*", "'s' AS supplier_id"
    )
    bans = [
        ("debarment", date(2020, 3, 1), date(2022, 1, 1)),
        ("debarment", date(2019, 1, 1), None),
        ("fine", date(2019, 1, 1), date(2030, 1, 1)),
    ]
    matches = spark.createDataFrame(bans, "kind string, starts_on date, ends_on date").selectExpr(
        "*", "'s' AS supplier_id", "'L' AS list"
    )
    assert {row.contract_id for row in with_debarment(rows, matches).collect() if row.during_debarment} == {
        "inside",
        "year",
    }


def test_names_stay_text_in_a_workbook(tmp_path):
    names = ["=SUM(A1)", "{=SUM(A1)}", "+1", "https://example.org/"]
    write_table(tmp_path / "a.xlsx", ["name"], [[name] for name in names], remarks=["=1"])
    cells = [cell for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx") for [cell] in sheet.rows]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in ("name", *names, "=1")
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"first": "01/03/2020"}, "from is '01/03/2020'"),
        ({"last": "2020-01-01"}, "is after --to"),
        ({"budget": 0}, "budget is 0"),
        ({"out": "list.pdf"}, "must end in"),
        ({"out": "notes.csv"}, "may hold someone's notes"),
    ],
)
def test_a_bad_request_is_refused_at_once(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.csv").touch()
    with pytest.raises(procrisk.ProcriskError, match=message):
        procrisk.export(**{"first": MARCH[0], "last": MARCH[1], "lake": "lake", **options})
