"""The money of an offence, from a judgment's text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cn2an import cn2an

_FIGURES = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d{1,15}(?:\.\d+)?"
_NUMERALS = (
    "[一二两三四五六七八九十壹贰叁肆伍陆柒捌玖拾][零〇一二两三四五六七八九十百千万亿壹贰叁肆伍陆柒捌玖拾佰仟点]{0,24}"
)
# Some publishers' masking of names turns 万元 into 万某.
_SUM = re.compile(
    rf"(?<![\d.数几])(?:(?P<figures>(?:(?:{_FIGURES})[余多]?[亿万千]{{0,2}}){{1,3}})|(?P<numerals>{_NUMERALS})[余多]?(?P<unit>万?))"
    r"[余多]?(?:元|(?<=万)某|(?=人民币))(?!以[上下]|[(]?(?:港币|美金|台币))"
)
_PART = re.compile(rf"({_FIGURES})[余多]?([亿万千]*)")
_UNITS = {"千": 1e3, "万": 1e4, "亿": 1e8}
_OFFENCE = re.compile("收受|受贿|行贿|贿赂|索取|索要|索贿|回扣|好处费|感谢费|送给|所送|送的|给予|贪污|侵吞|私分|挪用")
_OTHER_MONEY = re.compile(
    "罚金|没收|退|追缴|赃款|上缴|损失|造价|工程款|货款|中标价|合同价|总价|补偿|支出|其中|每|不满|[美欧港日][元币金]$"
)
_DEFENDANT_NAMED = re.compile(r"^被告人\w{2,3}(?:收受|受贿|行贿|贪污)")
_TOTAL = re.compile("共|[合总累]计|^计|总额")
# The parts of a judgment, from the most final. Details and evidence repeat the sums, in pieces.
_OPENINGS = ("本院认为", "经审理查明|审理查明|原判认定|判决认定|一审认定", "^")
_EVIDENCE = "[上以][述上](?:犯罪)?事实|上述指控|[判裁][决定]如下"
_ENDINGS = (f"具体(?:犯罪)?事实|分述如下|{_EVIDENCE}", _EVIDENCE, "[判裁][决定]如下")


class Sum(NamedTuple):
    yuan: float
    is_total: bool
    passage: str


def amount_in(text: str, name: str) -> tuple[float, str] | None:
    """The largest stated total or, without one, the different sums added up. `name` matches the defendant."""
    for part in _parts(text):
        if sums := list(_sums(part, name)):
            if total := max((each for each in sums if each.is_total), default=None):
                return total.yuan, total.passage
            # A sum that recurs is a repetition, unless its clause differs only in a name.
            first = {each.yuan: each for each in reversed(sums)}
            different = dict.fromkeys(each for each in sums if _is_parallel(each.passage, first[each.yuan].passage))
            return sum(each.yuan for each in different), " + ".join(each.passage for each in different)
    return None


def _is_parallel(one: str, other: str) -> bool:
    if one == other:
        return True
    one, other = (_OFFENCE.split(passage)[-1] for passage in (one, other))
    return len(one) == len(other) and 0 < sum(a != b for a, b in zip(one, other, strict=True)) <= 2


def _parts(text: str) -> Iterator[str]:
    for opening in _OPENINGS:
        for start in list(re.finditer(opening, text))[:3]:
            yield from (re.split(ending, text[start.start() :], maxsplit=1)[0] for ending in _ENDINGS)


def yuan(match: re.Match[str]) -> float | None:
    if match["figures"]:
        total = 0.0
        for digits, units in _PART.findall(match["figures"]):
            value = float(digits.replace(",", ""))
            for unit in units:
                value *= _UNITS[unit]
            total += value
        return round(total, 2)
    try:
        return float(cn2an(match["numerals"] + match["unit"], "smart"))
    except ValueError:
        return None


def written_sum(text: str) -> float | None:
    """A table's cell such as 12.5万 or 三十万元."""
    match = _SUM.fullmatch(f"{text.removeprefix('人民币').removesuffix('元')}元")
    return yuan(match) if match else None


def _sums(text: str, name: str) -> Iterator[Sum]:
    for sentence in re.split("[。;\n]", text):
        if not (offence := _OFFENCE.search(sentence)):
            continue
        largest = 0.0
        for match in _SUM.finditer(sentence):
            clause = re.split(r",(?!\d{3})", sentence[max(0, match.start() - 80) : match.start()])[-1]
            is_of_offence = offence.start() < match.end() + 4 and (
                _OFFENCE.search(clause + sentence[match.end() :][:6]) or _TOTAL.search(clause)
            )
            is_of_another = _DEFENDANT_NAMED.search(clause) and not re.search(name, clause)
            if is_of_offence and not is_of_another and not _OTHER_MONEY.search(clause) and (value := yuan(match)):
                # A total of some gifts, after a larger sum of cash, is not the total.
                largest = max(largest, value)
                yield Sum(value, value == largest and bool(_TOTAL.search(clause[-14:])), clause + match[0])
