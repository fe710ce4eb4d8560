"""A report, written once and shown three ways: as one HTML file, as files for MLflow, and in the terminal."""

import base64
from dataclasses import dataclass, field
from html import escape

import pandas as pd

from procrisk.reports.tabular import as_csv, as_table
from procrisk.reports.wording import NOT_EVIDENCE

REPORT_FILE = "report.html"
_STYLE = """
body { font: 16px/1.5 system-ui, Embedded, sans-serif; color: #1f2933 }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; font-size: 1.2rem; border-bottom: 1px solid #cbd2d9 }
table { border-collapse: collapse; font-size: .9rem; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .7rem; text-align: left; border-bottom: 1px solid #e4e7eb }
img { display: block; max-width: 100%; margin-top: 1rem }
"""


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

    def html(self) -> str:
        parts = [f"<h2>{escape(self.title)}</h2>", f"<p>{escape(self.text)}</p>" if self.text else ""]
        if self.table is not None:
            with pd.option_context("display.max_colwidth", None):
                parts.append(self.table.to_html(index=False, border=0, justify="left", escape=True, na_rep=""))
        if self.plot:
            source = f"data:image/png;base64,{base64.b64encode(self.plot).decode()}"
            parts.append(f'<img alt="{escape(self.title)}" src="{source}">')
        return "\n".join(parts)


@dataclass
class Report:
    title: str
    remarks: list[str] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    font_face: str = ""

    def __getitem__(self, name: str) -> Section:
        return {section.name: section for section in self.sections}[name]

    def __str__(self) -> str:
        return "\n\n".join([*self.remarks, *(str(section) for section in self.sections if section.is_printed)])

    def html(self) -> str:
        return "\n".join(
            [
                f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(self.title)}</title>',
                f"<style>{self.font_face}{_STYLE}</style><h1>{escape(self.title)}</h1>",
                *(f"<p>{escape(remark)}</p>" for remark in (NOT_EVIDENCE, *self.remarks)),
                *(section.html() for section in self.sections),
                "</html>",
            ]
        )

    def files(self) -> dict[str, bytes]:
        files = {REPORT_FILE: self.html().encode()}
        for section in self.sections:
            if section.table is not None:
                files[f"{section.name}.csv"] = as_csv(*_cells(section.table)).encode("utf-8-sig")
            if section.plot:
                files[f"{section.name}.png"] = section.plot
        return files


def _cells(table: pd.DataFrame) -> tuple[list[str], list[list[object]]]:
    return list(map(str, table.columns)), table.astype(object).to_numpy().tolist()
