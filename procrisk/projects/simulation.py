"""Simulated projects in SICONV's layout, shaped like the paper's Table 3, with odd ones planted among the new."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from procrisk.errors import ProcriskError
from procrisk.reading.simulated import SIMULATED_PREFIX, clear_for_simulation
from procrisk.settings import PathLike

MIN_ROWS, MAX_ROWS = 200, 10_000_000
APPROVED, UNDER_REVIEW = "Prestação de Contas Aprovada", "Prestação de Contas em Análise"
# An odd project's id starts with its kind.
ODDITIES = ("inflated", "overdue", "amended", "refunded", "giant", "instant")
_NEW_SHARE, _ODD_SHARE = 0.25, 0.06
_ROWS_PER_FILE = 250_000


@dataclass(frozen=True)
class SimulatedProjects:
    projects: Path


def simulate_projects(rows: int, to: PathLike, seed: int = 0) -> SimulatedProjects:
    """Write `rows` approved projects into `<to>/projects`, and a quarter as many whose accounts are under review."""
    if not MIN_ROWS <= rows <= MAX_ROWS or seed < 0:
        raise ProcriskError(f"--rows must be from {MIN_ROWS:,} to {MAX_ROWS:,}, and --seed 0 or more.")
    folder = Path(to).expanduser().resolve() / "projects"
    clear_for_simulation(folder)
    random = np.random.default_rng(seed)
    projects = _usual(rows + int(_NEW_SHARE * rows), random)
    projects["status"] = np.where(projects.index < rows, APPROVED, UNDER_REVIEW)
    _plant(projects, projects.index[rows:][: int(_ODD_SHARE * _NEW_SHARE * rows)], random)
    for start in range(0, len(projects), _ROWS_PER_FILE):
        file = folder / f"{SIMULATED_PREFIX}siconv_convenio-{start // _ROWS_PER_FILE}.csv"
        _as_siconv(projects[start : start + _ROWS_PER_FILE], random).to_csv(file, sep=";", decimal=",", index=False)
    return SimulatedProjects(folder)


def _usual(rows: int, random: np.random.Generator) -> pd.DataFrame:
    planned = np.where(
        random.random(rows) < 0.25, random.choice([365, 730], rows), random.lognormal(np.log(555), 0.48, rows)
    ).clip(14, 1_968)
    amendments = random.negative_binomial(2, 0.525, rows).clip(0, 22)
    extensions = ((random.random(rows) < 0.125) * random.geometric(0.75, rows)).clip(0, 6)
    delay = random.gamma(random.binomial(amendments, 0.7) + extensions, 185)
    # Most grants are round sums, less the bank's fee, and a few are very large.
    rounded = random.choice([100, 150, 200, 250, 300, 400, 500], rows, p=[0.27, 0.2, 0.2, 0.12, 0.11, 0.04, 0.06]) * 975
    free = random.lognormal(np.log(185_000), np.where(random.random(rows) < 0.07, 1.7, 0.65))
    government = np.where(random.random(rows) < 0.45, rounded, free).clip(15_000, 69_500_000)
    returned = (random.random(rows) < 0.56) * government * random.lognormal(np.log(0.0016), 2.1, rows).clip(0, 0.6)
    return pd.DataFrame(
        {
            "id": [f"S{number:08}" for number in range(rows)],
            "planned": planned,
            "actual": (planned + delay).clip(24, 4_019),
            "total": government * (1 + random.lognormal(np.log(0.07), 1, rows).clip(0, 2)),
            "government": government,
            "returned": returned,
            "amendments": amendments,
            "extensions": extensions,
        }
    )


def _plant(projects: pd.DataFrame, odd: pd.Index, random: np.random.Generator) -> None:
    for place, kind in enumerate(ODDITIES):
        own = projects.loc[odd[place :: len(ODDITIES)]]
        size = random.uniform(1, 2, len(own))
        changes = {
            "inflated": {"total": own["total"] * 5 * size},
            "overdue": {"actual": own["planned"] * 5 * size, "amendments": 0, "extensions": 0},
            "amended": {"amendments": (25 * size).astype(int)},
            "refunded": {"returned": own["government"] * (0.8 + 0.1 * size)},
            "giant": {name: own[name] * 200 * size for name in ("total", "government")},
            "instant": {"actual": 7 * size},
        }[kind]
        projects.loc[own.index] = own.assign(id=f"{kind}-" + own["id"], **changes)


def _as_siconv(projects: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    calendar = pd.date_range("2008-01-01", periods=30_000).strftime("%d/%m/%Y").to_numpy()
    start = random.integers(0, 3_000, len(projects))
    return pd.DataFrame(
        {
            "NR_CONVENIO": projects["id"],
            "SIT_CONVENIO": projects["status"],
            "DIA_INIC_VIGENC_CONV": calendar[start],
            "DIA_FIM_VIGENC_CONV": calendar[start + projects["actual"].astype(int)],
            "DIA_FIM_VIGENC_ORIGINAL_CONV": calendar[start + projects["planned"].astype(int)],
            "QTD_TA": projects["amendments"].astype(str).replace("0", ""),
            "QTD_PRORROGA": projects["extensions"].astype(str).replace("0", ""),
            "VL_GLOBAL_CONV": projects["total"].round(2),
            "VL_REPASSE_CONV": projects["government"].round(2),
            "VL_SALDO_REMAN_TESOURO": projects["returned"].round(2),
        }
    )
