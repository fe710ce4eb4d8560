"""Simulated CompraNet files and a sanction list. They have the shape of the real data, and none of its facts."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from procrisk.corruption.simulation.market import Market
from procrisk.errors import ProcriskError
from procrisk.reading.simulated import SIMULATED_PREFIX, clear_for_simulation
from procrisk.settings import PathLike

MIN_ROWS, MAX_ROWS = 1_000, 1_000_000_000
_YEARS = range(2013, 2021)
_MOST_ROWS_PER_FILE = 200_000
_FEWEST_ROWS_PER_YEAR = 10_000
_HEADER_OF_2018 = (
    "Orden de gobierno,Siglas de la Institución,Institución,Clave de la UC,Nombre de la UC,Responsable de la UC,"
    "Código del expediente,Referencia del expediente,Clave CUCOP,Título del expediente,Plantilla del expediente,"
    "Fundamento legal,Número del procedimiento,Fecha de fallo,Fecha de publicación,Fecha de apertura,"
    "Carácter del procedimiento,Tipo de contratación,Tipo de procedimiento,Forma de participación,"
    "Código del contrato,Núm. de control del contrato,Título del contrato,Descripción del contrato,"
    "Fecha de inicio del contrato,Fecha de fin del contrato,Importe del contrato,Moneda del contrato,"
    "Estatus del contrato,Convenio modificatorio,Clave del programa federal,Fecha de firma del contrato,"
    "Contrato marco,Compra consolidada,Contrato plurianual,Clave de cartera SHCP,Folio en el RUPC,RFC,"
    "Proveedor o contratista,Estratificación de la empresa,Clave del país de la empresa,RFC verificado en el SAT,"
    "Crédito externo,Organismo financiero,Dirección del anuncio"
)


@dataclass(frozen=True)
class SimulatedFiles:
    contracts: Path
    sanctions: Path


def simulate(rows: int, to: PathLike, seed: int = 0) -> SimulatedFiles:
    """Write `rows` simulated contracts into `<to>/contracts`, and their sanction list into `<to>/sanctions`."""
    if not MIN_ROWS <= rows <= MAX_ROWS or seed < 0:
        raise ProcriskError(f"--rows must be from {MIN_ROWS:,} to {MAX_ROWS:,}, and --seed 0 or more.")
    files = SimulatedFiles(Path(to).expanduser() / "contracts", Path(to).expanduser() / "sanctions")
    clear_for_simulation(files.contracts, files.sanctions)
    years = _YEARS[-int(np.clip(rows // _FEWEST_ROWS_PER_YEAR, 2, len(_YEARS))) :]
    regions = math.ceil(rows / len(years) / _MOST_ROWS_PER_FILE)
    market = Market(rows, seed)
    bounds = np.linspace(0, rows, len(years) * regions + 1).astype(int)
    for place in range(len(years) * regions):
        year, region = years[place // regions], place % regions
        contracts = market.contracts(year, region, range(bounds[place], bounds[place + 1]))
        name = f"{SIMULATED_PREFIX}contracts-{year}{f'-{region + 1}' if regions > 1 else ''}.csv"
        _write(contracts.reindex(columns=_HEADER_OF_2018.split(",")), files.contracts / name)
    _write(market.sanction_list(years), files.sanctions / f"{SIMULATED_PREFIX}sanctions.csv")
    return files


def _write(rows: pd.DataFrame, file: Path) -> None:
    rows.to_csv(file, index=False, encoding="cp1252", lineterminator="\r\n")
