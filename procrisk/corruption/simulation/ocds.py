"""Simulated OCDS: compiled releases with bids, and a sanction list. A few suppliers rig their tenders."""

from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

import orjson
import pandas as pd

from procrisk.corruption.simulation.files import MAX_ROWS, MIN_ROWS, SimulatedFiles
from procrisk.errors import ProcriskError
from procrisk.reading.simulated import SIMULATED_PREFIX, clear_for_simulation
from procrisk.settings import PathLike

_PROCESSES_PER_FILE, _PROCESSES_PER_SUPPLIER, _PROCESSES_PER_BUYER = 125_000, 8, 400
_RIGGING_EVERY, _DIVISIONS = 25, 40
_DAYS = [f"{date(2019, 1, 1) + timedelta(days)}T12:00:00Z" for days in range(2_200)]


def simulate_ocds(rows: int, to: PathLike, seed: int = 0) -> SimulatedFiles:
    """Write `rows` processes into `<to>/contracts` as JSON Lines, and their sanction list into `<to>/sanctions`."""
    if not MIN_ROWS <= rows <= MAX_ROWS or seed < 0:
        raise ProcriskError(f"--rows must be from {MIN_ROWS:,} to {MAX_ROWS:,}, and --seed 0 or more.")
    files = SimulatedFiles(Path(to).expanduser() / "contracts", Path(to).expanduser() / "sanctions")
    clear_for_simulation(files.contracts, files.sanctions)
    random, suppliers = Random(seed), max(500, rows // _PROCESSES_PER_SUPPLIER)
    for start in range(0, rows, _PROCESSES_PER_FILE):
        numbers = range(start, min(rows, start + _PROCESSES_PER_FILE))
        with (files.contracts / f"{SIMULATED_PREFIX}processes-{start // _PROCESSES_PER_FILE}.jsonl").open("wb") as file:
            file.writelines(
                orjson.dumps(_process(n, suppliers, rows, random), option=orjson.OPT_APPEND_NEWLINE) for n in numbers
            )
    listed = [_party("Supplier", n) for n in range(0, suppliers, _RIGGING_EVERY) if random.random() < 0.8]
    entries = pd.DataFrame({"name": party["name"], "tax_id": party["identifier"]["id"]} for party in listed)
    dates = {"kind": "debarment", "starts_on": "2023-06-01", "ends_on": "2025-06-01"}
    entries.assign(**dates).to_csv(files.sanctions / f"{SIMULATED_PREFIX}sanctions.csv", index=False)
    return files


def _party(role: str, number: int) -> dict[str, Any]:
    registered = f"{role[0]}{7_000_000 + number}"
    return {
        "id": f"XX-SIM-{registered}",
        "name": f"Simulated {role} {number} Ltd",
        "identifier": {"scheme": "XX-SIM", "id": registered},
    }


def _reference(party: dict[str, Any]) -> dict[str, str]:
    return {"id": party["id"], "name": party["name"]}


def _process(number: int, suppliers: int, rows: int, random: Random) -> dict[str, Any]:
    winner = int(suppliers * random.random() ** 2)
    is_rigged = winner % _RIGGING_EVERY == 0 and random.random() < 0.6
    method = random.choices(["open", "selective", "direct"], [6, 1, 3])[0]
    rivals = 0 if method == "direct" or random.random() < (0.4 if is_rigged else 0.1) else random.randint(1, 4)
    tenderers = [
        _party("Supplier", each)
        for each in dict.fromkeys([winner, *(random.randrange(suppliers) for _ in range(rivals))])
    ]
    buyer = _party("Agency", int((5 + rows // _PROCESSES_PER_BUYER) * random.random() ** 2))
    opens = random.randrange(1_800)
    closes = opens + (
        random.randint(3, 12) if random.random() < (0.6 if is_rigged else 0.08) else random.randint(15, 45)
    )
    awarded, division = (
        closes + int(random.lognormvariate(2.7, 0.9)) % 300,
        10 + (winner + (random.random() < 0.1)) % _DIVISIONS,
    )
    value = {"amount": round(random.lognormvariate(9 + division / 20, 1.3), 2), "currency": "EUR"}
    items = [{"id": "1", "classification": {"scheme": "CPV", "id": f"{division}100000"}}]
    is_cancelled = random.random() < 0.04
    award = {
        "id": "1",
        "status": "active",
        "date": _DAYS[awarded],
        "value": value,
        "suppliers": [_reference(tenderers[0])],
        "items": items,
    }
    return {
        **{"ocid": f"ocds-simulated-{number}", "id": str(number), "date": _DAYS[awarded], "tag": ["compiled"]},
        "parties": [
            buyer | {"roles": ["buyer", "procuringEntity"]},
            *(each | {"roles": ["tenderer"]} for each in tenderers),
        ],
        "buyer": _reference(buyer),
        "tender": {
            **{"id": str(number), "title": f"Simulated purchase {number}", "procurementMethod": method, "items": items},
            **{"status": "cancelled" if is_cancelled else "complete", "numberOfTenderers": len(tenderers)},
            **{
                "mainProcurementCategory": "goods",
                "tenderPeriod": {"startDate": _DAYS[opens], "endDate": _DAYS[closes]},
            },
        },
        "bids": {"details": list(_bids(tenderers, value["amount"], closes, is_rigged, random))},
        "awards": [] if is_cancelled else [award],
        "contracts": []
        if is_cancelled
        else [{"id": "1", "awardID": "1", "status": "active", "value": value, "dateSigned": _DAYS[awarded + 5]}],
    }


def _bids(
    tenderers: list[dict[str, Any]], price: Any, closes: int, is_rigged: bool, random: Random
) -> Iterator[dict[str, Any]]:
    for place, tenderer in enumerate(tenderers):
        is_out = place > 0 and random.random() < (0.6 if is_rigged else 0.08)
        factor = 1.0 if not place else random.uniform(0.85, 1.2) if is_out else 1 + random.expovariate(8)
        yield {
            **{"id": str(place), "status": "disqualified" if is_out else "valid", "tenderers": [_reference(tenderer)]},
            "date": _DAYS[closes + (1 if is_rigged and random.random() < 0.1 else -1)],
            "value": {"amount": round(price * factor, 2), "currency": "EUR"},
        }
