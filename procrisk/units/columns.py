"""What each column is: a number, a category, or something that is no feature. No label has a say."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from pyspark.sql import Column, DataFrame, Row, Window
from pyspark.sql import functions as F

from procrisk.settings import UnitRiskSettings
from procrisk.text import squeezed, words
from procrisk.units.tables import Cells

NUMBER, CATEGORY = "number", "category"
IDENTIFIER, FREE_TEXT, EMPTY, IGNORED = "an identifier", "free text", "empty", "ignored by the settings"
TOO_RARE = "a category with only rare values"
MISSING = "NA"
_CODE_WORD = re.compile(r"ID|IDS|IDENTIF\w*|COD|CODE|CODIGO|CD|CLAVE|NR|NU|UUID|CPF|CNPJ|RFC|CEP|ZIP|MATRICULA|UASG|UG")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Fewer than this say nothing of a category, and might point at one unit.
_RAREST_LEVEL, _MOST_LEVELS = 10, 1_000
_ALWAYS_A_CATEGORY, _MOST_DISTINCT_SHARE = 50, 0.2
_LEAST_NUMBER_SHARE = 0.9
_WORDS_OF_A_SENTENCE, _SHORTEST_CODE, _LONG_NUMBER = 6, 10_000, 1e10


class Described(NamedTuple):
    """`fill` stands in for a missing number. A column that is no feature may have `levels`, to check it for leaks."""

    table: str
    name: str
    kind: str
    fill: float = 0
    levels: tuple[str, ...] = ()


def level() -> Column:
    """A cell as a category."""
    number = F.col("number")
    spelled = F.when(number % 1 == 0, number.cast("long").cast("string")).otherwise(number.cast("string"))
    return F.coalesce("text", spelled, F.lit(MISSING))


def describe(
    table: str, own: Cells, settings: UnitRiskSettings, keep: Callable[[DataFrame], DataFrame], notes: list[str]
) -> Iterator[Described]:
    number, count = F.col("number"), F.col("count")
    values = keep(own.cells.groupBy("column", "number", "text").count())
    is_filled = number.isNotNull() | F.col("text").isNotNull()
    profiles = values.groupBy("column").agg(
        F.sum(F.when(is_filled, count).otherwise(0)).alias("filled"),
        F.sum(F.when(number.isNotNull(), count).otherwise(0)).alias("numbers"),
        F.count_if(is_filled).alias("distinct"),
        F.count("text").alias("texts"),
        F.bool_and(number % 1 == 0).alias("is_whole"),
        F.min(number).alias("least"),
        F.max(number).alias("most"),
        F.percentile(number, 0.5, count).alias("median"),
        F.avg(F.regexp_count("text", F.lit(" ")) + 1).alias("words"),
    )
    by_column = {row.column: row for row in profiles.collect()}
    kinds = {place: _kind(own.columns[place], row, settings) for place, row in sorted(by_column.items())}
    common = values.where(
        (count >= _RAREST_LEVEL) & F.col("column").isin([p for p, kind in kinds.items() if kind != NUMBER])
    )
    rank = F.row_number().over(Window.partitionBy("column").orderBy(count.desc(), "level"))
    ranked = common.withColumn("level", level()).withColumn("rank", rank).where(F.col("rank") <= _MOST_LEVELS)
    levels = dict(map(tuple, ranked.groupBy("column").agg(F.sort_array(F.collect_set("level"))).collect()))
    for place, kind in kinds.items():
        row, name = by_column[place], own.columns[place]
        if kind == CATEGORY and place not in levels:
            kind = TOO_RARE
        if kind != NUMBER:
            yield Described(
                table, name, kind, levels=tuple(levels.get(place, ())) if kind not in (EMPTY, IGNORED) else ()
            )
            continue
        if row.numbers < row.filled:
            notes.append(f"{name} has {row.filled - row.numbers:,} values that are not numbers, and count as missing.")
        # As in the paper, a missing count is zero.
        yield Described(table, name, kind, 0 if row.is_whole and row.least >= 0 else row.median)


def _kind(name: str, profile: Row, settings: UnitRiskSettings) -> str:
    def is_among(names: list[str]) -> bool:
        return squeezed(name) in map(squeezed, names)

    if is_among(settings.ignore):
        return IGNORED
    if not profile.filled:
        return EMPTY
    # A few spellings of "unknown" leave a column of many numbers what it is.
    is_number = profile.numbers >= _LEAST_NUMBER_SHARE * profile.filled or profile.texts < 0.1 * profile.distinct
    if is_among(settings.categories):
        return CATEGORY
    if is_among(settings.keep):
        return NUMBER if is_number else CATEGORY
    is_varied = profile.distinct > max(_ALWAYS_A_CATEGORY, _MOST_DISTINCT_SHARE * profile.filled)
    is_named_a_code = any(map(_CODE_WORD.fullmatch, words(_CAMEL_CASE.sub(" ", name))))
    if is_number and not (profile.is_whole and is_named_a_code):
        is_dense = profile.most - profile.least < 2 * profile.filled
        is_of_one_width = profile.least >= _SHORTEST_CODE and len(f"{profile.least:.0f}") == len(f"{profile.most:.0f}")
        is_serial = profile.distinct == profile.filled and (is_dense or is_of_one_width)
        return (
            IDENTIFIER if profile.is_whole and is_varied and (is_serial or profile.median >= _LONG_NUMBER) else NUMBER
        )
    if not is_varied:
        return CATEGORY
    return FREE_TEXT if (profile.words or 0) >= _WORDS_OF_A_SENTENCE else IDENTIFIER
