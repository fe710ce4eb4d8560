"""The words that extraction looks for. Each file may be replaced by one of the same name in the user's folder."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field

from procrisk.errors import ProcriskError
from procrisk.settings import Strict, read_yaml, validated

# In the order of the paper's codes.
Position = Literal["staff", "department_manager", "deputy_head", "head", "other"]
Department = Literal["owner_unit", "administrative", "party_government", "other"]
Rank = Literal["non_state", "grassroots", "middle", "senior"]
CODES: dict[str, tuple[str, ...]] = {
    "position": get_args(Position),
    "department": get_args(Department),
    "rank": get_args(Rank),
}
Words = Annotated[list[Annotated[str, Field(min_length=1)]], Field(min_length=1)]
PREFECTURE_ENDING = r"(?:市|州|地区|盟|\w{0,8}自治州)"
_PACKAGED = Path(__file__).with_name("glossary")


class Lexicon:
    """Finds words, the longest first, and says what each stands for."""

    def __init__(self, spellings: Mapping[str, Iterable[str]], ending: str = "") -> None:
        self.meaning = {word: meaning for meaning, words in spellings.items() for word in words}
        choices = "|".join(map(re.escape, sorted(self.meaning, key=len, reverse=True))) or "(?!)"
        self.pattern = re.compile(f"({choices}){ending}")

    def find(self, text: str) -> list[tuple[str, re.Match[str]]]:
        return [(self.meaning[match[1]], match) for match in self.pattern.finditer(text)]


class Province(Strict):
    name: str = Field(min_length=1)
    sign: str = ""
    prefectures: list[str] = []


class Posts(Strict):
    position: dict[Position, Words]
    department: dict[Department, Words]
    rank: list[tuple[Rank, re.Pattern[str]]]


class Glossary(Strict):
    provinces: dict[str, Province]
    posts: Posts
    stages: dict[str, Words]
    behaviours: dict[str, dict[str, Words]]

    @cached_property
    def type_of(self) -> dict[str, str]:
        return {word: kind for kind, words in self.behaviours.items() for word in words}

    @cached_property
    def lexicons(self) -> dict[str, Lexicon]:
        places = self.provinces.items()
        return {
            # Not a street or a district that is named after one.
            "province": Lexicon({key: [own.name] for key, own in places}, "(?![东西南北中]?路|街|区|藏族)"),
            "prefecture": Lexicon({key: own.prefectures for key, own in places}, PREFECTURE_ENDING),
            "position": Lexicon({str(key): words for key, words in self.posts.position.items()}),
            "department": Lexicon({str(key): words for key, words in self.posts.department.items()}),
            "stage": Lexicon(self.stages),
            "behaviour": Lexicon({word: own for words in self.behaviours.values() for word, own in words.items()}),
        }

    @cached_property
    def rank_rules(self) -> list[tuple[str, re.Pattern[str]]]:
        prefecture = self.lexicons["prefecture"].pattern.pattern
        return [(rank, re.compile(rule.pattern.replace("{prefecture}", prefecture))) for rank, rule in self.posts.rank]


def load_glossary(folder: str | None) -> Glossary:
    files = {file.stem: file for file in _PACKAGED.glob("*.yaml")}
    if folder:
        own = {file.stem: file for file in Path(folder).expanduser().glob("*.y*ml")}
        if not own or own.keys() - files.keys():
            raise ProcriskError(
                f"case_profiles.glossary: {folder} must be a folder with some of {', '.join(sorted(files))} as .yaml "
                f"files, and no others. The packaged ones are in {_PACKAGED}."
            )
        files |= own
    return validated(Glossary, {name: read_yaml(file) for name, file in files.items()}, "The glossary")
