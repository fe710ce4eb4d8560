from datetime import date

from procrisk.parties.identity import with_supplier_id
from procrisk.parties.labels import label_suppliers

EARLY, LATE = date(2018, 1, 1), date(2020, 1, 1)


def contracts(spark, *rows):
    found = spark.createDataFrame(
        [(*row, None) for row in rows], "supplier_name_key string, supplier_tax_key string, supplier_id string"
    )
    return with_supplier_id(found)


def test_a_name_joins_its_only_tax_id_and_two_tax_ids_never_merge(spark):
    rows = [("ALFA", "A1"), ("ALFA", None), ("ALPHA", "A1"), ("BETA", "B1"), ("BETA", "B2"), ("BETA", None)]
    ids = {(row.supplier_name_key, row.supplier_tax_key): row.supplier_id for row in contracts(spark, *rows).collect()}
    assert [ids[row] for row in rows[:5]] == ["A1", "A1", "A1", "B1", "B2"]
    assert ids["BETA", None].startswith("S-")


def test_who_is_sanctioned(spark):
    cases = {
        ("BYTAXID", "T1"): (True, [("SAT", "sanctioned", EARLY, "OTHERNAME", "T1")]),
        ("BYNAME", "T2"): (True, [("SFP", "sanctioned", None, "BYNAME", None)]),
        ("NOTAXID", None): (True, [("SAT", "sanctioned", EARLY, "NOTAXID", "T3")]),
        ("NAMESAKE", "T4"): (False, [("SAT", "sanctioned", EARLY, "NAMESAKE", "T40")]),
        ("PRESUMED", "T5"): (False, [("SAT", "presumed", EARLY, "PRESUMED", "T5")]),
        ("CLEARED", "T6"): (False, [("SAT", "sanctioned", EARLY, "X", "T6"), ("SAT", "cleared", LATE, "X", "T6")]),
        ("UNDATED", "T7"): (False, [("SAT", "sanctioned", LATE, "X", "T7"), ("SAT", "cleared", None, "X", "T7")]),
        ("RELISTED", "T8"): (True, [("SAT", "cleared", EARLY, "X", "T8"), ("SAT", "sanctioned", LATE, "X", "T8")]),
        ("TWOLISTS", "T9"): (True, [("SFP", "sanctioned", EARLY, "X", "T9"), ("SAT", "cleared", LATE, "X", "T9")]),
        ("TWOCASES", "T10"): (True, [("SFP", "sanctioned", EARLY, "X", "T10"), ("SFP", "acquitted", LATE, "X", "T10")]),
        ("UNLISTED", None): (False, []),
    }
    entries = [entry for _, own in cases.values() for entry in own]
    sanctions = spark.createDataFrame(
        entries, "list string, status string, listed_on date, name_key string, tax_key string"
    )
    suppliers = contracts(spark, *cases)
    labels = suppliers.join(label_suppliers(suppliers, sanctions), "supplier_id").collect()
    assert {row.supplier_name_key: row.sanctioned for row in labels} == {
        name: want for (name, _), (want, _) in cases.items()
    }
