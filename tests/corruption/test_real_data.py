"""The main job on real public files, which are not part of the project."""

import shutil

import duckdb
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import procrisk
from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.corruption.intake.sanction_rows import sanction_reader
from procrisk.corruption.variables import VARIABLES
from tests.support import aliases, read, table

# Written apart from the product: distinct counts and plain sums, where the product has bits and split sums.
INDEPENDENT_SQL = """
WITH c AS (
    SELECT *, (start_date - make_date(year(start_date), 1, 1)) // 7 + 1 AS beginning_week,
           (end_date - make_date(year(end_date), 1, 1)) // 7 + 1 AS ending_week,
           CASE WHEN end_date >= start_date THEN (end_date - start_date) // 7 + 1 END AS eb_weeks
    FROM (SELECT * REPLACE (start_date::DATE AS start_date, end_date::DATE AS end_date) FROM contracts)
), pairs AS (
    SELECT buyer_id, supplier_id, year, count(*) AS t_cont, sum(spending) AS t_spending,
           CASE WHEN count(procedure_type) > 0 THEN count(*) FILTER (procedure_type = 'AD') END AS t_ad,
           nullif(count(DISTINCT beginning_week), 0) AS active_weeks
    FROM c GROUP BY ALL
), buyers AS (
    SELECT buyer_id, year, max(t_cont) AS t_cont_max, max(t_spending) AS t_spending_max FROM pairs GROUP BY ALL
)
SELECT *, t_ad / t_cont AS rad, t_cont / active_weeks AS cpw, t_spending / active_weeks AS spw,
       0.33 * t_cont / t_cont_max + 0.66 * coalesce(t_spending / nullif(t_spending_max, 0), 0) AS fav
FROM c JOIN pairs USING (buyer_id, supplier_id, year) JOIN buyers USING (buyer_id, year)
"""


def assert_variables_match_sql(lake):
    contracts = procrisk.sql("SELECT * FROM contracts", lake=lake)
    expected = duckdb.connect().register("contracts", contracts).sql(INDEPENDENT_SQL).to_arrow_table().to_pandas()
    expected = expected.sort_values("contract_id", ignore_index=True)
    found = table(lake, "contract_features")
    for name in VARIABLES:
        pd.testing.assert_series_equal(found[name], expected[name].astype(found[name].dtype), rtol=1e-9)
    return found


@pytest.fixture(scope="module")
def real_run(spark, mexico, tmp_path_factory):
    lake = tmp_path_factory.mktemp("real")
    return lake, procrisk.run(mexico / "contracts-2018-2020", mexico / "sanctions-2021", lake, spark=spark)


def test_all_contracts_of_2018_to_2020_are_scored(mexico, real_run):
    lake, summary = real_run
    assert summary.rows_written["contract_scores"] == 296_671
    assert 250 < summary.sanctioned_suppliers < 330
    assert aliases(lake)["procrisk_corruption"]["champion"] == 1
    assert "13 of the 19 variables are unavailable" in str(summary)
    assert_variables_match_sql(lake)
    [(published,)] = duckdb.sql(f"SELECT sum(amount) FROM read_csv('{mexico}/contracts-2018-2020/*.gz')").fetchall()
    assert table(lake, "buyer_scores")["spending"].sum() == published


def test_random_labels_cannot_be_found_although_persons_go_unlabelled(spark, mexico, real_run, tmp_path):
    """Only firms match by name, and firms are larger than persons: a model must not learn that."""
    lake = shutil.copytree(real_run[0], tmp_path / "lake")
    drawn = table(lake, "supplier_scores").sample(1_500, random_state=0)
    drawn["supplier_name"].rename("name").to_csv(tmp_path / "random.csv", index=False)
    settings = procrisk.Settings(remove=mexico / "sanctions-2021", mlflow={"registered_model": "random"})
    procrisk.run(mexico / "contracts-2018-2020", tmp_path / "random.csv", lake, settings=settings, spark=spark)
    scores = table(lake, "supplier_scores")
    assert roc_auc_score(scores["supplier_id"].isin(drawn["supplier_id"]), scores["risk_score"]) == pytest.approx(
        0.5, abs=0.04
    )
    # Against the labelled firms alone, any chance tilt between firms and persons shows, so the bound is wider.
    assert roc_auc_score(scores["sanctioned"], scores["risk_score"]) < 0.6


def test_a_year_of_review_is_spread_over_suppliers(spark, real_run, tmp_path):
    listed = procrisk.export("2019-01-01", "2019-12-31", 300, 3, tmp_path / "a.csv", real_run[0], spark=spark).rows
    assert (len(listed), listed["supplier_id"].value_counts().max()) == (300, 3)
    with pytest.raises(procrisk.ProcriskError, match="128,082 contracts have only a year"):
        procrisk.export("2019-03-01", "2019-03-31", out=tmp_path / "b.csv", lake=real_run[0], spark=spark)


def test_a_newer_snapshot_replaces_only_the_one_that_it_is_declared_to(spark, mexico, tmp_path):
    older, newer = sorted(mexico.glob("imss/2026-*"))
    procrisk.ingest([mexico / "compranet", mexico / "imss/2023.csv", older], lake=tmp_path, spark=spark)
    before = table(tmp_path, "contracts")
    procrisk.ingest(newer, lake=tmp_path, settings=procrisk.Settings(replaces="2026-*"), spark=spark)
    after = table(tmp_path, "contracts")
    assert set(after.query("year < 2025")["contract_id"]) == set(before.query("year < 2025")["contract_id"])
    assert after.query("year >= 2025")["source_file"].value_counts().to_dict() == {str(newer): 3986}
    assert len(set(before["contract_id"]) - set(after["contract_id"])) == 2


@pytest.mark.both_sparks
def test_compranet_fills_all_19_variables(spark, mexico, tmp_path):
    summary = procrisk.run(mexico / "compranet", mexico / "sanctions-2021", tmp_path, spark=spark)
    assert "Contracts: 3,578 rows read, 3,574 kept, 4 rejected" in str(summary)
    assert assert_variables_match_sql(tmp_path)[VARIABLES].notna().mean().min() > 0.7


@pytest.mark.parametrize(
    ("reader", "name", "accepted", "rejected"),
    [
        (contract_reader, "imss/2023.csv", 3189, 0),
        (contract_reader, "imss/2026-03-08.csv", 3756, 0),
        (contract_reader, "imss/2026-03-16.csv", 3986, 0),
        (sanction_reader, "sanction-formats/sat-presuntos-2019.csv", 1177, 0),
        (sanction_reader, "sanction-formats/sfp-2017.csv", 1501, 3),
        (sanction_reader, "sanction-formats/sfp-2026-excerpt.json", 60, 0),
    ],
)
def test_other_generations_are_read(mexico, reader, name, accepted, rejected):
    found = read(reader, (mexico / name).read_bytes(), name)
    assert (len(found["accepted"]), len(found["rejected"])) == (accepted, rejected)
