"""The figures in docs/profiles.md: python -m benchmarks.profiles {projects,cases,extraction} [--real FILE]"""

import argparse
import json
import math
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd
from sklearn.metrics import adjusted_rand_score

import procrisk
from benchmarks.timing import timed
from procrisk.cases.case_rows import TRAITS
from procrisk.cases.extraction import extract
from procrisk.cases.glossary import load_glossary
from procrisk.projects.simulation import UNDER_REVIEW

_SEED = 2
_ALERTS = f"""
    SELECT CASE WHEN project_id LIKE 'S%' THEN 'not planted' ELSE split_part(project_id, '-', 1) END AS kind,
           count(*) AS projects, count_if(unusual) AS alerts
    FROM project_assignments WHERE status = '{UNDER_REVIEW}' GROUP BY kind ORDER BY kind
"""


def _command(*arguments: str | Path) -> str:
    timing = timed([sys.executable, "-m", "procrisk", *arguments])
    print(arguments[0], replace(timing, output=""), flush=True)
    return timing.output


def projects(scratch: Path) -> None:
    lake = scratch / "lake"
    files = procrisk.simulate_projects(20_942, scratch / "paper", _SEED)
    print(_command("project-profiles", "--projects", files.projects, "--lake", lake))
    print(procrisk.sql(_ALERTS, lake=lake).to_pandas())
    print(_command("project-profiles", "--values", *["365", "400", "210000", "195000", "0", "1", "0"], "--lake", lake))
    million = procrisk.simulate_projects(800_000, scratch / "million", _SEED + 1)
    _command("project-profiles", "--projects", million.projects, "--score-only", "--lake", lake)


def cases(scratch: Path) -> None:
    lake = scratch / "lake"
    print(_command("case-profiles", "--cases", procrisk.simulate_cases(1_737, scratch, _SEED).cases, "--lake", lake))
    found = procrisk.sql("SELECT left(case_id, 1) AS planted, profile FROM cases", lake=lake).to_pandas()
    print(pd.crosstab(found["planted"], found["profile"]))
    print(f"Adjusted Rand index: {adjusted_rand_score(found['planted'], found['profile']):.3f}")


def extraction(judgments: Path) -> None:
    """Against answers that a language model gave for every second text. The rules were written on the other half."""
    labels = pd.read_csv(Path(__file__).with_name("judgment_labels.csv"), index_col="id")
    glossary = load_glossary(None)
    texts = {row["id"]: row["text"] for row in map(json.loads, judgments.read_text().splitlines())}
    found = pd.DataFrame([extract(texts[id], glossary) for id in labels.index], labels.index)
    found["stages"] = ["|".join(sorted(own)) or None for own in found["stages"]]
    labels["stages"] = labels["stages"].map(lambda own: "|".join(sorted(own.split("|"))), na_action="ignore")
    for field in (*TRAITS, "stages"):
        pairs = zip(found[field], labels[field], strict=True)
        right = sum(
            math.isclose(a, b, rel_tol=0.01) if isinstance(a, float) and pd.notna(b) else a == b for a, b in pairs
        )
        both = (found[field].notna() & labels[field].notna()).sum()
        print(
            f"{field}: labelled {labels[field].count()}, extracted {found[field].count()}, both {both}, right {right}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["projects", "cases", "extraction"])
    parser.add_argument("--real", type=Path, help="the judgments, for extraction")
    options = parser.parse_args()
    if options.what == "extraction":
        if not options.real:
            parser.error("extraction needs --real")
        extraction(options.real)
        return
    with tempfile.TemporaryDirectory() as scratch:
        (projects if options.what == "projects" else cases)(Path(scratch))


if __name__ == "__main__":
    main()
