import json
import subprocess
import sys

import pyarrow as pa
import pytest
from deltalake import write_deltalake

from procrisk.cli.main import main


@pytest.fixture
def small_lake(tmp_path):
    names = ["=SUM(A1)", "Tinta \x1b[31mRoja"]
    write_deltalake(tmp_path / "supplier_scores", pa.table({"supplier_name": names, "risk_score": [0.5, -1.0]}))
    return str(tmp_path)


def test_help_imports_no_heavy_library():
    script = "import sys, procrisk.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"pyspark", "pandas", "pyarrow", "mlflow", "pydantic"} & set(loaded)


def test_sql_needs_no_java(small_lake):
    command = [sys.executable, "-m", "procrisk", "sql", "--lake", small_lake, "--format", "json"]
    done = subprocess.run(
        [*command, "SELECT count(*) AS n FROM Supplier_Scores"], env={}, capture_output=True, check=True
    )
    assert (json.loads(done.stdout), done.stderr) == ([{"n": 2}], b"")


def test_names_stay_text_in_a_spreadsheet_and_a_terminal(small_lake, capsys):
    main(["sql", "--lake", small_lake, "--format", "csv", "SELECT * FROM supplier_scores"])
    lines = capsys.readouterr().out.splitlines()
    assert (lines[1], lines[2][-5:]) == ("'=SUM(A1),0.5", ",-1.0")
    main(["sql", "--lake", small_lake, "SELECT * FROM supplier_scores"])
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sql --lake {lake} FROM\tscores", "The lake's tables are supplier_scores"),
        ("sql --lake {lake} SELEKT", "syntax error"),
        ("sql --lake {lake}/none SELECT\t1", "holds no tables"),
        ("run --contracts none.csv --sanctions {lake} --lake {lake}/new", "none.csv: no such file"),
        ("run --contracts {lake} --lake {lake}/new --preset paper", "Add --sanctions"),
        ("run --contracts {lake} --sanctions {lake}", "No lake is set"),
        ("run --contracts {lake} --sanctions {lake} --lake s3a://bucket/lake", "mlflow.tracking_uri"),
        ("ingest --contracts {lake} --lake {lake}/new --set columns.price=Total", 'no field is called "price"'),
        ("train --lake {lake} --set tress=5", 'did you mean "trees"'),
        ("train --lake {lake} --config none.yaml", "none.yaml"),
        ("simulate --rows 5 --to {lake}", "--rows must be from"),
    ],
)
def test_bad_input_gets_one_message(small_lake, tmp_path, arguments, message):
    with pytest.raises(SystemExit, match=message):
        main([argument.format(lake=small_lake) for argument in arguments.split(" ")])
    assert not (tmp_path / "new").exists()
