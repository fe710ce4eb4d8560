from procrisk.units.cell_rows import cell_reader
from tests.support import read


def cells(content, **settings):
    found = read(lambda own: cell_reader(own, {"label": ["corrupt"]}, ["label"]), content, **settings)
    assert found["error"] == []
    rows = found["accepted"]
    values = [
        [text or number for number, text in zip(row["numbers"], row["texts"] + [None] * 9, strict=False)]
        for row in rows
    ]
    return [row["label"] for row in rows], dict(
        zip(rows[0]["names"], map(list, zip(*values, strict=True)), strict=True)
    )


def test_numbers_with_units_and_codes_read_as_they_are_meant():
    labels, columns = cells("corrupt;share;budget;code\n1;12,5%;R$ 1.234,56;01\nNA;,5;?;A1\n0;3%;R$ 7,00;b1")
    assert labels == ["1", None, "0"]
    assert columns == {"share": [12.5, 0.5, 3], "budget": [1_234.56, None, 7], "code": ["1", "A1", "B1"]}


def test_a_row_that_spells_the_labels_heading_is_no_header():
    assert cells(",corrupt,a\n0,Non Corrupt,5\n1,Corrupt,7") == (["Non Corrupt", "Corrupt"], {"a": [5, 7]})


def test_an_ignored_column_is_never_parsed():
    assert cells("corrupt,decree\n1,1.234", unit_risk={"ignore": "Decree"})[1] == {"decree": [None]}
