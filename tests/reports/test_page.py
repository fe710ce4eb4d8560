import pandas as pd

from procrisk.reports.page import Report, Section
from procrisk.reports.plots import waterfall

MARKUP = '<script>alert("x")</script>'


def test_users_text_stays_text_in_the_page_and_its_spreadsheets():
    table = pd.DataFrame({MARKUP: [MARKUP, "=1+1"]})
    files = Report(MARKUP, [MARKUP], [Section("part", MARKUP, MARKUP, table, b"png")]).files()
    assert b"<script" not in files["report.html"]
    assert files["part.csv"].endswith(b"'=1+1")


def test_dollar_signs_are_no_formula_in_a_plot():
    assert waterfall({"$ \\bad{ $": 0.2, "other": -0.1}, "$ \\worse{ $", "score").startswith(b"\x89PNG")
