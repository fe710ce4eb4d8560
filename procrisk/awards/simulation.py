"""Simulated USAspending archives and exclusions. They have the shape of the real data, and none of its facts."""

import io
import math
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from procrisk.errors import ProcriskError
from procrisk.reading.simulated import SIMULATED_PREFIX, clear_for_simulation
from procrisk.settings import PathLike

MIN_ROWS, MAX_ROWS = 2_000, 20_000_000
_YEARS = range(2016, 2021)
_FIRST_DAY = np.datetime64(f"{_YEARS[0] - 1}-10-01")
_DAYS = (np.datetime64(f"{_YEARS[-1]}-10-01") - _FIRST_DAY).astype(int)
_TRANSACTIONS_PER_AWARD = 2.3
# The present layout has this many columns, in about 2,200 bytes a row. Those that procrisk ignores are filler here.
_COLUMNS, _FILLERS = 297, 500
_FILLER_CELLS = ("f", "f", "f", "t", "", "", "N", "X", "NOT APPLICABLE", "20471", '"SIMULATED TEXT, WITH A COMMA"')
_ROWS_AT_ONCE = 50_000
# Each code's share of the awards, and what it adds to the log-odds of an overrun.
_CODES: dict[str, dict[str, tuple[float, float]]] = {
    "type_of_contract_pricing_code": {
        "J": (0.88, 0),
        "K": (0.03, 1),
        "U": (0.03, 1),
        "Y": (0.03, 1.2),
        "Z": (0.03, 1.5),
    },
    "product_or_service_code": {
        "7030": (0.3, -1),
        "6640": (0.2, -1),
        "R425": (0.3, 0.6),
        "Z2AA": (0.15, 0.3),
        "W023": (0.05, 1.5),
    },
    "extent_competed_code": {"A": (0.45, 0), "F": (0.3, 0), "C": (0.15, 0), "G": (0.1, 0)},
    "solicitation_procedures_code": {"MAFO": (0.4, 0), "SP1": (0.4, 0), "NP": (0.2, 0)},
    "type_of_set_aside_code": {"NONE": (0.6, 0), "SBA": (0.3, 0), "WOSB": (0.05, 0), "8AN": (0.05, 0)},
    "commercial_item_acquisition_procedures_code": {"A": (0.7, 0), "D": (0.3, 0)},
    "performance_based_service_acquisition_code": {"X": (0.6, 0), "N": (0.25, 0), "Y": (0.15, 0)},
    "contracting_officers_determination_of_business_size_code": {"S": (0.6, 0), "O": (0.4, 0)},
    "naics_code": {"541330": (0.4, 0), "334111": (0.35, 0), "236220": (0.25, 0)},
    "woman_owned_business": {"f": (0.85, 0), "t": (0.15, 0)},
}


@dataclass(frozen=True)
class SimulatedAwards:
    awards: Path
    exclusions: Path


def simulate_awards(rows: int, to: PathLike, seed: int = 0) -> SimulatedAwards:
    """Write `rows` transactions into `<to>/awards`, one archive a fiscal year, and a list into `<to>/exclusions`."""
    if not MIN_ROWS <= rows <= MAX_ROWS or seed < 0:
        raise ProcriskError(f"--rows must be from {MIN_ROWS:,} to {MAX_ROWS:,}, and --seed 0 or more.")
    files = SimulatedAwards(Path(to).expanduser() / "awards", Path(to).expanduser() / "exclusions")
    clear_for_simulation(files.awards, files.exclusions)
    random = np.random.default_rng(seed)
    awards = _awards(math.ceil(rows / _TRANSACTIONS_PER_AWARD), random)
    changes = _transactions(awards, rows, random)
    for year, own in changes.groupby("action_date_fiscal_year"):
        _write_archive(files.awards / f"{SIMULATED_PREFIX}{year}.zip", awards, own, random)
    vendors = awards.drop_duplicates("recipient_uei").sample(frac=0.02, random_state=seed)
    starts = (_FIRST_DAY + random.integers(0, _DAYS + 700, len(vendors))).astype(str)
    listed = {"name": vendors["recipient_name"], "uei": vendors["recipient_uei"], "starts_on": starts}
    pd.DataFrame(listed).to_csv(files.exclusions / f"{SIMULATED_PREFIX}exclusions.csv", index=False)
    return files


def _awards(count: int, random: np.random.Generator) -> pd.DataFrame:
    vendors, offices = max(20, count // 12), max(5, round(count**0.45))
    vendor, office = (vendors * random.random(count) ** 2).astype(int), random.integers(0, offices, count)
    day, days = random.integers(0, _DAYS, count), np.exp(random.normal(5.3, 1, count)).astype(int) + 1
    planned = np.exp(random.normal(11, 1.6, count)).round(2)
    risk = (
        -3.3
        + 0.6 * np.log(days / 200)
        + random.normal(0, 0.6, vendors)[vendor]
        + random.normal(0, 0.5, offices)[office]
    )
    codes = {}
    for name, choices in _CODES.items():
        shares, effects = np.array(list(choices.values())).T
        chosen = random.choice(len(choices), count, p=shares)
        codes[name], risk = np.array(list(choices), object)[chosen], risk + effects[chosen]
    is_order, bureau = random.random(count) < 0.55, pd.Series(9900 + office % 12).astype(str)
    uei, office_code = (
        "SIM" + pd.Series(vendor).astype(str).str.zfill(9),
        "99" + pd.Series(office).astype(str).str.zfill(4),
    )
    number = office_code + np.where(is_order, "16F", "16P") + pd.Series(range(count)).astype(str).str.zfill(8)
    parent = ("99000015D" + uei.str[4:]).where(is_order, "")
    parts = [number, bureau, parent.replace("", "-NONE-"), np.where(is_order, "9900", "-NONE-")]
    return pd.DataFrame(
        {
            "day": day,
            "days": days,
            "planned": planned,
            "base": (planned * np.where(random.random(count) < 0.2, 0.4, 1)).round(2),
            "growth": np.where(random.random(count) < expit(risk), 0.3 + random.exponential(0.6, count), 0),
            "contract_award_unique_key": pd.Series("CONT_AWD", range(count)).str.cat(
                [pd.Series(p) for p in parts], "_"
            ),
            "award_id_piid": number,
            "parent_award_id_piid": parent,
            "period_of_performance_start_date": (_FIRST_DAY + day).astype(str),
            "period_of_performance_current_end_date": (_FIRST_DAY + day + days).astype(str),
            "period_of_performance_potential_end_date": (_FIRST_DAY + day + days).astype(str),
            "awarding_sub_agency_code": bureau,
            "awarding_office_code": office_code,
            "recipient_uei": uei,
            "recipient_name": "SIMULATED VENDOR " + uei.str[3:] + " LLC",
            "recipient_parent_uei": uei.where(vendor % 5 > 0, "SIMPARENT001"),
            "award_type_code": np.where(is_order, "C", "B"),
            "number_of_offers_received": random.geometric(0.4, count),
            **codes,
        }
    )


def _transactions(awards: pd.DataFrame, rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Each award, and modifications that share out its options and its growth. Those after the last year are unseen."""
    weight = 1 + 3 * (awards["growth"] > 0).to_numpy()
    owner = random.choice(len(awards), 2 * rows, p=weight / weight.sum())
    day = (
        awards["day"].to_numpy()[owner] + 1 + (awards["days"].to_numpy()[owner] * random.random(len(owner))).astype(int)
    )
    drawn = np.flatnonzero(day < _DAYS)[rows - len(awards) - 1] + 1
    owner, day = owner[:drawn], day[:drawn]
    own, share = awards[["planned", "base", "growth"]].iloc[owner], 1 / np.bincount(owner)[owner]
    ceiling = own["planned"] * own["growth"] * share
    added = {"day": day, "ceiling": ceiling, "value": ceiling + (own["planned"] - own["base"]) * share}
    first = {"day": awards["day"], "ceiling": awards["planned"], "value": awards["base"]}
    changes = pd.concat([pd.DataFrame(first), pd.DataFrame(added)]).round(2).sort_values("day", kind="stable")
    changes = changes[changes["day"] < _DAYS]
    by_award = changes.groupby(level=0)
    place, dates = by_award.cumcount(), pd.DatetimeIndex(_FIRST_DAY + changes["day"].to_numpy())
    return pd.DataFrame(
        {
            "modification_number": ("P" + place.astype(str).str.zfill(5)).where(place > 0, "0"),
            "transaction_number": 0,
            "federal_action_obligation": changes["value"],
            "base_and_exercised_options_value": changes["value"],
            "current_total_value_of_award": by_award["value"].cumsum().round(2),
            "base_and_all_options_value": changes["ceiling"],
            "action_date": dates,
            "action_date_fiscal_year": dates.year + (dates.month >= 10),
        }
    )


def _write_archive(path: Path, awards: pd.DataFrame, changes: pd.DataFrame, random: np.random.Generator) -> None:
    described = awards.drop(columns=["day", "days", "planned", "base", "growth"])
    names = [*described, *changes]
    names += [f"unused_{place}" for place in range(len(names), _COLUMNS)]
    fillers = [
        ",".join(random.choice(_FILLER_CELLS, _COLUMNS - described.shape[1] - changes.shape[1]))
        for _ in range(_FILLERS)
    ]
    changes = changes.sample(frac=1, random_state=random)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for first in range(0, len(changes), 1_000_000):
            with io.TextIOWrapper(
                archive.open(f"{path.stem}-{first // 1_000_000 + 1}.csv", "w", force_zip64=True)
            ) as file:
                file.write(f"{','.join(names)}\n")
                for start in range(first, min(first + 1_000_000, len(changes)), _ROWS_AT_ONCE):
                    own = changes[start : start + _ROWS_AT_ONCE]
                    lines = pd.concat([described.loc[own.index], own], axis=1).to_csv(index=False, header=False)
                    file.write(
                        "".join(
                            f"{line},{fillers[award % _FILLERS]}\n"
                            for line, award in zip(lines.splitlines(), own.index, strict=True)
                        )
                    )
