"""Column expressions that several transformations share."""

from pyspark.sql import Column
from pyspark.sql import functions as F


def exact(money: str) -> Column:
    """Money as a decimal. A sum of doubles would depend on the order of the rows, and so on the partitions."""
    return F.col(money).cast("decimal(26,6)")


def total(money: str) -> Column:
    """The sum of a money column, the same in any order."""
    return F.sum(exact(money)).cast("double")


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
