"""The figures in docs/speed.md, from raw CSV to scored tables: scripts/benchmark [--real CONTRACTS SANCTIONS]"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

import procrisk
from benchmarks.events import logging_to, work_in
from benchmarks.timing import Timing, timed
from benchmarks.votes import agreement
from procrisk.reports.tabular import as_table

PAPER_ROWS = 1_540_000
_HERE = Path(__file__).parent
_RATIOS = [
    ("peer (a)", "paper"),
    ("peer (a)", "1.54M"),
    ("peer (b)", "1.54M"),
    ("peer (b)", "lightgbm"),
    ("15.4M", "1.54M"),
    ("update", "1.54M"),
]
# 1% more contracts in the last year, in one command or in two. Each starts from the lake of the case 1.54M.
_INCREMENTS = ("update", "ingest", "score")
_CASES = (
    "demo",
    "10k",
    "real",
    "1.54M",
    "update",
    "ingest",
    "score",
    "lightgbm",
    "skewed",
    "paper",
    "peer (a)",
    "peer (b)",
    "15.4M",
)


class Benchmark:
    def __init__(self, scratch: Path, real: list[str] | None, data: Path | None) -> None:
        self.scratch, self.lake, self.real, self.data = scratch, scratch / "lake", real, data or scratch
        self.remarks: list[str] = []

    def measure(self, case: str) -> Timing:
        if case in _INCREMENTS:
            return self._increment(case)
        shutil.rmtree(self.lake, ignore_errors=True)
        if case == "demo":
            return timed([sys.executable, "-m", "procrisk", "demo", "--lake", self.lake])
        if case == "real":
            return self._run(*map(Path, self.real or ()))
        folder = self._simulated({"10k": 10_000, "15.4M": 10 * PAPER_ROWS}.get(case, PAPER_ROWS))
        if case.startswith("peer"):
            return self._peer(case, folder)
        contracts = self._skewed(folder) if case == "skewed" else folder / "contracts"
        options = {"lightgbm": ["--set", "learner=lightgbm"], "paper": ["--preset", "paper"]}.get(case, [])
        # The log costs a few percent, so the cases that are compared with peers go without.
        is_logged = case in ("10k", "skewed")
        events = Path(tempfile.mkdtemp(dir=self.scratch))
        timing = self._run(contracts, folder / "sanctions", options=options + logging_to(events) * is_logged)
        if is_logged:
            self.remarks.append(f"{case}: {work_in(events, self.lake)}")
        if case == "paper":
            self.remarks.append("Votes that differ from a full evaluation: {:,} of {:,}".format(*agreement(self.lake)))
        return timing

    def _run(self, *inputs: Path, options: list[str] | None = None) -> Timing:
        contracts, sanctions = inputs
        command: list[str | Path] = [sys.executable, "-m", "procrisk", "run", "--lake", self.lake, *(options or [])]
        return timed([*command, "--contracts", contracts, "--sanctions", sanctions])

    def _increment(self, case: str) -> Timing:
        lake, new = self.scratch / ("one" if case == "update" else "two"), self.scratch / "new.csv"
        if not lake.exists():
            shutil.copytree(self.lake, lake)
        if not new.exists():
            last_year = max((self._simulated(PAPER_ROWS) / "contracts").iterdir())
            rows = pd.read_csv(last_year, dtype=str, encoding="cp1252").sample(PAPER_ROWS // 100, random_state=0)
            rows[["Código del contrato", "Número del procedimiento"]] += "-new"
            rows.to_csv(new, index=False, encoding="cp1252")
        options = [f"--contracts={new}"] * (case != "score") + ["--recent-years=1"] * (case != "ingest")
        return timed([sys.executable, "-m", "procrisk", case, "--lake", lake, *options])

    def _peer(self, case: str, folder: Path) -> Timing:
        if case == "peer (b)":
            older = _HERE.parent / ".venv-synapseml"
            peer = [older / "bin/python", _HERE / "peer_plain_spark.py", folder, self.lake]
            return timed(["env", f"JAVA_HOME={older}/lib/jvm", *peer])
        timing = timed([sys.executable, _HERE / "peer_one_machine.py", folder, self.lake])
        result = json.loads(next(line for line in timing.output.splitlines() if line.startswith('{"seconds"')))
        self.remarks.append(f"{case} is scaled up: {result['method']}, in {timing.seconds:.0f} s")
        return replace(timing, seconds=result["seconds"])

    def _simulated(self, rows: int) -> Path:
        folder = self.data / str(rows)
        if not folder.exists():
            procrisk.simulate(rows, folder, seed=1)
        return folder

    def _skewed(self, folder: Path) -> Path:
        """All in one year, with one buyer on half of the rows and one supplier on a million."""
        (skewed := self.scratch / "skewed").mkdir()
        for file in (folder / "contracts").iterdir():
            rows = pd.read_csv(file, dtype=str, encoding="cp1252")
            rows.loc[rows.index % 2 == 0, "Institución"] = "Institución Simulada Enorme"
            rows.loc[rows.index % 77 < 50, ["Proveedor o contratista", "RFC"]] = ["SIMULADA ENORME SA DE CV", None]
            rows["Fecha de inicio del contrato"] = "2012" + rows["Fecha de inicio del contrato"].str[4:]
            rows.to_csv(skewed / file.name, index=False, encoding="cp1252")
        return skewed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--real", nargs=2, metavar=("CONTRACTS", "SANCTIONS"))
    parser.add_argument("--data", type=Path, help="keep the simulated files here, for later runs")
    parser.add_argument("--cases", nargs="+", choices=_CASES, default=_CASES)
    options = parser.parse_args()
    timings: dict[str, Timing] = {}
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(Path(scratch), options.real, options.data)
        for case in options.cases:
            if case != "real" or options.real:
                timings[case] = benchmark.measure(case)
                print(f"{case}: {replace(timings[case], output='')}", flush=True)
    stages = dict.fromkeys(stage for timing in timings.values() for stage in timing.stages)
    rows: list[list[object]] = [[stage, *(each.stages.get(stage, "") for each in timings.values())] for stage in stages]
    for title, field in (
        ("Whole job, s", "seconds"),
        ("Peak memory, GB", "peak_gb"),
        ("Python driver, GB", "driver_gb"),
    ):
        rows.append([title, *(round(getattr(timing, field), 1) for timing in timings.values())])
    print(as_table(["", *timings], rows), *benchmark.remarks, sep="\n")
    for slower, faster in _RATIOS:
        if {slower, faster} <= timings.keys():
            print(f"{slower} / {faster}: {timings[slower].seconds / timings[faster].seconds:.2f}")


if __name__ == "__main__":
    main()
