import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.reading.delimited import CUT_OFF
from tests.support import column, read

HEADER = "buyer,title,supplier,amount,year"


def suppliers_and_reasons(*lines):
    found = read(contract_reader, "\n".join([HEADER, *lines]))
    return column(found["accepted"], "supplier_name"), column(found["rejected"], "reason")


def test_quotes_hold_separators_and_line_breaks():
    found = read(contract_reader, f'{HEADER}\nTown,"Two\r\nlines, ""quoted""",Alfa,1,2020\n')
    assert column(found["accepted"], "title") == ['Two\r\nlines, "quoted"']


def test_bare_quotes_are_text():
    assert suppliers_and_reasons('Town,24" screen,Alfa,1,2020', 'Town,"Big" screen,Beta,1,2020') == (
        ["Alfa", "Beta"],
        [],
    )


@pytest.mark.parametrize("later_title", ["plain", '"quoted"', '"with, comma"', 'screen of 24"', '"two\nlines"'])
def test_an_unclosed_quote_costs_only_its_line(later_title):
    lines = ['Town,"never closed,Alfa,1,2020', "Town,plain,Beta,1,2020", f"Town,{later_title},Gama,1,2020"]
    assert suppliers_and_reasons(*lines) == (["Beta", "Gama"], ["a quote is never closed"])


def test_a_row_of_the_wrong_width_is_rejected_with_its_text():
    found = read(contract_reader, f"{HEADER}\nTown,x,Alfa, S.A.,1,2020\nTown,x,Beta,1,2020,,\nTown,x,Gama")
    assert column(found["accepted"], "supplier_name") == ["Beta"]
    assert column(found["rejected"], "raw") == ["Town,x,Alfa, S.A.,1,2020", "Town,x,Gama"]


def test_an_endless_line_costs_only_itself():
    assert suppliers_and_reasons(f"Town,{'x' * 200_000},Alfa,1,2020", "Town,x,Beta,1,2020") == (
        ["Beta"],
        ["a line is longer than 131,072 characters"],
    )


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", ",\t", ", "])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_separators_titles_and_empty_rows_change_nothing(separator, line_end):
    rows = [
        ["Purchases, 2020"],
        [],
        ["BUYER", "Supplier ", "amount", "year"],
        [""] * 4,
        ["Town", "Alfa", "5", "2020"],
        [],
    ]
    found = read(contract_reader, line_end.join(separator.join(row) for row in rows))
    assert [(row["supplier_name"], row["amount"]) for row in found["accepted"]] == [("Alfa", 5)]
    assert found["rejected"] == []


@pytest.mark.parametrize("last_line", ["Town,x,Be", 'Town,"x'])
def test_a_file_that_was_cut_off_says_so(last_line):
    assert suppliers_and_reasons("Town,x,Alfa,1,2020", last_line) == (["Alfa"], [CUT_OFF])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text('ab ,;"\n\ré', max_size=8), min_size=1, max_size=6),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_regular_and_irregular_lines_come_back_whole_and_in_order(titles, quoting):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(["Town", title, f"S{n}", 1, 2020] for n, title in enumerate(titles))
    found = read(contract_reader, f"{HEADER}\n{text.getvalue()}")["accepted"]
    assert [(row["supplier_name"], row["title"]) for row in found] == [
        (f"S{n}", title.strip() or None) for n, title in enumerate(titles)
    ]
