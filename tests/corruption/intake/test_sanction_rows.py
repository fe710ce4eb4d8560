import json
from datetime import date

from procrisk.corruption.intake.sanction_rows import sanction_reader
from tests.corruption.intake.test_contract_rows import OF_2018
from tests.support import column, read

SAT = """Información actualizada,,,,,,
Listado completo,,,,,,
No,RFC,Nombre del Contribuyente,Situación del contribuyente,Publicación página SAT presuntos,\
Publicación página SAT definitivos,Publicación página SAT sentencia favorable
1,ZZA991399AB1,"ALFA FICTICIA, S.A. // Nota",Definitivo,01/02/2017,05/06/2020 - 01/03/2018,
2,XXXXXXXXXXXX,BETA FICTICIA,Sentencia Favorable,01/02/2017,01/03/2018,02/04/2019
3,ZZC991399AB1,GAMA FICTICIA,Presunto,01/02/2017,,
4,ZZD991399AB1,DELTA FICTICIA,Desvirtuado,01/02/2017,,
5,ZZE991399AB1,EPSILON FICTICIA,,01/02/2017,,
"""


def test_only_definitivo_is_a_sanction():
    found = read(sanction_reader, SAT.encode("latin-1"))
    assert [(row["status"], row["kind"], row["listed_on"]) for row in found["accepted"]] == [
        ("sanctioned", "false invoicing", date(2020, 6, 5)),
        ("cleared", None, date(2019, 4, 2)),
        ("presumed", None, date(2017, 2, 1)),
        ("cleared", None, None),
    ]
    assert (found["accepted"][0]["name_key"], found["accepted"][1]["tax_key"]) == ("ALFAFICTICIA", None)
    assert "status" in found["rejected"][0]["reason"]


def test_a_sat_list_without_its_status_is_refused():
    [error] = read(sanction_reader, "RFC,Nombre del Contribuyente\nZZA991399AB1,Alfa")["error"]
    assert "no status column" in error["reason"]


def test_the_sfp_csv_tells_fines_from_debarments():
    content = (
        "PROVEEDOR O CONTRATISTA, \tSENTIDO DE RESOLUCION, \tFECHA DE NOTIFICACION, \tPLAZO\n"
        "ALFA,\tSANCIONATORIA CON MULTA,\t01/02/2014,\t\nBETA,\tSANCIONATORIA CON MULTA E INHABILITACIÓN,\t,\t1 AÑO\n"
        "GAMA,\t,\t,\tTRES MESES\nDELTA,\tABSOLUTORIA,\t,\t3 MESES\n"
    )
    rows = read(sanction_reader, content.encode("cp1252"))["accepted"]
    assert column(rows, "kind") == ["fine", "debarment", "debarment", None]
    assert (rows[0]["listed_on"], rows[3]["status"]) == (date(2014, 2, 1), "acquitted")


def test_the_sfp_json_has_tax_ids_and_dates():
    term = {"plazo_inha": "3 meses", "fecha_inicial": "2026-06-05", "fecha_final": "2026-09-05"}
    entry = {"rfc": "ZZA991399AB1", "nombre_razon_social": "ALFA\t", "multa": {"monto": "1"}, "plazo": term}
    [row] = read(sanction_reader, json.dumps([entry]), "sfp.json")["accepted"]
    assert (row["name"], row["tax_key"], row["list"], row["kind"]) == ("ALFA", "ZZA991399AB1", "SFP", "debarment")
    assert (row["listed_on"], row["ends_on"]) == (date(2026, 6, 5), date(2026, 9, 5))


def test_a_status_counts_in_any_layout():
    assert column(read(sanction_reader, "Proveedor,RFC,Multa,status\nAlfa,,1,cleared")["accepted"], "status") == [
        "cleared"
    ]


def test_a_plain_list_needs_only_names_or_only_tax_ids():
    rows = read(sanction_reader, 'Name\nAlfa, S.A.\n"Beta, S.C."\n')["accepted"]
    assert (column(rows, "name_key"), column(rows, "status")) == (["ALFA", "BETA"], ["sanctioned"] * 2)
    assert column(read(sanction_reader, "tax_id\nzza991399ab1")["accepted"], "tax_key") == ["ZZA991399AB1"]


def test_a_contract_file_does_not_pass_for_a_list():
    found = read(sanction_reader, OF_2018)
    assert (found["accepted"], len(found["error"])) == ([], 1)
