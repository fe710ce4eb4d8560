"""The figures in docs/cost-growth.md: python -m benchmarks.cost_growth [--real FOLDER] [--rows N ...]"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import procrisk
from benchmarks.timing import timed

_HERE = Path(__file__).parent
_AS_THEY_STAND = "cost_growth.follow_up_days=0"
_FROM_2010 = [_AS_THEY_STAND, "cost_growth.test_from=2010"]
# Blank only where a contract was modified later.
_LEAKING = {
    **{"offers": "UnmodifiedNumberOfOffersReceived", "pricing": "TypeOfContractPricing"},
    **{"bureau": "ContractingAgencyID", "office": "ContractingOfficeID"},
}


def detection(folder: Path, scratch: Path) -> None:
    dhs = folder / "dhs-fy2019-transactions.csv.gz", None
    defence = folder / "dod-contracts-csis.csv.gz", _HERE.parent / "conf/defence-contracts.yaml"
    cases = {
        "DHS": (*dhs, []),
        "DHS, outcomes as they stand": (*dhs, [_AS_THEY_STAND, "cost_growth.test_from=2019-04-01"]),
        "Defence": (*defence, []),
        "Defence, outcomes as they stand": (*defence, _FROM_2010),
        "The same with leaking columns": (
            *defence,
            _FROM_2010 + [f"award_columns.{k}={v}" for k, v in _LEAKING.items()],
        ),
    }
    for place, (name, (file, config, overrides)) in enumerate(cases.items()):
        outcome = procrisk.cost_growth(
            file, lake=scratch / str(place), settings=procrisk.load_settings(config, overrides)
        )
        aucs = {figure.model: round(figure.value, 3) for figure in outcome.figures if figure.metric == "auc"}
        print(f"\n== {name}", *(outcome.report[n] for n in ("sample", "detection", "differences")), aucs, sep="\n")


def speed(rows: int, data: Path, scratch: Path, with_peer: bool) -> None:
    if not (folder := data / f"awards-{rows}").exists():
        procrisk.simulate_awards(rows, folder, seed=1)
    inputs = [f"--awards={folder}/awards", f"--exclusions={folder}/exclusions", f"--lake={scratch}/lake-{rows}"]
    commands = {"procrisk": [sys.executable, "-m", "procrisk", "cost-growth", *inputs]}
    if with_peer:
        commands["peer"] = [sys.executable, f"{_HERE}/peer_awards.py", f"{folder}/awards", f"{scratch}/peer-{rows}"]
    for name, command in commands.items():
        print(f"{rows:,} transactions, {name}: {replace(timed(command), output='')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", type=Path, help="the folder with the DHS and defence files")
    parser.add_argument("--rows", type=int, nargs="*", default=[50_000, 5_000_000], help="sizes to simulate and time")
    parser.add_argument("--data", type=Path, help="keep the simulated files here, for later runs")
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for rows in options.rows:
            speed(rows, options.data or Path(scratch), Path(scratch), not options.no_peer)
        if options.real:
            detection(options.real, Path(scratch))


if __name__ == "__main__":
    main()
