"""docs/dictionary.md, which `python -m procrisk.lake.tables.dictionary` prints."""

from procrisk.lake.tables import TABLES


def data_dictionary() -> str:
    lines = ["# Data dictionary", "", "Generated from the schemas by `python -m procrisk.lake.tables.dictionary`."]
    for table in TABLES:
        lines += ["", f"## {table.name}", "", table.about, "", "| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{name}` | `{column.type}` | {column.comment} |" for name, column in table.columns.items()]
    return "\n".join(lines)


if __name__ == "__main__":
    print(data_dictionary())
