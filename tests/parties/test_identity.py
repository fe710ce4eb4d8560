import pytest

from procrisk import ProcriskError
from procrisk.parties.aliases import (
    aliases_of,
    inherited_ids,
    taken_ids,
    updated_aliases,
    with_inherited_ids,
    without_taken_ids,
)
from procrisk.parties.corrections import Correction
from procrisk.parties.identity import resolve_suppliers
from procrisk.parties.names import name_key

PERSON, PERSONS_ID = "Juan Ficticio Pérez", "ZZZZ991399AB1"
SCHEMA = "published_supplier_id string, supplier_name string, supplier_name_key string, supplier_tax_key string"


def resolved(spark, rows, corrections=()):
    return resolve_suppliers(spark.createDataFrame([(None, n, name_key(n), t) for n, t in rows], SCHEMA), corrections)


def ids(rows):
    return {(row.supplier_name, row.given_tax_key): row.supplier_id for row in rows.collect()}


def test_who_is_one_supplier(spark):
    joined = [("Alfa", "A1"), ("Alfa SA", None), ("Alpha", "A1"), ("Beta", "B1"), ("Beta", "B2"), (PERSON, PERSONS_ID)]
    alone = [("Beta", None), (PERSON, None), *((f"Filler {n}", "F1") for n in range(11))]
    found = ids(resolved(spark, joined + alone))
    assert [found[row] for row in joined] == ["A1", "A1", "A1", "B1", "B2", PERSONS_ID]
    assert len({found[row] for row in alone if found[row].startswith("S-")}) == len(alone)


def test_corrections_merge_and_separate(spark):
    rows = [("Alfa", "A1"), ("Alfa", None), ("Beta", "B1"), ("Beta", "B2"), ("Gama", None), ("Delta", None)]
    corrections = [("separate", "alfa", None), ("merge", "Delta", "Gama"), ("merge", "Gama", "b-1")]
    found = ids(resolved(spark, rows, [Correction(*each) for each in corrections]))
    assert found["Alfa", None] != "A1"
    assert found["Gama", None] == found["Delta", None] == "B1"
    with pytest.raises(ProcriskError, match='2 suppliers are called "Beta"'):
        resolved(spark, rows, [Correction("merge", "Gama", "Beta")])


def test_one_published_id_does_not_merge_two_tax_ids(spark):
    rows = [
        ("7", "Alfa", "ALFA", "A1"),
        ("7", "Beta", "BETA", "B1"),
        ("8", "Gama", "GAMA", "G1"),
        ("8", "Gamma", "GAMMA", None),
    ]
    assert sorted(ids(resolve_suppliers(spark.createDataFrame(rows, SCHEMA))).values()) == ["8", "8", "A1", "B1"]


def test_an_id_stays_with_its_tax_id_when_a_namesake_arrives(spark):
    first = resolved(spark, [("Alfa", None)]).first().supplier_id
    earlier = spark.createDataFrame(
        [(alias, first, "A1") for alias in (first, "A1")], "alias string, supplier_id string, tax_key string"
    )
    new = resolved(spark, [("Alfa", "A1"), ("Alfa", "A2"), ("Alfa", None)])
    new = without_taken_ids(new, taken_ids(new, earlier)).localCheckpoint()
    found = ids(with_inherited_ids(new, inherited_ids(aliases_of(new), earlier)))
    assert found == {("Alfa", "A1"): first, ("Alfa", "A2"): "A2", ("Alfa", None): f"{first}-2"}


def test_ids_survive_new_data_but_never_pass_to_another_tax_id(spark):
    old = resolved(spark, [("Alfa", None), ("Beta", "B1"), ("Gama", "G1"), ("Gamma", None), ("Gone", None)])
    new = resolved(spark, [("Alfa", "A1"), ("Beta", "B2"), ("Gama", "G1"), ("Gamma", "G1")])
    earlier, aliases = aliases_of(old), aliases_of(new)
    inherited = inherited_ids(aliases, earlier).localCheckpoint()
    before = ids(old)
    assert list(
        map(ids(with_inherited_ids(new, inherited)).get, [("Alfa", "A1"), ("Beta", "B2"), ("Gamma", "G1")])
    ) == [*(before["Alfa", None], "B2", "G1")]
    updated = updated_aliases(with_inherited_ids(aliases, inherited), earlier).collect()
    now = {row.alias: row.supplier_id for row in updated}
    assert len(now) == len(updated)
    assert (now["A1"], now[before["Gamma", None]], now["B1"]) == (before["Alfa", None], "G1", "B1")
    assert now[before["Gone", None]] == before["Gone", None]
