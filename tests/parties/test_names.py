import pytest

from procrisk.parties.names import name_key, tax_key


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
        ("कमल", "कमला"),
        ("---", "***"),
    ],
)
def test_different_names_stay_apart(one, other):
    assert name_key(one) != name_key(other)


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
