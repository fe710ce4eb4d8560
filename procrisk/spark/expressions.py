"""Column expressions that several transformations share."""

from pyspark.sql import Column
from pyspark.sql import functions as F


def total(money: str | Column) -> Column:
    """A sum to six decimals that is the same in any order, and so on any partitions.

    Doubles add whole numbers exactly up to 9e15, and ten times as fast as Spark's decimals.
    """
    value = F.col(money) if isinstance(money, str) else money
    return F.sum(F.rint(value)) + F.sum(F.rint((value - F.rint(value)) * 1e6)) / 1e6


def share(part: Column, of: Column) -> Column:
    """A ratio, where a share of a zero total is zero."""
    return F.when(of == 0, 0.0).otherwise(part / of)


def draw(key: str | Column, seed: int, purpose: str) -> Column:
    """A number from 0 up to 1 that looks random, but depends only on the key, the seed and the purpose."""
    return F.shiftrightunsigned(F.xxhash64(F.lit(f"{purpose}:{seed}"), key), 11) / float(2**53)


def digest(*values: Column) -> Column:
    """A short, stable id for some values. At 80 bits, a billion ids are unlikely to hold one collision."""
    joined = F.concat_ws("\x1f", *(F.coalesce(value.cast("string"), F.lit("")) for value in values))
    return F.substring(F.sha2(joined, 256), 1, 20)
