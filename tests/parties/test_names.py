import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from procrisk.parties.names import PERSON, buyer_key, name_key, tax_key


@pytest.mark.parametrize(
    "spelling",
    [
        "Papelería Ñandú Ficticia, S.A. de C.V.",
        "PAPELERIA  NANDU FICTICIA SA DE CV\t",
        "Papeleri\u0301a N\u0303andu\u0301 Ficticia S. de R. L. de C. V.",
        "“Papelería Ñandú-Ficticia” S A P I DE CV // Antes otra, S.C.",
        "Papelería Ñandú Ficticia Sociedad Anónima de Capital Variable",
        "papeleria nandu ficticia ltd.",
        "Papelería Ñandú Ficticia",
    ],
)
def test_spellings_of_one_name(spelling):
    assert name_key(spelling) == "PAPELERIANANDUFICTICIA"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Ficticia Rosa", "Ficticia Ro"),
        ("Ficticia 1 SA", "Ficticia 2 SA"),
        ("SA", "SC"),
        ("Grupo SL SA de CV", "Grupo AC SA de CV"),
        ("कमल", "कमला"),
        ("---", "***"),
    ],
)
def test_different_names_stay_apart(one, other):
    assert name_key(one) != name_key(other)


@pytest.mark.parametrize(
    ("name", "is_person"),
    [
        ("Juan Ficticio Pérez", True),
        ("PEREZ FICTICIO MARIA DE LOS ANGELES", True),
        ("Juan Ficticio Pérez, S.A. de C.V.", False),
        ("Constructora Ficticia Pérez", False),
        ("Zorblax Quux", False),
    ],
)
def test_a_persons_name_is_marked(name, is_person):
    assert name_key(name).startswith(PERSON) == is_person


def test_garbled_accents_are_repaired():
    assert name_key("Papelería Ñandú".encode().decode("cp1252")) == "PAPELERIANANDU"


def test_buyers_may_drop_small_words():
    assert buyer_key("Secretaría de la Función Ficticia") == buyer_key("SECRETARIA FUNCION FICTICIA")


def test_tax_ids_lose_case_and_punctuation():
    assert tax_key("zzz-991399 ab1") == "ZZZ991399AB1"


@pytest.mark.parametrize(
    "tax_id",
    [
        "XAXX010101000",
        "xexx010101000",
        "XXXXXXXXXXXX",
        "ZZZ99****AB1",
        "000000000",
        "999999999",
        "123456789",
        "SIN RFC",
    ],
)
def test_ids_that_identify_nobody(tax_id):
    assert tax_key(tax_id) is None


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.text("BDFGKMÑÁÉÍÓÚ", min_size=4, max_size=9), min_size=1, max_size=4),
    st.sampled_from([" SA DE CV", ", S.A. de C.V.", " S. A.", " S de RL de CV"]),
    st.sampled_from(
        [str.lower, str.title, lambda name: unicodedata.normalize("NFD", name), lambda name: name.replace(" ", "  ")]
    ),
)
def test_no_spelling_of_a_firm_changes_its_key(parts, form, respelled):
    assert name_key(respelled(" ".join(parts) + form)) == name_key(" ".join(parts) + " SA")


@settings(derandomize=True, deadline=None)
@given(st.text(min_size=1))
def test_any_name_has_a_key(name):
    assert name_key(name)
    assert buyer_key(name)
