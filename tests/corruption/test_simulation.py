import pandas as pd
import pytest

from procrisk import ProcriskError, simulate
from procrisk.corruption.intake.contract_rows import contract_reader
from procrisk.corruption.intake.sanction_rows import sanction_reader
from tests.support import read


def rows_in(folder, reader):
    return pd.DataFrame([row for file in folder.iterdir() for row in read(reader, file.read_bytes())["accepted"]])


def test_the_files_are_readable_skewed_and_called_simulated(simulated):
    contracts, entries = rows_in(simulated.contracts, contract_reader), rows_in(simulated.sanctions, sanction_reader)
    assert len(contracts) == contracts["contract_code"].nunique() == 6_000
    sanctioned = contracts["supplier_name_key"].isin(entries.query("status == 'sanctioned'")["name_key"])
    assert sanctioned.mean() == pytest.approx(0.022, abs=0.002)
    assert contracts["amount"].mean() > 3 * contracts["amount"].median()
    assert contracts["supplier_name"].str.startswith("SIMULADA").all()


def test_the_seed_decides_and_an_earlier_simulation_is_replaced(tmp_path):
    def content(rows, seed):
        return {file.name: file.read_bytes() for file in simulate(rows, tmp_path, seed).contracts.iterdir()}

    first = content(1_000, 1)
    assert content(1_000, 2) != first
    (tmp_path / "contracts/simulated-contracts-2013.csv").touch()
    assert content(1_000, 1) == first


def test_it_will_not_mix_with_real_files(tmp_path):
    (tmp_path / "contracts").mkdir()
    (tmp_path / "contracts/2020.csv").touch()
    with pytest.raises(ProcriskError, match="is not simulated"):
        simulate(1_000, tmp_path)
