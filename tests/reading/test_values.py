from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procrisk.reading.values import cell_text, date_readings, number_readings, parse_year

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,008,560", (1008560, None)),
        ("1.234,5", (None, 1234.5)),
        ("$ 1 234,50", (None, 1234.5)),
        ("0,125", (None, 0.125)),
        ("1.234", (1.234, 1234)),
        ("1.5E+3", (1500, None)),
        ("１２", (12, 12)),
        ("1,23,4", (None, None)),
        ("about 12", (None, None)),
        ("inf", (None, None)),
    ],
)
def test_numbers(text, expected):
    assert number_readings(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("2022-02-13", "2022-02-13 00:00:00 GMT", "2022-02-13T23:59:59-06:00", "2022/02/13", "20220213", "44605"),
        *("13/02/2022", "2/13/2022 1:05 PM", "13.02.22", "13-Feb-22", "February 13th, 2022", "13 de febrero de 2022"),
    ],
)
def test_spellings_of_one_date(text):
    assert set(date_readings(text)) - {None} == {date(2022, 2, 13)}


@pytest.mark.parametrize("text", ["31/02/2022", "2022", "2022-02", "0001-01-01", "soon", "1/2/345"])
def test_what_is_not_a_date(text):
    assert date_readings(text) == (None, None)


def test_years():
    assert [parse_year(text) for text in ("2019", "2019.0", "2,019", "19", "2019.5")] == [2019, 2019, 2019, None, None]


def test_typed_cells_have_one_reading():
    assert [cell_text(cell) for cell in (12.0, 1.234, Decimal("1.234"), datetime(2020, 1, 2, 3), None)] == [
        *("12", "1.2340", "1.2340", "2020-01-02", "")
    ]


@seeded
@given(st.integers(0, 10**14))
def test_any_amount_survives_both_conventions(cents):
    written = f"{Decimal(cents) / 100:,.2f}"
    assert number_readings(written) == (cents / 100, None)
    assert number_readings(written.translate(str.maketrans(",.", ".,"))) == (None, cents / 100)


@seeded
@given(st.dates(date(1900, 1, 1), date(2100, 12, 31)))
def test_any_date_survives_both_orders(day):
    assert date_readings(f"{day:%d/%m/%Y}")[0] == date_readings(f"{day:%m/%d/%Y}")[1] == day


@seeded
@given(st.text() | st.text("0123456789-/.,: eE²"))
def test_no_text_makes_a_parser_fail(text):
    assert len(number_readings(text)) == len(date_readings(text)) == 2


@pytest.mark.parametrize("text", ["-$1,200.50", "($1,200.50)", "$(1,200.50)", "1,200.50-", "−1200.5"])
def test_accounting_formats_are_negative(text):
    assert number_readings(text)[0] == -1_200.5
