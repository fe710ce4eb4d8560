"""Every table, with the type and meaning of each column."""

from dataclasses import replace
from types import ModuleType

from procrisk.lake.tables import awards, features, flags, inputs, profiles, records, reviews, scores, units
from procrisk.lake.tables.schema import Table


def tables_in(*modules: ModuleType) -> list[Table]:
    found = {value.name: value for module in modules for value in vars(module).values() if isinstance(value, Table)}
    return list(found.values())


TABLES = tables_in(inputs, flags, features, scores, reviews, awards, units, profiles, records)
# Beside production's, the paper preset and backtests keep features and scores of their own.
EVERY_POSSIBLE_TABLE = TABLES + [
    replace(table, name=prefix + table.name)
    for prefix in ("paper_", "backtest_")
    for table in (*tables_in(features, scores), flags.RED_FLAGS, flags.CONTRACT_FLAGS, flags.FLAG_SUMMARY)
]
