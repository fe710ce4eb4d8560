import mlflow
import pytest

import procrisk
from procrisk import ProcriskError, Settings, load_settings
from procrisk.cli.main import main
from tests.support import ROOT, table

QUICK = ["project_profiles.repeats=2", "project_profiles.max_fitted=700"]


@pytest.fixture(scope="module")
def fitted(spark, tmp_path_factory):
    home = tmp_path_factory.mktemp("projects")
    files = procrisk.simulate_projects(1_200, home)
    return home / "lake", procrisk.project_profiles(
        files.projects, home / "lake", settings=load_settings(None, QUICK), spark=spark
    )


def test_every_project_is_assigned_and_the_planted_ones_stand_out(fitted):
    lake, outcome = fitted
    rows = table(lake, "project_assignments")
    assert (len(rows), rows["map_x"].count(), table(lake, "project_profiles")["projects"].sum()) == (1_500, 700, 700)
    assert rows[rows["project_id"].str.match("inflated|instant|giant")]["unusual"].all()
    assert rows[rows["project_id"].str.startswith("S")]["unusual"].mean() < 0.02
    assert max(figure.value for figure in outcome.figures if figure.metric == "accuracy") > 0.9
    assert "SIMULATED" in str(outcome)
    assert outcome.report.html().count("<img") == 7


def test_a_file_seven_numbers_and_mlflow_give_one_answer(spark, fitted, tmp_path, capsys):
    lake, outcome = fitted
    (tmp_path / "new.csv").write_text(
        "id,N1,N2,N3,N4,N5,N6,N7\nnew,365,3,210000,195000,0,1,0\nx,1,1,1,1,1,1,1\nx,2,1,1,1,1,1,1\n"
    )
    procrisk.project_profiles(tmp_path / "new.csv", lake, score_only=True, spark=spark)
    rows = table(lake, "project_assignments").set_index("project_id")
    assert (len(rows), rows["map_x"].count(), len(table(lake, "project_rejected_rows"))) == (1_501, 700, 2)
    assert rows["reasons"]["new"].startswith("Actual days: 3,")
    main(["project-profiles", "--lake", str(lake), "--values", "365", "3", "210000", "195000", "0", "1", "0"])
    assert rows["reasons"]["new"] in capsys.readouterr().out
    loaded = mlflow.pyfunc.load_model(outcome.report_uri.replace("report.html", "model"))
    assert loaded.predict(rows.loc[["new"]])["profile"].tolist() == [rows["profile"]["new"]]


@pytest.mark.parametrize(
    ("name", "amendments", "projects", "lacking"),
    [
        ("agriculture-agreements", "agriculture-amendments.csv", 6_734, "N1 planned days, N5 returned value."),
        ("minas-gerais-agreements", None, 672, "N5 returned value, N6 amendments, N7 extensions."),
    ],
)
def test_real_agreements(spark, real_data, tmp_path, name, amendments, projects, lacking):
    settings, folder = load_settings(ROOT / f"conf/{name}.yaml", QUICK), real_data / "brazil"
    outcome = procrisk.project_profiles(
        folder / f"{name}.csv", tmp_path, amendments=amendments and folder / amendments, settings=settings, spark=spark
    )
    assert len(table(tmp_path, "project_assignments")) + len(table(tmp_path, "project_rejected_rows")) == projects
    assert "NOT only approved" in str(outcome)
    assert lacking in str(outcome)


def test_too_few_approved_projects_names_the_statuses(spark, tmp_path):
    (tmp_path / "p.csv").write_text("id,status,N1,N3\n1,approved,1,2\n2,running,3,4\n")
    with pytest.raises(ProcriskError, match=r'Only 1 projects have approved accounts.*"running" \(1\)'):
        procrisk.project_profiles(tmp_path / "p.csv", tmp_path / "lake", settings=Settings(), spark=spark)
