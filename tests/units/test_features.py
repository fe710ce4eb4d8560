from datetime import date

import pandas as pd
import pytest

from procrisk import ProcriskError, Settings
from procrisk.lake.job import Job
from procrisk.lake.location import Location
from procrisk.units.columns import describe
from procrisk.units.features import definitions_of, feature_matrix
from procrisk.units.labels import labels_of
from procrisk.units.tables import add_related, read_units

COUNT = 60
UNITS = pd.DataFrame(
    {
        "Unit ID": [f"{n:04}" for n in range(COUNT)],
        "Risky": ["Sim", "não"] * 29 + ["", "1"],
        "Kind": ["port", "PORT ", "school", ""] * 15,
        "Audits": ["2", "", "NA"] * 20,
        "Margin": ["0,5", "1,5", "10,5", ""] * 15,
        "COD_REGION": [11, 22] * 30,
        "Register": range(500, 500 + COUNT),
        "Remark": [f"an invented remark of several words, number {n}" for n in range(COUNT)],
    }
)
STAFF = pd.DataFrame(
    [
        (0, "clerk", 100, "2020-01-01", ""),
        (0, "head", 300, "2020-01-01", "2020-01-03"),
        *[(1, role, 50, "", "") for role in ("clerk", "head") * 10],
        (2, "head", 70, "", ""),
        (999, "head", 1, "", ""),
    ],
    columns=["unit id", "role", "pay", "from", "to"],
)


def job_of(spark, folder, units=UNITS, **own):
    (folder / "units.csv").write_text("Invented units\n\n" + units.to_csv(index=False, sep=";"))
    settings = Settings(units=folder / "units.csv", lake=folder / "lake", as_of=date(2020, 1, 11), unit_risk=own)
    return Job("test", settings, spark, Location.of(settings), is_locked=True)


@pytest.mark.both_sparks
def test_features_worked_out_on_paper(spark, tmp_path):
    STAFF.to_excel(tmp_path / "staff.xlsx", index=False)
    related = {"staff": {"path": tmp_path / "staff.xlsx", "durations": {"days": ["from", "to"]}}}
    job = job_of(spark, tmp_path, label="risky", related=related)
    tables = read_units(job, None)
    add_related(job, tables)
    columns = [
        c for name, own in tables.cells.items() for c in describe(name, own, job.settings.unit_risk, job.keep, [])
    ]
    definitions = list(definitions_of(columns, list(tables.cells)))
    x = feature_matrix(tables.units["key"], tables.cells, definitions)
    found = (
        pd.DataFrame(x, tables.units["unit_id"], [each.name for each in definitions]).sort_index()[:4].to_dict("list")
    )
    job.release()

    kinds = {column.name: column.kind for column in columns}
    assert [kinds[name] for name in ("COD_REGION", "Register", "Remark")] == ["category", "an identifier", "free text"]
    expected = {
        **{"Kind = PORT": [1, 1, 0, 0], "Kind = NA": [0, 0, 0, 1], "COD_REGION = 22": [0, 1, 0, 1]},
        **{"Audits": [2, 0, 0, 2], "Margin": [0.5, 1.5, 10.5, 1.5], "staff: rows": [2, 20, 1, 0]},
        **{"staff: minimum of pay": [100, 50, 70, 0], "staff: mean of pay": [200, 50, 70, 0]},
        **{"staff: maximum of days": [10, 0, 0, 0], "staff: total of days": [12, 0, 0, 0]},
        **{"staff: minimum of role = HEAD": [0, 0, 1, 0], "staff: mean of role = HEAD": [0.5, 0.5, 1, 0]},
        **{"staff: maximum of role = CLERK": [1, 1, 0, 0], "staff: total of role = CLERK": [1, 10, 0, 0]},
    }
    assert {name: found[name] for name in expected} == expected
    assert labels_of(job, tables).value_counts(dropna=False).tolist() == [30, 29, 1]
    assert job.notes == ["1 of the 24 rows of staff are of no known unit, and do not count."]


@pytest.mark.parametrize(
    ("units", "label", "message"),
    [
        (UNITS, "corrupt", 'no label column. Looked for "corrupt". Its first columns are: Unit ID, Risky'),
        (UNITS.assign(Risky=1), "risky", "one class only"),
        (UNITS.assign(Risky=UNITS.index < 4), "risky", "too few positive units: 4"),
        (UNITS, "kind", "neither yes nor no"),
        (UNITS.assign(**{"Unit ID": 7}), "risky", '"7" is on more than one row'),
    ],
)
def test_unusable_labels_and_ids_get_a_message(spark, tmp_path, units, label, message):
    job = job_of(spark, tmp_path, units, label=label)
    with pytest.raises(ProcriskError, match=message):
        labels_of(job, read_units(job, None))
    job.release()
