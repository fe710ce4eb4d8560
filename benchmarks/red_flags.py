"""The timings in docs/red-flags.md: python -m benchmarks.red_flags [--processes N ...]"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import procrisk
from benchmarks.timing import timed


def measure(processes: int, scratch: Path) -> None:
    files = procrisk.simulate_ocds(processes, scratch, seed=1)
    contracts, first, second = f"--contracts={files.contracts}", f"--lake={scratch}/1", f"--lake={scratch}/2"
    commands = {
        "flags from JSON Lines": ["flags", contracts, first],
        # A changed setting makes it judge everything again.
        "flags from Delta": ["flags", first, "--set=red_flags.tender_days=14"],
        "the main job": ["run", contracts, f"--sanctions={files.sanctions}", second],
    }
    for name, arguments in commands.items():
        timing = timed([sys.executable, "-m", "procrisk", *arguments])
        print(f"{processes:,} processes, {name}: {replace(timing, output='')}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, nargs="+", default=[10_000, 1_000_000])
    for processes in parser.parse_args().processes:
        with tempfile.TemporaryDirectory() as scratch:
            measure(processes, Path(scratch))


if __name__ == "__main__":
    main()
