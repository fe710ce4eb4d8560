"""Telling which years of a table are out of date, by a checksum of what each was made from."""

import hashlib
import json
from collections.abc import Mapping

# By year, as text: these go through JSON.
Checksums = Mapping[str, str]


def checksum(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def changed_years(before: Checksums, now: Checksums) -> set[int]:
    """The years that differ, or that only one of the two has."""
    return {int(year) for year in {*before, *now} if before.get(year) != now.get(year)}


def over_windows(checksums: Checksums, years: int, *also: object) -> dict[str, str]:
    """For something that each year makes from its own rows and those of the years just before."""
    return {
        year: checksum([checksums.get(str(int(year) - back)) for back in range(years)], *also) for year in checksums
    }
