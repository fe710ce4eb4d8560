"""Whether a contract began during a debarment."""

from datetime import date

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

DEBARMENT = "debarment"


def debarments(entries: DataFrame) -> DataFrame:
    """A ban without both its dates accuses nobody."""
    return entries.where((F.col("kind") == DEBARMENT) & F.col("starts_on").isNotNull() & F.col("ends_on").isNotNull())


def began_within(first: Column | date, last: Column | date, day: Column | str = "start_date") -> Column:
    """A contract that has only a year counts if all of that year is within, since it may have begun on any day."""
    earliest, latest = (
        F.coalesce(day, F.make_date("year", F.lit(month), F.lit(own))) for month, own in ((1, 1), (12, 31))
    )
    return (earliest >= first) & (latest <= last)
