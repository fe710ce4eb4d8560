"""The simulated figures in docs/unit-risk.md: python -m benchmarks.unit_risk [--units N ...]"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import procrisk
from benchmarks.timing import timed
from procrisk.units.simulation import PLANTED


def measure(units: int, random_labels: bool) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        config, lake = procrisk.simulate_units(units, scratch, 1, random_labels).config, Path(scratch, "lake")
        timing = timed([sys.executable, "-m", "procrisk", "unit-risk", "--config", config, "--lake", lake])
        features = procrisk.sql("SELECT DISTINCT feature FROM unit_rules", lake=lake)["feature"].to_pylist()
        found = [factor for factor in PLANTED if any(factor in feature for feature in features)]
        others = [feature for feature in features if not any(factor in feature for factor in PLANTED)]
        print(f"== {units:,} units, {'random' if random_labels else 'planted'} labels: {replace(timing, output='')}")
        print(f"{len(found)} of {len(PLANTED)} factors, in {len(features) - len(others)} features. Others: {others}")
        print(timing.output[timing.output.index("Features left") : timing.output.index("Risk bands")], flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--units", type=int, nargs="+", default=[5_480, 30_000], help="the first also gets random labels"
    )
    sizes = parser.parse_args().units
    measure(sizes[0], random_labels=True)
    for units in sizes:
        measure(units, random_labels=False)


if __name__ == "__main__":
    main()
