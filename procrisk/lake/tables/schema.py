"""What a table is, and the columns that several tables share."""

from dataclasses import dataclass
from typing import NamedTuple


class Column(NamedTuple):
    type: str
    comment: str


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    columns: dict[str, Column]
    partition_by: tuple[str, ...] = ()

    @property
    def ddl(self) -> str:
        return ", ".join(f"`{name}` {column.type}" for name, column in self.columns.items())


def text(comment: str) -> Column:
    return Column("string", comment)


def number(comment: str) -> Column:
    return Column("double", comment)


CONTRACT = {
    "contract_id": text("Unique and stable: the published code, or an id made from the row's identifying fields"),
    "year": Column("int", "Year of the start date, or the published year where there is no date"),
}
BUYER = {"buyer_id": text("The buyer, across spellings of its name"), "buyer_name": text("As published")}
SUPPLIER = {
    "supplier_id": text(
        "The supplier, across spellings: at first its published id, its tax id, or an id made from its name"
    ),
    "supplier_name": text("As published"),
}
SPENDING = {"spending": Column("double", "The amount in the lake's currency")}
CATEGORIES = {
    "government_order": text("APF federal, GE state, GM municipal, GEM state or municipal"),
    "procedure_character": text("N national, I international, ITLC under a trade treaty, OTHER"),
    "contract_type": text("ADQ goods, S services, AR leases, OP public works, SLAOP services for works, OTHER"),
    "procedure_type": text("AD direct award, LP open tender, I3P invitation to at least three, OTHER"),
    "supplier_size": text("MIC micro, PEQ small, MED medium, NOM large, NA not assigned, OTHER"),
}
RUN = {"run_id": text("The run that wrote the row; see the table runs")}
MODEL = {"model_version": text("Version of the registered MLflow model"), **RUN}


def unreadable_rows(name: str) -> Table:
    columns = {
        "source_file": text("The file that the row came from"),
        "reason": text("Why it was left out"),
        "raw": text("The row as it was read"),
    }
    return Table(name, "The rows that the latest run could not use.", columns)
