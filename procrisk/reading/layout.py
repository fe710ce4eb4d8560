"""A publisher's layout (column names and value spellings), and recognising it from a header."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from procrisk.errors import ProcriskError
from procrisk.settings import DateOrder, DecimalMark, Strict, read_yaml, validated
from procrisk.text import alternatives, squeezed, words

Input = Literal[
    "contracts", "sanctions", "corrections", "awards", "exclusions", "units", "projects", "amendments", "cases"
]
HEADER_SEARCH_ROWS = 50
OTHER = "*"

_PACKAGED = Path(__file__).with_name("layouts")
MAPPING_SETTING = {
    "contracts": "columns",
    "sanctions": "sanction_columns",
    "awards": "award_columns",
    "exclusions": "exclusion_columns",
    "projects": "project_columns",
    "amendments": "amendment_columns",
    "cases": "case_columns",
}


class Layout(Strict):
    name: str
    input: Input
    columns: dict[str, list[str] | str]
    # An inner list asks for any one of its fields.
    required: list[str | list[str]] = []
    values: dict[str, dict[str, list[str]]] = {}
    defaults: dict[str, str] = {}
    # Files in the publisher's archives that hold something else.
    other_members: list[str] = []
    date_order: DateOrder | None = None
    decimal_mark: DecimalMark | None = None
    # Every other column becomes a field too, named by OTHER and its heading.
    reads_all: bool = False
    # What a file that is not Unicode is in. Statistical detectors garble short files, even in UTF-8.
    encoding: str = "windows-1252"
    # A .txt file that is no table is one row, with its name and its text in these two fields.
    whole_text: tuple[str, str] | None = None
    # The fields that the configuration names for every layout.
    _mapped: frozenset[str] = frozenset()

    def names(self, field: str) -> list[str]:
        return _listed(self.columns.get(field, []))

    def coder(self, field: str) -> Callable[[str], str | None]:
        """A function from a published spelling to its code."""
        whole: dict[str, str] = {}
        openings: dict[str, str] = {}
        for code, spellings in self.values.get(field, {}).items():
            for spelling in (code, *spellings):
                (openings if spelling.endswith("*") else whole)[squeezed(spelling)] = code

        def code_of(text: str) -> str | None:
            found = words(text)
            if len(found) > 1 and found[0].isdigit():  # as in "05. Adjudicación Directa"
                found = found[1:]
            longest_first = ("".join(found[:length]) for length in range(len(found), 0, -1))
            return whole.get("".join(found)) or next((openings[key] for key in longest_first if key in openings), None)

        return code_of


@dataclass(frozen=True)
class Header:
    """A row of column names, as one layout reads it."""

    layout: Layout
    names: Sequence[str]
    positions: dict[str, int]

    @classmethod
    def read(cls, names: Sequence[str], layout: Layout) -> "Header":
        # Of two columns with one name, the first counts.
        places = {squeezed(name): place for place, name in reversed(list(enumerate(names)))}
        positions = {}
        for field in layout.columns:
            if found := [places[key] for key in map(squeezed, layout.names(field)) if key in places]:
                positions[field] = found[0]
        if layout.reads_all and positions:
            others = sorted(set(places.values()) - {*positions.values(), places.get("")})
            positions |= {OTHER + names[place].strip(): place for place in others}
        return cls(layout, names, positions)

    @property
    def unread(self) -> list[str]:
        read = set(self.positions.values())
        return [name.strip() for place, name in enumerate(self.names) if place not in read and name.strip()]

    @property
    def fit(self) -> tuple[int, bool, int]:
        """The configured columns do not speak for a publisher whose own required ones are missing."""
        borrowed = self.layout._mapped if self.missing and self.layout.name != "plain" else frozenset()
        named = self.positions.keys() & self.layout.columns.keys()
        return len(named - borrowed), not self.missing, len(self.names) * self.layout.reads_all

    @property
    def missing(self) -> list[list[str]]:
        needs = map(_listed, self.layout.required)
        return [fields for fields in needs if not self.positions.keys() & set(fields)]


def load_layouts(
    kind: Input,
    user_files: Sequence[str] = (),
    mapping: Mapping[str, str] | None = None,
    more_columns: Mapping[str, list[str]] | None = None,
) -> list[Layout]:
    """The user's layouts and the packaged ones, with the configured column names in place of their own."""
    mapping = mapping or {}
    files = [*map(Path, user_files), *sorted(_PACKAGED.glob(f"{kind}-*.yaml"))]
    layouts = {str(file): validated(Layout, read_yaml(file), str(file)) for file in files}
    layouts = {
        file: layout.model_copy(update={"columns": {**(more_columns or {}), **layout.columns}})
        for file, layout in layouts.items()
    }
    plain = layouts[str(_PACKAGED / f"{kind}-plain.yaml")]
    layouts = {file: layout for file, layout in layouts.items() if layout.input == kind}
    _refuse_unknown_fields(MAPPING_SETTING.get(kind, kind), list(mapping), plain)
    for file, layout in layouts.items():
        _refuse_unknown_fields(file, [*layout.columns, *layout.values, *layout.defaults], plain)
    return [_completed(layout, plain, mapping) for layout in layouts.values()]


def find_header(rows: Sequence[Sequence[str]], layouts: Sequence[Layout]) -> tuple[int, Header]:
    """Pick the row and layout that agree on the most columns. The earlier wins a tie."""
    candidates = [(place, Header.read(row, layout)) for place, row in enumerate(rows) for layout in layouts]
    if not any(any(row) for row in rows):
        raise ProcriskError("it is empty.")
    # A file that is nearly one layout must not pass as another that reads less of it.
    place, header = max(candidates, key=lambda found: found[1].fit)
    if not header.positions:
        plain = next(layout for layout in reversed(layouts) if layout.name == "plain")
        header = Header.read(
            max(rows, key=len) if plain.input == "units" else next(row for row in rows if any(row)), plain
        )
    if header.missing:
        raise ProcriskError(" ".join(_describe_missing(fields, header) for fields in header.missing))
    return place, header


def _describe_missing(fields: list[str], header: Header) -> str:
    names = [name for field in fields for name in header.layout.names(field)]
    looked_for = f" Looked for {alternatives(names)}." if names else ""
    setting = MAPPING_SETTING.get(header.layout.input)
    advice = f" Set {setting}.{fields[0]} in the configuration." if setting else ""
    if header.layout.input == "units":
        advice = (
            f" Its first columns are: {', '.join(header.names)[:200]}. Name the right one in the options or settings."
        )
    return f"no {' or '.join(fields)} column.{looked_for}{advice}"


def _completed(layout: Layout, plain: Layout, mapping: Mapping[str, str]) -> Layout:
    values = {field: dict(codes) for field, codes in plain.values.items()}
    for field, codes in layout.values.items():
        for code, spellings in codes.items():
            known = values.setdefault(field, {})
            known[code] = [*known.get(code, []), *spellings]
    columns = {**layout.columns, **{field: [name, *layout.names(field)] for field, name in mapping.items()}}
    required = layout.required or plain.required
    completed = layout.model_copy(update={"values": values, "columns": columns, "required": required})
    completed._mapped = frozenset(mapping)
    return completed


def _refuse_unknown_fields(origin: str, fields: Sequence[str], plain: Layout) -> None:
    if unknown := [field for field in fields if field not in plain.columns]:
        raise ProcriskError(f"{origin}: no field is called {alternatives(unknown)}. Use {', '.join(plain.columns)}.")


def _listed(one_or_more: str | list[str]) -> list[str]:
    return [one_or_more] if isinstance(one_or_more, str) else one_or_more
