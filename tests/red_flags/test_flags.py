import json

import numpy as np
import pandas as pd
import pytest

import procrisk
from procrisk import ProcriskError, Settings
from procrisk.lake.tables.features import FLAG_FEATURES
from procrisk.red_flags.catalogue import FLAGS
from procrisk.red_flags.fences import _quantile
from tests.support import FAST, ROOT, table, versions

THRESHOLD = Settings(
    red_flags={"competition_threshold": [{"amount": 50_000}, {"amount": 100_000, "from_year": 2021}]}, rank_by="flags"
)
PLANTED = """\
contract_id,buyer,supplier,amount,start_date,procedure_type,category,published_on,deadline,awarded_on,bidders
under,Town,Uno Ltd,99000,2021-01-10,direct,30100000,,,,
over,Town,Dos Ltd,100000,2021-01-10,direct,30100000,,,,
piece 1,Town,Tres Ltd,60000,2021-02-01,direct,30100000,,,,
piece 2,Town,Tres Ltd,55000,2021-02-08,direct,30100000,,,,
piece 3,Town,Tres Ltd,55000,2021-02-16,direct,30100000,,,,
trial,Town,Cuatro Ltd,2000,2021-03-01,open,30100000,2021-01-01,2021-01-15,2021-01-15,1
jump,Town,Cuatro Ltd,20000,2021-04-01,open,30100000,2020-01-01,2020-01-16,2021-01-01,3
giant,Town,Cinco Ltd,90000000,2021-05-01,open,30100000,,,,
barred,Town,Seis Ltd,30000,2021-06-01,,30100000,,,,
"""


def statuses(lake, subject_type):
    rows = table(lake, "red_flags").query("subject_type == @subject_type")
    return rows.set_index(["code", "subject_id"])


@pytest.fixture(scope="module")
def planted(spark, tmp_path_factory):
    """Six ordinary buyers, one whose amounts all start with 9 and are direct awards, and the rows above."""
    home, random = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    place = np.arange(1_400)
    is_odd = place < 200
    pd.DataFrame(
        {
            "buyer_id": np.where(is_odd, "odd", (place // 200).astype(str)),
            "buyer": [f"Agency {n}" for n in place // 200],
            "supplier": [f"Firm {n} Ltd" for n in place],
            "amount": np.where(is_odd, 9_000 + place, 10 ** random.uniform(2, 4, len(place))).round(),
            "year": 2021,
            "procedure_type": np.where(is_odd | (random.random(len(place)) < 0.2), "direct", "open"),
            "category": "30100000",
        }
    ).to_csv(home / "usual.csv", index=False)
    (home / "planted.csv").write_text(
        PLANTED + "".join(f"f{n},Town,Filler {n} Ltd,5000,2021-07-01,open,45100000,,,,\n" for n in range(3))
    )
    (home / "list.txt").write_text(
        "name,starts_on,ends_on\nSeis Ltd,2021-05-01,2021-07-01\nUno Ltd,2021-05-01,2021-07-01\nDos Ltd,,2021-07-01\n"
    )
    return home / "lake", procrisk.run(
        home / "*.csv", home / "list.txt", home / "lake", settings=THRESHOLD, spark=spark
    )


@pytest.mark.parametrize(
    ("code", "raised"),
    [
        *(("R002", "under"), ("R049", "under"), ("R011", "piece 2"), ("R055", "piece 2"), ("R052", "jump")),
        *(("R003", "trial"), ("R018", "trial"), ("R061", "trial"), ("R062", "jump"), ("R046", "barred")),
        *(("R016", "giant"), ("R040", "giant"), ("R050", "giant")),
    ],
)
def test_a_flag_is_raised_on_its_contract_alone(planted, code, raised):
    assert list(statuses(planted[0], "contract").loc[code].query("status == 'raised'").index) == [raised]


def test_each_status_has_its_reason(planted):
    rows = statuses(planted[0], "contract")
    assert rows.loc[("R049", "under"), "reason"] == "It is for 99,000, just under the threshold of 100,000."
    assert rows.loc[("R040", "giant"), "reason"] == "The supplier took 100% of the buyer's spending that year."
    assert list(rows.loc["R010", "status"][["under", "trial", "barred"]]) == ["raised", "clear", "missing_data"]
    assert list(rows.loc["R046", "status"][["under", "over"]]) == ["clear", "missing_data"]
    assert list(rows.loc["R051", "status"][["giant", "f0"]]) == ["raised", "not_applicable"]


def test_flags_of_buyers(planted):
    assert list(statuses(planted[0], "buyer").query("status == 'raised'").sort_index().index) == [
        ("R013", "odd"),
        ("R029", "odd"),
    ]


def test_a_flag_without_its_fields_appears_once(planted):
    lake, summary = planted
    assert "R030" not in set(table(lake, "red_flags")["code"])
    [lacking] = table(lake, "flag_summary").query("code == 'R030'")["missing_fields"]
    assert "bids.details.date" in lacking
    assert "Not supported by this input" in str(summary)


def test_the_index_ranks_and_explains_without_the_label(planted):
    scores = table(planted[0], "contract_scores").set_index("contract_id")
    assert set(scores["score_kind"]) == {"flag_index"}
    assert scores.loc["f0", ["risk_score", "reasons", "flagged"]].tolist() == [0, "No red flag is raised.", False]
    assert scores["risk_score"]["barred"] < scores["risk_score"]["under"]
    reasons = procrisk.explain("under", planted[0])
    assert "Direct award just under the threshold (R049)" in reasons.reasons
    assert sum(reasons.contributions.values()) == pytest.approx(reasons.risk_score)


def test_without_a_list_run_update_and_export_work_on_ocds(spark, real_data, tmp_path):
    lake, files = tmp_path / "lake", sorted((real_data / "ocds/armenia").iterdir())
    summary = procrisk.run(files[:-1], lake=lake, spark=spark)
    assert "no model was trained" in str(summary)
    assert summary.top_suppliers
    summary = procrisk.update(files, lake=lake, spark=spark)
    assert sum(summary.processes.values()) == len(table(lake, "procedures")) == 900
    assert (len(table(lake, "bids")), len(table(lake, "contract_scores"))) == (1_468, len(table(lake, "contracts")))
    before = versions(lake)
    procrisk.flags(lake=lake, spark=spark)
    assert versions(lake) == before
    listed = procrisk.export("2016-01-01", "2016-12-31", 5, out=tmp_path / "list.csv", lake=lake, spark=spark)
    assert listed.rows["reasons"].str.startswith("Red flags: ").all()


def test_every_process_of_the_other_publishers_is_accounted_for(spark, real_data, tmp_path):
    given = [real_data / "ocds" / name for name in ("jalisco", "portugal.json", "uk-contracts-finder")]
    summary = procrisk.ingest(given, lake=tmp_path, spark=spark)
    assert (sum(summary.processes.values()), summary.processes["awarded"]) == (10 + 100 + 11, 110)
    assert "93 awarded processes have no date" in str(summary)


@pytest.mark.both_sparks
def test_a_later_release_changes_its_process_and_leaves_with_its_file(spark, tmp_path):
    lake, award = (
        tmp_path / "lake",
        {"id": "1", "date": "2020-02-01", "value": {"amount": 5}, "suppliers": [{"name": "Uno Ltd"}]},
    )
    release = {"ocid": "p", "date": "2020-02-01", "buyer": {"name": "Town"}, "awards": [award]}
    (tmp_path / "1.json").write_text(json.dumps(release))
    (tmp_path / "2.json").write_text(
        json.dumps(release | {"date": "2020-03-01", "awards": [{"id": "1", "status": "cancelled"}]})
    )
    with pytest.raises(ProcriskError, match="nothing to rank"):
        procrisk.run(tmp_path / "*.json", lake=lake, spark=spark)
    procrisk.ingest(tmp_path / "*.json", lake=lake, spark=spark)
    assert list(table(lake, "rejected_rows")["reason"]) == ["the award is cancelled"]
    procrisk.ingest(lake=lake, settings=Settings(remove="2.json"), spark=spark)
    assert (list(table(lake, "contracts")["amount"]), len(table(lake, "rejected_rows"))) == ([5], 0)


@pytest.mark.both_sparks
def test_with_labels_flags_are_features_and_the_index_a_baseline(spark, tmp_path):
    files = procrisk.simulate_ocds(5_000, tmp_path)
    summary = procrisk.run(files.contracts, files.sanctions, tmp_path / "lake", settings=FAST, spark=spark)
    aucs = {
        f.model: f.value
        for f in summary.figures
        if (f.split, f.level, f.metric) == ("unseen_suppliers", "supplier", "auc")
    }
    assert min(aucs["extra_trees"], aucs["baseline_flag_index"]) > aucs["baseline_spending"]
    [short] = (row for row in summary.flags if row["code"] == "R003")
    assert short["sanction_rate_raised"] > 2 * short["sanction_rate_clear"]
    assert table(tmp_path / "lake", "supplier_scores")["reasons"].str.contains("Red flags: ").any()


def test_every_flag_but_the_label_is_a_feature_and_has_a_line_in_the_manual():
    assert {flag.code for flag in FLAGS} - set(FLAG_FEATURES) == {"R046"}
    page = (ROOT / "docs/red-flags.md").read_text()
    assert [flag.code for flag in FLAGS if flag.code not in page] == []


def test_quartiles_are_those_of_numpy():
    values = np.random.default_rng(0).integers(0, 9, 23)
    tally = pd.Series(values).value_counts().sort_index().rename_axis("value").reset_index()
    assert _quantile(tally, 0.75) == pytest.approx(np.quantile(values, 0.75, method="median_unbiased"))
