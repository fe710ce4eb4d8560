"""From a file's bytes to grids, by its extension."""

import codecs
import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any, cast
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from bs4.dammit import UnicodeDammit
from python_calamine import CalamineError, CalamineWorkbook

from procrisk.errors import ProcriskError
from procrisk.reading.delimited import grid_from_csv
from procrisk.reading.grid import BrokenRow, Grid, grid_from_arrow, grid_from_rows
from procrisk.reading.layout import Layout
from procrisk.reading.ocds import Release, Releases, is_ocds, releases_in

MAX_FILE_BYTES = 2**30
TOO_LARGE = "it is over the limit of 1 GB a file. Split it, zip it if it is CSV, or save it as a Delta table."
# For a workbook, a Parquet file, or a CSV file in an archive. USAspending's hold a million rows, in over 2 GB.
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_ARCHIVE_BYTES = 32 * 2**30
BLOCK_BYTES = 2**24
_OPENING_BYTES = 2**20

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".json", ".jsonl", ".ndjson")
_DELIMITED = (".csv", ".tsv", ".txt")
DATA_SUFFIXES = (*_DELIMITED, ".gz", ".zip", ".parquet", *_WORKBOOKS, *_JSON)
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError, CalamineError, pa.ArrowException)

# A part that is not a table of this kind, such as a workbook's sheet of notes, comes with the reason.
Part = tuple[str, Grid | Releases | str]


def is_data_file(name: str) -> bool:
    """Whether a file found in a folder or archive is one to read."""
    path = PurePosixPath(name.lower())
    is_aside = path.name.startswith((".", "~$")) or path.stem in ("readme", "license", "leeme")
    return path.suffix in DATA_SUFFIXES and not is_aside


def read_parts(name: str, content: bytes, layouts: Sequence[Layout]) -> Iterator[Part]:
    """Yield each table in a file, with the name that its rows will carry. Raises if the file cannot be used."""
    with _named_errors(name):
        if name.lower().endswith(".zip"):
            yield from _zip_parts(name, content, layouts)
        else:
            yield from _file_parts(name, partial(io.BytesIO, content), layouts)


@contextmanager
def _named_errors(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise ProcriskError(f"{name}: it is damaged, locked, or not what its extension says ({error}).") from None


def _zip_parts(name: str, content: bytes, layouts: Sequence[Layout]) -> Iterator[Part]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = [member for member in archive.infolist() if is_data_file(member.filename)]
        if not members:
            raise ProcriskError(f"{name}: it holds no data file ({', '.join(DATA_SUFFIXES)}).")
        _refuse_too_much((member.file_size for member in members), f"{name}: ", MAX_ARCHIVE_BYTES)
        for member in members:
            if member.filename.lower().endswith(_DELIMITED):
                _refuse_too_much([member.file_size], f"{name}!/{member.filename}: ")
            elif member.file_size > MAX_FILE_BYTES:
                raise ProcriskError(f"{name}!/{member.filename}: {TOO_LARGE}")
        others = [pattern for layout in layouts for pattern in layout.other_members]
        for member in members:
            source = f"{name}!/{member.filename}"
            if any(map(PurePosixPath(member.filename).match, others)):
                yield source, "it holds another kind of record."
            else:
                yield from _file_parts(source, partial(archive.open, member), layouts)


def _file_parts(name: str, opened: Callable[[], IO[bytes]], layouts: Sequence[Layout]) -> Iterator[Part]:
    suffix = PurePosixPath(name.lower().removesuffix(".gz")).suffix
    try:
        stream = partial(_gunzipped, opened) if name.lower().endswith(".gz") else opened
        if (
            suffix in _JSON
            and layouts[-1].input == "contracts"
            and is_ocds(_decoded(stream().read(_OPENING_BYTES), layouts))
        ):
            yield name, Releases(_releases(name, stream(), layouts))
            return
        if name.lower().endswith(".gz"):
            opened = partial(io.BytesIO, _unpacked(stream()))
        if suffix in _WORKBOOKS:
            yield from _sheets(name, opened().read(), layouts)
        elif suffix == ".parquet":
            yield name, grid_from_arrow(_with_partition_values(name, _parquet(opened().read())), layouts)
        elif suffix == ".zip":
            raise ProcriskError("it is an archive inside an archive. Unpack the outer one.")
        elif suffix in _JSON:
            yield name, _grid_from_json(_decoded(opened().read(), layouts), layouts)
        elif suffix == ".txt" and layouts[-1].whole_text:
            yield name, _table_or_document(name, opened, layouts)
        else:
            yield name, grid_from_csv(lambda: _blocks(opened(), layouts), layouts)
    except ProcriskError as error:
        raise ProcriskError(f"{name}: {error}") from None


def _gunzipped(opened: Callable[[], IO[bytes]]) -> IO[bytes]:
    return cast(IO[bytes], gzip.open(opened()))


def _releases(name: str, stream: IO[bytes], layouts: Sequence[Layout]) -> Iterator[Release | BrokenRow]:
    def blocks() -> Iterator[str]:
        for block in _blocks(stream, layouts):
            _refuse_too_much([stream.tell()], limit=MAX_ARCHIVE_BYTES)
            yield block

    with _named_errors(name):
        try:
            yield from releases_in(blocks(), MAX_FILE_BYTES)
        except ProcriskError as error:
            raise ProcriskError(f"{name}: {error}") from None


def _table_or_document(name: str, opened: Callable[[], IO[bytes]], layouts: Sequence[Layout]) -> Grid:
    text = _decoded(opened().read(), layouts)
    with suppress(ProcriskError):
        # A document may hold a table further down, or in one of its lines.
        top = text.lstrip().partition("\n")[0]
        if len(grid_from_csv(lambda: iter([top + "\n"]), layouts).columns) > 1:
            return grid_from_csv(lambda: iter([text]), layouts)
    headings = [layouts[-1].names(field)[0] for field in layouts[-1].whole_text or ()]
    stem = PurePosixPath(name.removesuffix(".gz")).stem
    return grid_from_rows([headings, [stem, text]], layouts)


def _blocks(stream: IO[bytes], layouts: Sequence[Layout]) -> Iterator[str]:
    while block := stream.read(BLOCK_BYTES):
        # UTF-16 cannot be cut at a line feed's byte.
        is_wide = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        yield _decoded(block + (_unpacked(stream) if is_wide else stream.readline(MAX_FILE_BYTES)), layouts)


def _refuse_too_much(sizes: Iterable[int], prefix: str = "", limit: int | None = None) -> None:
    limit = limit or MAX_UNPACKED_BYTES
    if sum(sizes) > limit:
        raise ProcriskError(
            f"{prefix}it unpacks to over the limit of {limit >> 30} GB. Split it, or save it as a Delta table."
        )


def _parquet(content: bytes) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(content))
    _refuse_too_much(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    return file.read()


def _unpacked(stream: IO[bytes]) -> bytes:
    content = stream.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ProcriskError(TOO_LARGE)
    return content


def _decoded(content: bytes, layouts: Sequence[Layout]) -> str:
    encodings = ["utf-8", *(layout.encoding for layout in layouts), "iso-8859-1"]
    return UnicodeDammit(content, user_encodings=encodings).unicode_markup or ""


def _sheets(name: str, content: bytes, layouts: Sequence[Layout]) -> Iterator[Part]:
    if zipfile.is_zipfile(io.BytesIO(content)):
        _refuse_too_much(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets: dict[str, Grid | str] = {}
    for title in workbook.sheet_names:
        if rows := workbook.get_sheet_by_name(title, load_merged_cells=False).to_python():
            try:
                sheets[title] = grid_from_rows(rows, layouts)
            except ProcriskError as error:
                sheets[title] = str(error)
    if not any(isinstance(sheet, Grid) for sheet in sheets.values()):
        raise ProcriskError(next(iter(sheets.values()), "it is empty."))
    for title, sheet in sheets.items():
        yield (f"{name}!/{title}" if len(sheets) > 1 else name), sheet


def _with_partition_values(name: str, table: pa.Table) -> pa.Table:
    """Restore the columns that a partitioned Parquet folder keeps in its paths, such as `year=2019`."""
    for folder in PurePosixPath(name).parent.parts:
        column, equals, value = folder.partition("=")
        if equals and column not in table.column_names:
            text = "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            table = table.append_column(column, pa.repeat(text, len(table)))
    return table


def _grid_from_json(text: str, layouts: Sequence[Layout]) -> Grid:
    records, broken = _json_records(text)
    objects = [record for record in records if isinstance(record, dict)]
    broken += [BrokenRow("not a JSON object", json.dumps(record)) for record in records if not isinstance(record, dict)]
    flat = pd.json_normalize(objects)
    grid = grid_from_rows(
        [list(flat.columns), *flat.astype(object).where(flat.notna(), None).to_numpy().tolist()], layouts
    )
    grid.broken = broken
    return grid


def _json_records(text: str) -> tuple[list[Any], list[BrokenRow]]:
    """Read an array of objects, an object that wraps one such array, or one object per line."""
    # Long ids must not pass through a float.
    decode = json.JSONDecoder(parse_int=str).decode
    try:
        document = decode(text)
    except json.JSONDecodeError as whole_file_error:
        records, broken = [], []
        for line in filter(str.strip, io.StringIO(text, newline=None)):
            try:
                records.append(decode(line))
            except json.JSONDecodeError:
                broken.append(BrokenRow("not valid JSON", line.rstrip()))
        if len(broken) >= sum(isinstance(record, dict) for record in records):
            raise ProcriskError(f"it is not valid JSON. {whole_file_error}.") from None
        return records, broken
    if isinstance(document, dict):
        arrays = [
            inner for inner in document.values() if isinstance(inner, list) and inner and isinstance(inner[0], dict)
        ]
        document = max(arrays, key=len, default=[document])
    return (document if isinstance(document, list) else [document]), []
