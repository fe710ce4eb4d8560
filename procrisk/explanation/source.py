"""Where an explanation gets its rows and its model."""

from typing import Any

import pyarrow as pa

from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.registry import Registry
from procrisk.errors import NoSuchTableError
from procrisk.lake.location import Location
from procrisk.lake.query import sql
from procrisk.settings import Settings

Row = dict[str, Any]


class Source:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._models: dict[str, Ensemble | None] = {}

    def table(self, query: str, *values: Any) -> pa.Table:
        return sql(query, *values, settings=self.settings)

    def rows(self, query: str, *values: Any) -> list[Row]:
        """None at all where no job has written the table."""
        try:
            return list(self.table(query, *values).to_pylist())
        except NoSuchTableError:
            return []

    def first_row(self, query: str, *values: Any) -> Row | None:
        return next(iter(self.rows(query, *values)), None)

    def model_of_run(self, run_id: str) -> Ensemble | None:
        run = self.first_row("SELECT model_uri FROM runs WHERE run_id = ?", run_id)
        if not (uri := run and run["model_uri"]):
            return None
        if uri not in self._models:
            found = Registry(self.settings.mlflow, Location.of(self.settings)).load(*uri.split("/")[-2:])
            self._models[uri] = found[0] if found else None
        return self._models[uri]
