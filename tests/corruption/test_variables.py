from datetime import date

import pytest
from pyspark.sql import functions as F

from procrisk.corruption.intake.contract_rows import CATEGORIES
from procrisk.corruption.variables import VARIABLES, paper_variables

SCHEMA = "contract_id string, buyer_id string, supplier_id string, year int, start_date date, end_date date, "
SCHEMA += "spending double, procedure_type string"
NUMERIC = [name for name in VARIABLES if name not in CATEGORIES]


def variables(spark, *rows):
    contracts = spark.createDataFrame(list(rows), SCHEMA)
    contracts = contracts.withColumns({name: F.lit("x") for name in CATEGORIES if name != "procedure_type"})
    return {row.contract_id: [row[name] for name in NUMERIC] for row in paper_variables(contracts).collect()}


@pytest.mark.both_sparks
def test_values_worked_out_on_paper(spark):
    found = variables(
        spark,
        ("1", "town", "alfa", 2020, date(2020, 1, 1), date(2020, 1, 7), 100.0, "AD"),
        ("2", "town", "alfa", 2020, date(2020, 1, 7), date(2020, 1, 14), 200.0, "AD"),
        ("3", "town", "alfa", 2020, date(2020, 12, 31), date(2021, 1, 8), 300.0, "LP"),
        ("4", "town", "beta", 2020, date(2020, 1, 8), date(2020, 1, 8), 1200.0, "I3P"),
        ("5", "town", "alfa", 2021, date(2021, 3, 1), date(2021, 2, 1), 0.0, "AD"),
        ("6", "port", "alfa", 2020, None, None, 50.0, None),
    )
    assert len(VARIABLES) == 19
    alfa = [3, 600, 2, 2, 3, 1200, 2 / 3, 0.33 + 0.66 / 2, 1.5, 300]
    assert found == {
        "1": pytest.approx([1, 1, 1, 100, *alfa]),
        "2": pytest.approx([1, 2, 2, 200, *alfa]),
        "3": pytest.approx([53, 2, 2, 300, *alfa]),
        "4": pytest.approx([2, 2, 1, 1200, 1, 1200, 0, 1, 3, 1200, 0, 0.33 / 3 + 0.66, 1, 1200]),
        # It ends before it starts, and its buyer spent nothing that year.
        "5": pytest.approx([9, 5, None, 0, 1, 0, 1, 1, 1, 0, 1, 0.33, 1, 0]),
        # It has no dates and no procedure.
        "6": pytest.approx([None, None, None, 50, 1, 50, None, None, 1, 50, None, 0.99, None, None]),
    }
