"""What a Chinese judgment says of its first defendant. Each value comes with its passage."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse
from typing import Any

from procrisk.cases.amounts import amount_in
from procrisk.cases.glossary import Glossary

Found = tuple[Any, str] | None
OFFENCES = re.compile("受贿|行贿|贿赂|回扣|串通投标|串标|围标|贪污|挪用公款|滥用职权|玩忽职守|职务侵占")
_DEFENDANT = re.compile(
    r"(?:被告人|上诉人)(?:\([^)]{0,12}\))?[: ]?(?![的及供在对和与系为犯一二三均不未已等上被])([\u4e00-\u9fff][\w×*])"
)
_CASE_NUMBER = re.compile(r"[(\[〔]((?:19|20)\d\d)[)\]〕](\w{0,12}?[刑执]\w{0,6}?)字?第?0*(\d+)号")
_END_OF_HISTORY = re.compile("审理终结|审理查明|原判认定|本院认为")
# Spaces, and line breaks inside a sentence, as text from a PDF has them.
_WRAPS = re.compile(r"[ \t]+|(?<![。:;号书\n])\n(?!\s|[(\d]{1,2}[、.)]|被告|上诉|公诉|原审|辩护)")
_OF_ANOTHER = re.compile("司机|秘书$|[之的](?:妻|夫|子|女|弟|兄|哥|姐|妹|父|母|亲|朋友|同学|表|情)")
_HISTORY_LENGTH = 2_000
_DATE_IN_NUMERALS = re.compile("([二一][〇○零O0Ο九][〇○零O0Ο一二三四五六七八九]{2})年")
_DIGITS = str.maketrans("〇○零OΟ一二三四五六七八九", "00000123456789")
_AGES = range(16, 100)
_BY_POWER = ("other", "staff", "department_manager", "deputy_head", "head")
_CONTEXT = 15


def extract(text: str, glossary: Glossary) -> dict[str, Any]:
    text = _WRAPS.sub("", unicodedata.normalize("NFKC", text).replace("\r", ""))
    defendant = _DEFENDANT.search(text)
    # Two characters tell a name from the others, and its end is not marked.
    name = re.escape(defendant[1]) if defendant else "(?!)"
    history = _END_OF_HISTORY.split(text[:_HISTORY_LENGTH])[0]
    numbers = list(_CASE_NUMBER.finditer(history))
    year = _year(text, numbers)
    found = {
        "province": _province(text, numbers, glossary),
        "age": _age(text, name, year),
        "amount": amount_in(text, name),
        **_post(text, name, glossary),
    }
    stages, behaviours = (glossary.lexicons[kind].find(text) for kind in ("stage", "behaviour"))
    first_uses = {word: _around(match) for word, match in reversed([*stages, *behaviours])}
    return {
        **{field: value[0] if value else None for field, value in found.items()},
        "stages": dict(Counter(stage for stage, _ in stages)),
        "stage_words": dict(Counter(match[1] for _, match in stages)),
        "behaviours": dict(Counter(word for word, _ in behaviours)),
        "passages": {field: value[1] for field, value in found.items() if value} | first_uses,
        "numbers": ["-".join(number.groups()) for number in numbers],
        "defendant": defendant[1] if defendant else None,
        "reverses": bool(re.search("改判|撤销|无罪", text)),
        "year": year,
    }


def _around(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _CONTEXT) : match.end() + _CONTEXT]


def _year(text: str, numbers: list[re.Match[str]]) -> int | None:
    """That of the date under the judgment, or else of its latest case number."""
    if signed := _DATE_IN_NUMERALS.findall(text[-300:]):
        return int(signed[-1].translate(_DIGITS))
    return max((int(number[1]) for number in numbers), default=None)


def _province(text: str, numbers: list[re.Match[str]], glossary: Glossary) -> Found:
    """Of the first court or prosecutor that has one, or else of the case number, or else the one named most."""
    places = sorted(
        (each for kind in ("province", "prefecture") for each in glossary.lexicons[kind].find(text)),
        key=lambda each: each[1].start(),
    )
    for province, match in places:
        if re.match(r"\w{0,20}?人民(?:法院|检察院)", text[match.end() : match.end() + 25]):
            return province, _around(match)
    signs = {own.sign: province for province, own in glossary.provinces.items()}
    for number in numbers:
        # Only since 2016 does a number start with its province, and then the court's digits follow.
        if (court := re.match(r"(\D)\d", number[2])) and court[1] in signs:
            return signs[court[1]], number[0]
    for commonest, _ in Counter(province for province, _ in places).most_common(1):
        return commonest, next(_around(match) for province, match in places if province == commonest)
    return None


def _age(text: str, name: str, year: int | None) -> Found:
    about = rf"{name}[^。\n]{{0,40}}?"
    if stated := re.search(rf"{name}[^。\n]{{0,12}}?,(?:现年)?(\d\d)周?岁", text):
        age, passage = int(stated[1]), stated[0]
    elif year and (born := re.search(rf"{about}(?:生于(\d{{4}})年|(\d{{4}})年[^,。]{{0,8}}?生)", text)):
        age, passage = year - int(born[1] or born[2]), f"{born[0]} ({year})"
    else:
        return None
    return (age, passage) if age in _AGES else None


def _post(text: str, name: str, glossary: Glossary) -> dict[str, Found]:
    """The highest post that the text gives the defendant."""
    posts = []
    for phrase in filterfalse(_OF_ANOTHER.search, _post_phrases(text, name)):
        for position, title in glossary.lexicons["position"].find(phrase):
            is_deputy = position == "head" and phrase[: title.start()].endswith("副")
            posts.append(("deputy_head" if is_deputy else position, phrase[: title.end()], phrase))
    if not posts:
        return dict.fromkeys(("position", "department", "rank"))
    position, post, phrase = max(posts, key=lambda each: _BY_POWER.index(each[0]))
    bodies = [body for body, _ in glossary.lexicons["department"].find(post)] or ["other"] * (position == "other")
    stated = "".join(re.findall(r"[正副]\w级", phrase))
    ranks = [rank for rank, rule in glossary.rank_rules if rule.search(post + stated)]
    is_firm = bodies[-1:] == ["owner_unit"] and not stated and re.search("公司|集团|厂", post)
    # A firm's place says nothing of rank. The charge tells a private person from an official.
    charge = re.search("非国家工作人员受贿|单位行贿|职务侵占", text)
    rank = (("non_state", _around(charge)) if charge else None) if is_firm else (ranks[0], phrase) if ranks else None
    return {"position": (position, phrase), "department": (bodies[-1], phrase) if bodies else None, "rank": rank}


def _post_phrases(text: str, name: str) -> Iterator[str]:
    post = r"((?:(?!期间|便利|之便|职权|[的时]?[,。;\n]).){2,90})"
    patterns = (
        rf"(?<!证人)(?<!行贿人){name}.{{0,2}}?,?(?:[在于自从]?[\d年月日初底至份\-~,]{{0,24}}(?:期间|间)?,?)(?:在|利用其?|先后|原|曾|历)*(?:担任|任职于?|任|系|身为|作为){post}",
        rf"(?:时任|担任|身为){post}?的?(?:被告人|上诉人){name}",
    )
    for pattern in patterns:
        yield from re.findall(pattern, text)
    # The particulars at the head of a judgment list the occupation among other things.
    for particulars in re.findall(rf"{name}[^。\n]{{0,20}}?,[男女],([^。\n]{{1,200}})", text)[:1]:
        yield from (part for part in particulars.split(",") if not re.match("住|户籍|现住|家住", part))
