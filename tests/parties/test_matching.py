from datetime import date

import pytest

from procrisk.parties.corrections import Correction
from procrisk.parties.matching import Entry, Matcher, Spelling
from procrisk.parties.names import name_key

EARLY, LATE = date(2018, 1, 1), date(2020, 1, 1)
FIRM, OTHER_FIRM, PERSON = "Papelería Ficticia SA", "Otra Inventada SA", "Juan Ficticio Pérez"
PERSONS_ID = "ZZZZ991399AB1"


def entry(name=FIRM, tax_id=None, status="sanctioned", on=EARLY, list="SAT"):
    return Entry(name, tax_id, list, None, on, None, None, None, "file", status, name_key(name), tax_id)


def bases(entries, name=FIRM, tax_id=None, is_shared=False, corrections=()):
    spelling = Spelling(name, name_key(name), tax_id, is_shared)
    return sorted(Matcher(entries).findings([spelling], corrections).values())


@pytest.mark.parametrize(
    ("entries", "supplier", "expected"),
    [
        ([entry(OTHER_FIRM, "T1")], {"tax_id": "T1"}, ["tax_id"]),
        ([entry("PAPELERIA FICTICIA, S.A. DE C.V.")], {"tax_id": "T1"}, ["name"]),
        ([entry(tax_id="T1")], {}, ["name"]),
        ([entry(tax_id="T2")], {"tax_id": "T1"}, ["other_tax_id"]),
        ([entry()], {"tax_id": "T1", "is_shared": True}, ["shared_name"]),
        ([entry(tax_id="T1"), entry(tax_id="T2")], {}, ["shared_name"] * 2),
        ([entry(PERSON)], {"name": PERSON}, ["person_name"]),
        ([entry("Zorblax Quux", PERSONS_ID)], {"name": "Zorblax Quux"}, ["person_name"]),
        ([entry(PERSON, PERSONS_ID)], {"name": PERSON, "tax_id": PERSONS_ID}, ["tax_id"]),
        ([entry(f"{PERSON} SA de CV")], {"name": PERSON}, ["similar_name"]),
        ([entry("Pérez Ficticio Juan")], {"name": PERSON}, ["similar_name"]),
        ([entry("Papelería Fictisia SA")], {}, ["similar_name"]),
        ([entry("Bapelería Ficticia SA")], {}, ["similar_name"]),
        ([entry("Papelería Fictisia SA", "T2")], {"tax_id": "T1"}, []),
        ([entry(OTHER_FIRM)], {}, []),
        ([entry("Papelería Ficticia S de RL")], {}, ["name"]),
        ([entry("Papelería Ficticia GmbH")], {}, ["other_legal_form"]),
        ([entry("No disponible")], {"name": "NO DISPONIBLE"}, []),
        ([entry("Juan Pérez López (Papelería)")], {"name": "Juan Pérez López (Papelería)"}, ["person_name"]),
    ],
)
def test_the_basis_of_a_link(entries, supplier, expected):
    assert bases(entries, **supplier) == expected


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([entry(status="presumed")], ["presumed"]),
        ([entry(status="cleared")], []),
        ([entry(), entry(status="cleared", on=LATE)], []),
        ([entry(on=LATE), entry(status="cleared", on=None)], []),
        ([entry(on=None), entry(status="cleared")], []),
        ([entry(on=LATE), entry(status="cleared")], ["name"]),
        ([entry(list="SFP"), entry(status="cleared", on=LATE)], ["name"]),
        ([entry(), entry(status="acquitted", on=LATE)], ["name"]),
        ([entry(tax_id="T1"), entry(tax_id="T2", status="cleared", on=LATE)], ["tax_id"]),
    ],
)
def test_a_lists_last_word_counts(entries, expected):
    assert bases(entries, tax_id="T1") == expected


def test_a_namesakes_clearing_leaves_a_confirmed_match():
    entries = [entry(PERSON, PERSONS_ID), entry(PERSON, "ZZZZ991399AB2", "cleared", LATE)]
    assert bases(entries, PERSON, corrections=[Correction("confirm", PERSON, PERSONS_ID)]) == ["correction"]


def test_corrections_override_matches_and_near_misses():
    assert bases([entry(PERSON)], PERSON, corrections=[Correction("confirm", PERSON, PERSON)]) == ["correction"]
    assert bases([entry(tax_id="T1")], tax_id="T1", corrections=[Correction("reject", "T1", "T1")]) == []
    assert bases([entry(), entry(list="SFP")], corrections=[Correction("reject", FIRM, None)]) == []
    assert bases([entry()], corrections=[Correction("reject", FIRM, OTHER_FIRM)]) == ["name"]


@pytest.mark.parametrize("length", [11, 12, 13, 24, 25, 26])
def test_one_slip_anywhere_in_a_name_is_a_near_miss(length):
    name = "BCDFGHJKLMNPQRSTVWXYZ12345"[:length]
    slips = [
        name[:place] + letter + name[place + skip :]
        for place in range(length)
        for letter, skip in (("A", 0), ("A", 1), ("", 1))
    ]
    assert [bases([entry(f"{name} SA")], f"{slip} SA") for slip in slips] == [["similar_name"]] * len(slips)
