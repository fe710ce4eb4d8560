import pytest

from procrisk.projects.project_rows import amendment_reader, project_reader
from procrisk.projects.variables import VARIABLES
from tests.support import column, read

SICONV = (
    "NR_CONVENIO;SIT_CONVENIO;DIA_INIC_VIGENC_CONV;DIA_FIM_VIGENC_CONV;DIA_FIM_VIGENC_ORIGINAL_CONV;QTD_TA;QTD_PRORROGA;"
    "VL_GLOBAL_CONV;VL_REPASSE_CONV;VL_SALDO_REMAN_TESOURO\n"
    "1;Prestação de Contas Aprovada com Ressalvas;01/02/2020;01/02/2022;01/02/2021;2;;200000,5;195000;\n"
    "2;Prestação de Contas Rejeitada;01/02/2020;03/02/2020;02/02/2020;;1;R$ 1.000,00;900;N/D\n"
)


def values(row):
    return [row[name] for name in VARIABLES]


def test_siconv_gives_the_seven_variables():
    first, second = read(project_reader, SICONV.encode("cp1252"))["accepted"]
    assert values(first) == [366, 731, 200_000.5, 195_000, 0, 2, 0]
    assert values(second) == [1, 2, 1_000, 900, None, 0, 1]


@pytest.mark.parametrize(
    ("fit_on", "expected"),
    [([], [True, False]), (["all"], [True, True]), (["PRESTACAO DE CONTAS REJEITADA"], [False, True])],
)
def test_the_status_decides_what_is_fitted_on(fit_on, expected):
    assert (
        column(read(project_reader, SICONV, project_profiles={"fit_on": fit_on})["accepted"], "is_reference")
        == expected
    )


def test_a_column_that_the_file_lacks_is_unknown_and_not_zero():
    [row] = read(project_reader, "NR_CONVENIO;VL_GLOBAL_CONV;VL_REPASSE_CONV\n1;10;9\n")["accepted"]
    assert values(row) == [None, None, 10, 9, None, None, None]


def test_a_dash_is_zero_only_where_zero_is_possible():
    outcome = read(project_reader, "id,N1,N2,N3,N5\na,365,-,-,-\nb,-5,1,1,1\n")
    assert values(outcome["accepted"][0]) == [365, None, None, None, 0, None, None]
    assert column(outcome["rejected"], "reason") == ["planned days is negative"]


def test_an_amendment_is_an_extension_by_its_subject():
    rows = read(amendment_reader, "project_id,subject\n1,Prorrogação do prazo\n1,Troca de responsável\n1,\n")[
        "accepted"
    ]
    assert column(rows, "is_extension") == [True, False, False]


def test_a_row_of_totals_is_no_project():
    assert column(read(project_reader, "id,N1,N3\na,365,10\nTOTAL GERAL,,10\n")["rejected"], "reason") == [
        "a row of totals"
    ]
