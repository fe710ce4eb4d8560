import pytest

from procrisk.text import without_secrets


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("s3a://KEY:ab/cd+e@bucket/lake", "s3a://bucket/lake"),
        ("postgresql://user:p@ss@host:5432/db", "postgresql://host:5432/db"),
        ("https://host/file.csv?signature=abc", "https://host/file.csv"),
        ("s3a://bucket/a@b.csv", "s3a://bucket/a@b.csv"),
    ],
)
def test_a_uri_loses_its_secrets_and_nothing_else(uri, shown):
    assert without_secrets(f"Cannot read {uri} today") == f"Cannot read {shown} today"
