import pytest

from procrisk.reading.changes import Source, is_meant, planned

HELD = [
    Source("/in/week-1.csv", "contracts", "one", "r", "a", removed_by="b"),
    Source("/in/week-2.csv", "contracts", "two", "r", "b"),
    Source("/in/town.csv", "contracts", "town", "r", "a"),
]
FOLDER = {"/in/week-1.csv": "one", "/in/week-2.csv": "two", "/in/town.csv": "town"}


@pytest.mark.parametrize(
    ("given", "options", "read", "dropped"),
    [
        (FOLDER, {}, [], []),
        (FOLDER, {"replaces": ["week-*"]}, [], []),
        ({"/elsewhere/copy.csv": "two"}, {}, [], []),
        ({"/in/a.csv": "new", "/in/b.csv": "new"}, {}, ["/in/a.csv"], []),
        ({"/in/town.csv": "mended"}, {}, ["/in/town.csv"], ["/in/town.csv"]),
        ({"/in/town.csv": "town"}, {"reading": "day first"}, ["/in/town.csv"], ["/in/town.csv"]),
        ({**FOLDER, "/in/week-3.csv": "three"}, {"replaces": ["week-*"]}, ["/in/week-3.csv"], ["/in/week-2.csv"]),
        ({**FOLDER, "/in/port.csv": "port"}, {"replaces": ["week-*"]}, ["/in/port.csv"], []),
        (
            {"/in/week-9.csv": "9", "/in/week-10.csv": "10"},
            {"replaces": ["week-*"]},
            ["/in/week-10.csv"],
            ["/in/week-2.csv"],
        ),
        ({**FOLDER, "/in/week-3.csv": "one"}, {"replaces": ["week-*"]}, ["/in/week-3.csv"], ["/in/week-2.csv"]),
        ({"/in/town.csv": "mended", "/in/backup.csv": "town"}, {}, ["/in/town.csv"], ["/in/town.csv"]),
        (FOLDER, {"replaces": ["week-2.csv"]}, [], ["/in/week-2.csv"]),
        ({"/in/week-1.csv": "one"}, {}, [], []),
        (
            {"/in/week-1.csv": "one"},
            {"replaces": ["week-2.csv"], "is_named_alone": True},
            ["/in/week-1.csv"],
            ["/in/week-2.csv"],
        ),
        ({"/in/town.csv": "town"}, {"replaces": ["/in/week-2.csv"]}, [], ["/in/week-2.csv"]),
        ({}, {"replaces": ["*"]}, [], []),
        (FOLDER, {"remove": ["town.csv"]}, [], ["/in/town.csv"]),
    ],
)
def test_what_is_read_and_what_is_dropped(given, options, read, dropped):
    change = planned(given, **{"reading": "r", "known": HELD, "replaces": [], "remove": [], **options})
    assert (sorted(change.to_read), sorted(change.dropped)) == (read, dropped)


@pytest.mark.parametrize(
    ("pattern", "is_match"),
    [("/in/a [1].csv", True), ("/in/", True), ("/in/*.csv", True), ("a [1].csv", True), ("/i", False), ("b*", False)],
)
def test_how_a_source_is_named(pattern, is_match):
    assert is_meant("/in/a [1].csv", [pattern]) == is_match
