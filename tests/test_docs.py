import re
from pathlib import Path

import pytest

import procrisk
from procrisk import Settings, load_settings
from procrisk.lake.tables import TABLES
from procrisk.lake.tables.dictionary import data_dictionary
from procrisk.reading.layout import load_layouts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
RECIPES = re.findall(r"```sql\n(.+?)```", (ROOT / "docs/cookbook.md").read_text(), re.DOTALL)


def test_every_setting_is_documented():
    page = (ROOT / "docs/settings.md").read_text()
    assert [key for key in Settings().model_dump(by_alias=True) if f"`{key}" not in page] == []


def test_every_table_is_documented():
    page = (ROOT / "docs/tables.md").read_text()
    assert [table.name for table in TABLES if f"`{table.name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_example_configurations_load():
    assert load_settings(ROOT / "conf/example.yaml").lake == "lake"
    assert load_layouts("contracts", [str(ROOT / "conf/example-layout.yaml")])[0].name == "Example purchase orders"


def test_the_dictionary_is_up_to_date():
    assert (ROOT / "docs/dictionary.md").read_text() == f"{data_dictionary()}\n"


@pytest.mark.parametrize("query", RECIPES, ids=lambda query: query[7:40])
def test_a_recipe_finds_as_many_rows_in_duckdb_as_in_spark(spark, finished_run, query):
    named = [table.name for table in TABLES if re.search(rf"(FROM|JOIN) {table.name}\b", query)]
    for name in named:
        spark.read.format("delta").load(str(finished_run[0] / name)).createOrReplaceTempView(name)
    assert len(procrisk.sql(query, lake=finished_run[0])) == len(spark.sql(query).collect()) > 0
