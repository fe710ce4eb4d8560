"""What a flag is, and how its rule becomes a status and a reason."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

from pyspark.sql import Column
from pyspark.sql import functions as F

from procrisk.settings import RedFlagSettings

RAISED, CLEAR, NOT_APPLICABLE, MISSING_DATA = STATUSES = ("raised", "clear", "not_applicable", "missing_data")
# A state is a status with its reason. The least state of a process's lots is the process's.
IS_RAISED, IS_CLEAR = 0, 1


@dataclass(frozen=True)
class Rule:
    """`says` is the reason when it is raised, with `{value}` and `{threshold}`. `shown` is their printf format.

    `exempt` and `lacking` give reasons why it does not apply or cannot be judged. The first that holds counts.
    `blames` marks the bids whose tenderers share a lot's flag. A subject that it never `concerns` gets no row.
    """

    says: str
    value: Column
    is_raised: Column
    threshold: Column | float | None = None
    shown: str = ",.0f"
    exempt: Mapping[str, Column] = field(default_factory=dict)
    lacking: Mapping[str, Column] = field(default_factory=dict)
    blames: Column | None = None
    concerns: Column | None = None

    @property
    def outcomes(self) -> list[tuple[str, str]]:
        """The status and reason of each state."""
        return [
            (RAISED, self.says),
            (CLEAR, "Nothing unusual."),
            *((NOT_APPLICABLE, reason) for reason in self.exempt),
            *((MISSING_DATA, reason) for reason in (*self.lacking, "A value that it needs is not published.")),
        ]

    def state(self) -> Column:
        conditions = list(enumerate([*self.exempt.values(), *self.lacking.values()], start=IS_CLEAR + 1))
        state = F.when(F.lit(False) if self.concerns is None else ~self.concerns, None)
        for number, condition in [*conditions, (IS_RAISED, self.is_raised), (IS_CLEAR, ~self.is_raised)]:
            state = state.when(condition, number)
        return state.otherwise(len(self.outcomes) - 1).cast("tinyint")

    def status(self, state: Column) -> Column:
        return F.array(*(F.lit(status) for status, _ in self.outcomes))[state]

    def reason(self, state: Column, value: Column, threshold: Column) -> Column:
        scale = 100 if self.shown.endswith("%") else 1
        shown = self.shown.replace("%", "f%%")
        form = self.says.format(value=f"%1${shown}", threshold=f"%2${shown}")
        fixed = F.array(*(F.lit(reason) for _, reason in self.outcomes))[state]
        return F.when(state == IS_RAISED, F.format_string(form, value * scale, threshold * scale)).otherwise(fixed)


@dataclass(frozen=True)
class Flag:
    """`needs` are fields that must be known somewhere in the lake. `rule` reads the columns of its `grains`."""

    code: str
    title: str
    grains: Sequence[str]
    needs: Sequence[str]
    rule: Callable[[RedFlagSettings], Rule]


def flag(
    code: str, title: str, grains: Sequence[str], needs: Sequence[str]
) -> Callable[[Callable[[RedFlagSettings], Rule]], Flag]:
    return lambda rule: Flag(code, title, grains, needs, rule)


def is_one_of(column: str, choices: Sequence[str]) -> Column:
    return F.coalesce(F.lower(column).isin([choice.lower() for choice in choices]), F.lit(False))


def any_of(conditions: Iterable[Column]) -> Column:
    return F.coalesce(reduce(or_, conditions), F.lit(False))
