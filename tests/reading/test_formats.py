import gzip
import io
import json
import random
import zipfile
from datetime import date

import pandas as pd
import pytest

from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.reading import formats
from tests.support import column, read

ROWS = pd.DataFrame(
    {
        "contract_id": [1001, 1002],
        "buyer": ["Secretaría del Añil"] * 2,
        "supplier": ["Peña Ficticia", "Ñandú Ficticio"],
        "amount": [1.234, 2000.0],
        "start_date": [date(2020, 1, 2), date(2020, 3, 4)],
    }
)
CSV = ROWS.to_csv(index=False)
RECORDS = json.loads(ROWS.astype({"start_date": str}).to_json(orient="records"))


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook():
    content = io.BytesIO()
    with pd.ExcelWriter(content) as writer:
        pd.DataFrame({"About": ["Purchases"]}).to_excel(writer, sheet_name="Notes")
        ROWS.to_excel(writer, sheet_name="Data", index=False, startrow=2)
    return content.getvalue()


FILES = {
    **{f"{encoding}.csv": CSV.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "cp1252", "utf-16")},
    "packed.CSV.gz": gzip.compress(CSV.encode("cp1252")),
    "packed.zip": zipped({"a/rows.csv": CSV, "README.txt": "About", "__MACOSX/._rows.csv": "\0"}),
    "book.xlsx": workbook(),
    "book.zip": zipped({"book.xlsx": workbook()}),
    "array.json": json.dumps(RECORDS),
    "wrapped.json": json.dumps({"total": 2, "data": RECORDS}),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "rows.parquet": ROWS.to_parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_rows(name):
    found = read(contract_reader, FILES[name], name)
    assert [
        (row["contract_code"], row["supplier_name"], row["amount"], row["start_date"]) for row in found["accepted"]
    ] == [
        ("1001", "Peña Ficticia", 1.234, date(2020, 1, 2)),
        ("1002", "Ñandú Ficticio", 2000, date(2020, 3, 4)),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_short_spanish_files_keep_their_letters(encoding):
    pick = random.Random(0)
    for _ in range(150):
        names = [
            "Z" + "".join(pick.choices("AEIOULMNRSaeiolmnrs  ÑñÁÉÍÓÚáéíóú", k=12)) + "z"
            for _ in range(pick.randint(1, 4))
        ]
        text = "buyer,supplier,amount,year\n" + "".join(f"Town,{name},1,2020\n" for name in names)
        assert column(read(contract_reader, text.encode(encoding))["accepted"], "supplier_name") == names


def test_a_broken_json_line_costs_only_itself():
    found = read(contract_reader, FILES["lines.jsonl"] + '\n{"buyer": "cut', "lines.jsonl")
    assert (len(found["accepted"]), column(found["rejected"], "raw")) == (2, ['{"buyer": "cut'])


def test_a_parquet_partition_is_a_column():
    found = read(contract_reader, ROWS.drop(columns="start_date").to_parquet(), "/rows/year=2019/part-0.parquet")
    assert column(found["accepted"], "year") == [2019, 2019]


@pytest.mark.parametrize("name", ["packed.CSV.gz", "packed.zip", "book.xlsx", "rows.parquet", "array.json"])
def test_a_truncated_file_is_an_error_that_names_it(name):
    found = read(contract_reader, FILES[name][:-25], name)
    assert found["accepted"] == []
    assert found["error"][0]["reason"].startswith(f"{name}: ")


@pytest.mark.parametrize(("name", "limit"), [("packed.CSV.gz", "MAX_FILE_BYTES"), ("packed.zip", "MAX_ARCHIVE_BYTES")])
def test_the_size_limit_holds_after_unpacking(monkeypatch, name, limit):
    monkeypatch.setattr(formats, limit, 50)
    assert "over the limit" in read(contract_reader, FILES[name], name)["error"][0]["reason"]


@pytest.mark.parametrize("name", ["packed.zip", "book.xlsx", "rows.parquet"])
def test_all_that_a_file_unpacks_to_has_a_limit(monkeypatch, name):
    monkeypatch.setattr(formats, "MAX_UNPACKED_BYTES", 50)
    assert read(contract_reader, FILES[name], name)["error"][0]["reason"].count(": it unpacks to over") == 1


def test_a_field_has_a_limit_in_every_format():
    found = read(contract_reader, ROWS.assign(title=["x" * 131_073, "é" * 131_072]).to_parquet(), "rows.parquet")
    assert (len(found["accepted"]), column(found["rejected"], "reason")) == (
        1,
        ["a field is longer than 131,072 characters"],
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_file_read_in_blocks_gives_what_it_gives_whole(monkeypatch, encoding):
    odd = {0: '"two\nlines"', 200: '"never closed', 400: ' "spaced"', 600: "x\n,,,,", 800: '"closed"late"'}
    lines = (
        f"Buyer,Ñandú {n},{n if n % 97 else 'x'},2020,{odd.get((n + 150) % 1_000, 'plain')}" for n in range(1, 6_000)
    )
    content = "\n".join(["buyer,supplier,amount,year,title", *lines]).encode(encoding)
    whole = read(contract_reader, content)
    monkeypatch.setattr(formats, "BLOCK_BYTES", 3_000)
    assert read(contract_reader, content) == whole
    assert len(whole["accepted"]) + len(whole["rejected"]) == 5_999
    assert 'Buyer,Ñandú 4850,x,2020,"two\nlines"' in column(whole["rejected"], "raw")
