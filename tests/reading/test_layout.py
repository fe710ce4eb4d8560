from pathlib import Path

import pytest

from procrisk import ProcriskError
from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.reading.layout import load_layouts
from tests.support import column, read


def test_a_missing_column_names_the_setting_that_supplies_it():
    content = "DEPENDENCIA,PROVEEDOR_CONTRATISTA,FECHA_INICIO,Total\nTown,Alfa,2020-01-01,5"
    [error] = read(contract_reader, content, "contratos.csv")["error"]
    assert error["reason"].startswith('contratos.csv: no amount column. Looked for "Importe del contrato"')
    assert "columns.amount" in error["reason"]
    assert column(read(contract_reader, content, columns={"amount": "total"})["accepted"], "amount") == [5]


def test_a_user_can_add_a_layout():
    layout = Path(__file__).parents[2] / "conf/example-layout.yaml"
    content = "Department;Vendor;Net value;Order date;Route\nRoads;Alfa;1.250;01/02/2020;Waiver (urgent)"
    [row] = read(contract_reader, content, layouts=[layout])["accepted"]
    assert (row["amount"], str(row["start_date"]), row["procedure_type"], row["layout_currency"]) == (
        *(1250, "2020-02-01", "AD", "EUR"),
    )


def test_a_faulty_layout_is_named(tmp_path):
    (tmp_path / "mine.yaml").write_text("name: mine\ninput: contracts\ncolumns: {vendor: Vendor}")
    with pytest.raises(ProcriskError, match=r'mine\.yaml: no field is called "vendor"'):
        load_layouts("contracts", [str(tmp_path / "mine.yaml")])
