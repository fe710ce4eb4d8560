from datetime import date

import pytest

from procrisk.corruption.intake.contract_rows import CATEGORIES, contract_reader
from tests.support import column, read

OLD = (
    "GOBIERNO,DEPENDENCIA,CARACTER,TIPO_CONTRATACION,TIPO_PROCEDIMIENTO,CODIGO_CONTRATO,FECHA_INICIO,FECHA_FIN,"
    "IMPORTE_CONTRATO,MONEDA,ESTRATIFICACION_MUC,PROVEEDOR_CONTRATISTA,ESTRATIFICACION_MPC\n"
    "GF,Town,Internacional bajo TLC,Obra Pública,Licitación Pública con OSD,7,"
    "2020-01-13,2020-02-01,1008560,USD,Micro,Alfa,Pequeña"
)
OF_2018 = (
    "Orden de gobierno,Siglas de la Institución,Institución,Carácter del procedimiento,Tipo de contratación,"
    "Tipo de procedimiento,Código del contrato,Fecha de inicio del contrato,Fecha de fin del contrato,"
    "Importe del contrato,Moneda del contrato,Proveedor o contratista,Estratificación de la empresa\n"
    "APF,T,Town,Internacional bajo Tratados,OBRA PUBLICA,01. Licitación Pública LAASSP,7,"
    '01/13/2020,2020/02/01,"1,008,560",USD,Alfa,PEQUEÑA'
)
OF_2023 = (
    "Orden de gobierno,Tipo de Institución,Institución,Tipo Procedimiento,Tipo de contratación,"
    "Carácter del procedimiento,Código del contrato,Fecha de inicio del contrato,"
    "Fecha de fin del contrato,Importe DRC,Moneda,"
    "Monto sin imp./máximo,Moneda,rfc,Proveedor o contratista,Estratificación\n"
    "APF,X,Town,LICITACIÓN PÚBLICA,OBRA PÚBLICA,INTERNACIONAL BAJO LA COBERTURA DE TRATADOS,7,13/01/2020,"
    "2020-02-01 00:00:00 GMT,1008560.00,USD,5,EUR,,Alfa,PEQUEÑA"
)


@pytest.mark.parametrize("content", [OLD, OF_2018, OF_2023])
def test_every_compranet_generation_gives_the_same_contract(content):
    [row] = read(contract_reader, content.encode("cp1252"))["accepted"]
    assert [row[name] for name in CATEGORIES] == ["APF", "ITLC", "OP", "LP", "PEQ"]
    assert (row["buyer_name"], row["supplier_name"], row["contract_code"]) == ("Town", "Alfa", "7")
    assert (row["start_date"], row["end_date"]) == (date(2020, 1, 13), date(2020, 2, 1))
    assert (row["amount"], row["currency"]) == (1008560, "USD")


def plain(field, *values, **settings):
    fields = {"buyer": "Town", "supplier": "Alfa", "amount": "1", "start_date": "2020-01-01"}
    rows = [{**fields, field: value} for value in values]
    return read(contract_reader, "\n".join([";".join(rows[0]), *(";".join(row.values()) for row in rows)]), **settings)


def test_the_opening_words_decide_the_procedure_and_unknown_ones_are_noted():
    spellings = ["Adjudicación directa por licitaciones públicas desiertas", "invitacion a cuando menos tres personas"]
    found = plain("procedure_type", *spellings, "Entre entes públicos", "ad", "", "Lottery")
    assert column(found["accepted"], "procedure_type") == ["AD", "I3P", "OTHER", "AD", None, None]
    assert '"Lottery"' in found["note"][0]["reason"]


def test_each_rejection_has_its_reason():
    found = plain("amount", "0", "", "twelve", "-5", "1e999")
    assert column(found["accepted"], "amount") == [0]
    assert column(found["rejected"], "reason") == [
        *("no amount", "the amount is not a number", "the amount is negative", "the amount is 1e+15 or more")
    ]
    assert column(plain("start_date", "", "soon")["rejected"], "raw") == ["Town;Alfa;1;", "Town;Alfa;1;soon"]


def test_the_rest_of_a_column_settles_an_ambiguous_value():
    assert plain("start_date", "01/02/2020", "13/02/2020")["accepted"][0]["start_date"] == date(2020, 2, 1)
    assert plain("start_date", "01/02/2020", "02/13/2020")["accepted"][0]["start_date"] == date(2020, 1, 2)
    assert column(plain("amount", "1.234", "5,5")["accepted"], "amount") == [1234, 5.5]


@pytest.mark.parametrize(
    ("field", "values", "setting", "choice", "expected"),
    [
        ("start_date", ["01/02/2020"], "date_order", "month_first", date(2020, 1, 2)),
        ("start_date", ["01/02/2020", "13/02/2020", "02/13/2020"], "date_order", "day_first", date(2020, 2, 1)),
        ("start_date", ["19-03-25"], "date_order", "day_first", date(2025, 3, 19)),
        ("amount", ["1.234", "20"], "decimal_mark", "comma", 1234),
    ],
)
def test_what_nothing_settles_is_never_guessed(field, values, setting, choice, expected):
    [error] = plain(field, *values)["error"]
    assert f'"{values[0]}" in column "{field}"' in error["reason"]
    assert f"{setting}={choice}" in error["reason"]
    assert plain(field, *values, **{setting: choice})["accepted"][0][field] == expected


def test_a_setting_outweighs_a_slip_but_not_a_whole_file():
    assert plain("amount", "1.500", "12.5", decimal_mark="comma")["accepted"][0]["amount"] == 1500
    assert (
        plain("amount", "1.500", *(f"{n}.5" for n in range(10)), decimal_mark="comma")["accepted"][0]["amount"] == 1.5
    )


def test_a_stray_byte_garbles_no_name():
    content = OF_2018.replace("Alfa", "Peña").encode() + b"\n\xe9"
    [row] = read(contract_reader, content)["accepted"]
    assert (row["supplier_name"], row["supplier_size"]) == ("Peña", "PEQ")


def test_a_plain_files_unread_columns_are_named():
    assert "not read: Divisa" in plain("Divisa", "USD")["note"][0]["reason"]


def test_a_symbol_names_the_currency():
    assert column(plain("amount", "€5", "$5")["accepted"], "currency") == ["EUR", None]
