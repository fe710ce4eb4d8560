"""A report, written once and shown in several ways: as HTML or PDF, as files for MLflow, and in the terminal."""

import base64
import re
from dataclasses import dataclass, field
from functools import cache

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from procrisk.reports.tabular import as_csv, as_table
from procrisk.reports.wording import NOT_EVIDENCE

REPORT_FILE = "report.html"
TEMPLATES = PackageLoader("procrisk.reports")
_FIGURE = re.compile(r"[-+]?[\d.,]+%?|\d{4}-\d\d-\d\d|")


@dataclass(frozen=True)
class Cell:
    """Text with a link that only the web app shows, a `tone` such as "warning", or a bar for its `share`."""

    text: str
    href: str | None = None
    tone: str = ""
    share: float | None = None

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Section:
    """`name` is the stem of its files. One that `is_printed` also goes to the terminal, without its plot."""

    name: str
    title: str
    text: str = ""
    table: pd.DataFrame | None = None
    plot: bytes | None = None
    is_printed: bool = False

    def __str__(self) -> str:
        table = "" if self.table is None else as_table(*_cells(self.table))
        return "\n".join(filter(None, [f"{self.title}. {self.text}".strip(), table]))

    @property
    def plot_uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.plot or b'').decode()}"

    def shown_table(self) -> tuple[list[tuple[str, bool]], list[list[Cell]]]:
        """The headings, each with whether its column is of figures, and the rows."""
        header, rows = _cells(self.table)
        cells = [
            [each if isinstance(each, Cell) else Cell("" if pd.isna(each) else str(each)) for each in row]
            for row in rows
        ]
        return [
            (name, all(_FIGURE.fullmatch(row[n].text) and not row[n].href for row in cells))
            for n, name in enumerate(header)
        ], cells


@dataclass
class Report:
    """`facts` are its few main figures, shown first."""

    title: str
    remarks: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    facts: dict[str, Cell] = field(default_factory=dict)
    kind: str = ""
    font_face: str = ""

    def __getitem__(self, name: str) -> Section:
        return {section.name: section for section in self.sections}[name]

    def __str__(self) -> str:
        return "\n\n".join([*self.remarks, *(str(section) for section in self.sections if section.is_printed)])

    def html(self) -> str:
        return _templates().get_template("report.html").render(report=self, caution=NOT_EVIDENCE, has_links=False)

    def files(self) -> dict[str, bytes]:
        files = {REPORT_FILE: self.html().encode()}
        for section in self.sections:
            if section.table is not None:
                files[f"{section.name}.csv"] = as_csv(*_cells(section.table)).encode("utf-8-sig")
            if section.plot:
                files[f"{section.name}.png"] = section.plot
        return files


@cache
def _templates() -> Environment:
    return Environment(loader=TEMPLATES, autoescape=True, undefined=StrictUndefined)


def _cells(table: pd.DataFrame) -> tuple[list[str], list[list[object]]]:
    return list(map(str, table.columns)), table.astype(object).to_numpy().tolist()
