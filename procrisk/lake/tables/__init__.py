"""Every table, with the type and meaning of each column."""

from procrisk.lake.tables import features, inputs, records, scores
from procrisk.lake.tables.schema import Table

TABLES = [
    value
    for module in (inputs, features, scores, records)
    for value in vars(module).values()
    if isinstance(value, Table)
]
