import pytest

from procrisk import ProcriskError, Settings, load_settings


def test_set_overrides_the_file_and_keeps_the_rest_of_a_section(tmp_path):
    config = tmp_path / "settings.yaml"
    config.write_text("seed: 3\ncontracts: one.csv\ncolumns:\n  buyer: Agency\nspark:\n  ui.enabled: false\n")
    settings = load_settings(config, ["seed=4", "columns.amount=Total: net", "spark.sql.shuffle.partitions=8"])
    assert (settings.seed, settings.contracts) == (4, ["one.csv"])
    assert settings.columns == {"buyer": "Agency", "amount": "Total: net"}
    assert settings.spark == {"ui.enabled": False, "sql.shuffle.partitions": "8"}


def test_all_problems_are_reported_at_once():
    with pytest.raises(ProcriskError) as raised:
        load_settings(None, ["lerner=lightgbm", "folds=1", "mlflow.tracking_url=x"])
    for part in ('did you mean "learner"', "folds is '1'", 'did you mean "mlflow.tracking_uri"'):
        assert part in str(raised.value)


@pytest.mark.parametrize("content", ["- a list", "key: [unclosed"])
def test_a_faulty_file_is_named(tmp_path, content):
    (tmp_path / "faulty.yaml").write_text(content)
    with pytest.raises(ProcriskError, match=r"faulty\.yaml"):
        load_settings(tmp_path / "faulty.yaml")


def test_a_lake_argument_replaces_a_configured_schema():
    settings = Settings(schema="main.audit").overridden(lake="here")
    assert (settings.lake, settings.catalog_schema) == ("here", None)
