"""From the rows that were read to one row per case."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import pandas as pd
import rustworkx

from procrisk.cases.case_rows import TRAITS
from procrisk.cases.glossary import Glossary
from procrisk.errors import ProcriskError
from procrisk.settings import CaseProfilesSettings

Case = dict[str, Any]
FROM_TABLE = "Given in a table"
# Chinese marks no words, and most have two characters.
_CHARACTERS_PER_WORD = 2
_MOST_INSTANCES = 50


@dataclass(frozen=True)
class Collection:
    """`stages` and `behaviours` have a column per stage and word, and gaps where a case has no text or count."""

    cases: pd.DataFrame
    stages: pd.DataFrame
    behaviours: pd.DataFrame
    set_aside: list[dict[str, str]]
    rare_words: list[str]
    # Rows of tables that were given beside texts, but have the id of none.
    unmatched: int


def collected(rows: Iterable[Case], glossary: Glossary, settings: CaseProfilesSettings) -> Collection:
    rows = sorted(rows, key=lambda row: (row["case_id"], row["source_file"], row.get("digest", "")))
    texts, set_aside = [row for row in rows if "digest" in row], []

    def leave_out(row: Case, reason: str) -> None:
        set_aside.append({"source_file": row["source_file"], "reason": reason, "raw": row["case_id"]})

    cases: list[Case] = []
    case_of: dict[str, Case] = {}
    for latest, *earlier in _instances(texts):
        for row in earlier:
            leave_out(
                row,
                f"it is {'a copy' if row['digest'] == latest['digest'] else 'another instance'} of {latest['case_id']}",
            )
        cases.append(case := _with_gaps_filled(latest, earlier))
        for row in (latest, *earlier):
            if case_of.setdefault(row["case_id"], case) is not case:
                raise ProcriskError(f'{row["source_file"]}: two different cases have the id "{row["case_id"]}".')
    unnamed: Counter[str] = Counter()
    for row in (row for row in rows if "digest" not in row):
        if not row["has_id"]:
            unnamed[row["case_id"]] += 1
            row["case_id"] += f"-{unnamed[row['case_id']]}"
        if (known := case_of.get(row["case_id"])) is None:
            cases.append(case_of.setdefault(row["case_id"], row))
        elif any(known["stated"].get(field, value) != value for field, value in row["stated"].items()):
            raise ProcriskError(f'{row["source_file"]}: two rows have the id "{row["case_id"]}", but differ.')
        else:
            known["stated"] = known["stated"] | row["stated"]

    kept = []
    for case in (_with_stated(case, glossary) for case in cases):
        if not case.get("names_offence", True):
            leave_out(case, "it names no offence of corruption")
        elif settings.only_bidding and not case["stages"].get("bidding"):
            leave_out(case, "it does not mention bidding")
        else:
            kept.append(case)
    if not kept:
        raise ProcriskError(f"No case is left. The first was left out because {set_aside[-1]['reason']}.")
    unmatched = sum("digest" not in case for case in kept) if texts else 0
    return _tabled(
        sorted(kept, key=lambda case: case["case_id"]), glossary, settings.min_word_share, set_aside, unmatched
    )


def _instances(texts: Sequence[Case]) -> list[list[Case]]:
    """Copies, and judgments of one defendant whose histories share a case number. The latest comes first."""
    sharing: dict[object, list[int]] = {}
    for place, row in enumerate(texts):
        for key in (row["digest"], *((number, row["defendant"]) for number in row["numbers"])):
            sharing.setdefault(key, []).append(place)

    def are_alike(*places: int) -> bool:
        """Before 2016, courts of two provinces could give out the same number."""
        return len({texts[place]["province"] for place in places} - {None}) < 2

    graph: rustworkx.PyGraph[int, None] = rustworkx.PyGraph()
    graph.add_nodes_from(range(len(texts)))
    graph.add_edges_from_no_data(
        [pair for places in sharing.values() for pair in combinations(places[:_MOST_INSTANCES], 2) if are_alike(*pair)]
        + [(places[0], other) for key, places in sharing.items() if isinstance(key, str) for other in places[1:]]
    )
    return [
        sorted(
            (texts[place] for place in sorted(group)), key=lambda row: (-(row["year"] or 0), -len(set(row["numbers"])))
        )
        for group in rustworkx.connected_components(graph)
    ]


def _with_gaps_filled(latest: Case, earlier: Sequence[Case]) -> Case:
    """A later ruling may be only a few lines. But one that reverses may have struck the amount out."""
    fullest = max((latest, *earlier), key=lambda row: row["characters"])
    of_words = {key: passage for key, passage in fullest["passages"].items() if key not in TRAITS}
    latest["passages"] = of_words | {key: latest["passages"][key] for key in TRAITS if key in latest["passages"]}
    latest |= {key: fullest[key] for key in ("stages", "stage_words", "behaviours", "characters")}
    for row in earlier:
        latest["stated"] = row["stated"] | latest["stated"]
        latest["names_offence"] |= row["names_offence"]
        for field in TRAITS:
            if latest[field] is None and row[field] is not None and not (field == "amount" and latest["reverses"]):
                latest[field], latest["passages"][field] = row[field], row["passages"][field]
    return latest


def _with_stated(case: Case, glossary: Glossary) -> Case:
    """What a table says counts before what the text seems to."""
    stated = case["stated"]
    return case | {
        **{field: stated.get(field, case.get(field)) for field in TRAITS},
        "stages": _counts(case, "stages", glossary.stages),
        "behaviours": _counts(case, "behaviours", glossary.type_of),
        "stage_words": case.get("stage_words", {}),
        "characters": case.get("characters", 0),
        "passages": case.get("passages", {}) | dict.fromkeys(stated, FROM_TABLE),
    }


def _counts(case: Case, kind: str, words: Iterable[str]) -> dict[str, int]:
    in_text = {word: case[kind].get(word, 0) for word in words} if kind in case else {}
    return in_text | {word: round(case["stated"][word]) for word in words if word in case["stated"]}


def _tabled(
    kept: list[Case], glossary: Glossary, least_share: float, set_aside: list[dict[str, str]], unmatched: int
) -> Collection:
    cases = pd.DataFrame(kept).astype({"age": float, "amount": float})
    stages = pd.DataFrame(list(cases["stages"]), columns=list(glossary.stages), dtype=float).dropna(axis=1, how="all")
    words = pd.DataFrame(list(cases["behaviours"]), columns=list(glossary.type_of), dtype=float).dropna(
        axis=1, how="all"
    )
    is_rare = words.sum() < max(1, least_share * cases["characters"].sum() / _CHARACTERS_PER_WORD)
    rare = list(words.columns[is_rare])
    cases["behaviours"] = [{word: n for word, n in own.items() if word not in rare} for own in cases["behaviours"]]
    return Collection(cases, stages, words.drop(columns=rare), set_aside, rare, unmatched)
