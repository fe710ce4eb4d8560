"""Simulated judgments with four planted groups. The people, bodies and case numbers in them are invented."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cn2an import an2cn

from procrisk.cases.glossary import Glossary, load_glossary
from procrisk.cases.job import MAX_CASES
from procrisk.errors import ProcriskError
from procrisk.reading.simulated import SIMULATED_PREFIX, clear_for_simulation
from procrisk.settings import PathLike

MIN_ROWS = 100
# The share of cases that take their post from another group.
_STRAY_SHARE = 0.05


class Group(NamedTuple):
    share: float
    age: float
    amount: float
    words: float
    posts: tuple[str, ...]


# A case's id starts with its group's letter.
GROUPS = {
    "a": Group(0.27, 38, 5e4, 0.5, ("某建设有限公司采购员(股级)", "某县医院基建科科长")),
    "b": Group(0.41, 50, 4e5, 1.0, ("某村村委会主任", "某村党支部副书记")),
    "c": Group(0.20, 51, 1.5e6, 2.0, ("某交通局工程处处长", "某水利局建设处副处长")),
    "d": Group(0.12, 57, 9e6, 4.5, ("某省交通厅厅长", "某省建设厅副厅长")),
}


@dataclass(frozen=True)
class SimulatedCases:
    cases: Path


def simulate_cases(rows: int, to: PathLike, seed: int = 0) -> SimulatedCases:
    """Write `rows` judgments into `<to>/cases`."""
    if not MIN_ROWS <= rows <= MAX_CASES or seed < 0:
        raise ProcriskError(f"--rows must be from {MIN_ROWS:,} to {MAX_CASES:,}, and --seed 0 or more.")
    folder = Path(to).expanduser().resolve() / "cases"
    clear_for_simulation(folder)
    random, glossary = np.random.default_rng(seed), load_glossary(None)
    letters = random.choice(list(GROUPS), rows, p=[group.share for group in GROUPS.values()])
    provinces = random.choice(list(glossary.provinces), rows, p=random.dirichlet(np.full(len(glossary.provinces), 1.5)))
    lines = (
        json.dumps(
            {"id": f"{letter}{n:06}", "text": _judgment(n, GROUPS[letter], province, glossary, random)},
            ensure_ascii=False,
        )
        for n, (letter, province) in enumerate(zip(letters, provinces, strict=True), start=1)
    )
    (folder / f"{SIMULATED_PREFIX}judgments.jsonl").write_text("\n".join(lines), encoding="utf-8")
    return SimulatedCases(folder)


def _judgment(number: int, group: Group, province: str, glossary: Glossary, random: np.random.Generator) -> str:
    place = glossary.provinces[province]
    posts = (list(GROUPS.values())[random.integers(len(GROUPS))] if random.random() < _STRAY_SHARE else group).posts
    post = posts[random.integers(len(posts))]
    amount = int(round(random.lognormal(np.log(group.amount), 0.8), -3)) + 1_000
    born = 2020 - int(np.clip(random.normal(group.age, 5), 22, 75))
    # Each type of behaviour, and bidding, has a weight of its own in each case, so that its words correlate.
    spellings = [[own[0] for own in words.values()] for words in list(glossary.behaviours.values())[:7]]
    told = [
        word
        for words in (*spellings, [own[0] for own in glossary.stages.values()])
        for word in np.repeat(words, random.poisson(group.words * random.gamma(3, 1 / 3), len(words)))
    ]
    return (
        f"{place.name}某人民法院刑事判决书（2020）{place.sign}0000刑初{number}号\n"
        f"被告人甄某，男，{born}年1月1日出生。现已审理终结。\n"
        f"经审理查明，被告人甄某在担任{post}期间，{'，'.join(told)}。\n"
        f"本院认为，被告人甄某收受财物共计人民币{an2cn(amount) if random.random() < 0.3 else amount}元，已构成受贿罪。"
    )
