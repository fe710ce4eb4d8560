"""Which files an ingest reads, and whose rows it drops. Nothing here needs Spark."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import NamedTuple

from procrisk.lake.location import local_path
from procrisk.text import with_numbers_in_order


class Source(NamedTuple):
    """A row of `sources`."""

    source_file: str
    input: str
    digest: str
    reading: str
    added_by: str
    removed_by: str | None = None


@dataclass
class Change:
    """For one input. `superseded` files make way for the `successors`; `removed` ones just go."""

    to_read: set[str] = field(default_factory=set)
    superseded: set[str] = field(default_factory=set)
    successors: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    # Given, but recorded as already replaced, so that they are not read on a later night either.
    passed_over: set[str] = field(default_factory=set)
    staying: set[str] = field(default_factory=set)
    not_given: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def dropped(self) -> set[str]:
        return self.superseded | self.removed

    def __bool__(self) -> bool:
        return bool(self.to_read or self.dropped or self.passed_over)


def planned(
    given: Mapping[str, str],
    reading: str,
    known: Sequence[Source],
    replaces: Sequence[str],
    remove: Sequence[str],
    is_named_alone: bool = False,
) -> Change:
    """Compare the digests of the given files with the sources of that input that the lake holds or has held."""
    held = {source.source_file: (source.digest, source.reading) for source in known if not source.removed_by}
    change = Change(removed={name for name in held if is_meant(name, remove)})
    present = held.keys() - change.removed
    corrected = {name for name in present & given.keys() if (given[name], reading) != held[name]}
    holder = {given[name] if name in corrected else held[name][0]: name for name in sorted(present)}
    past = {(source.source_file, source.digest) for source in known}
    past_digests = {digest for _, digest in past}

    arrivals = set()
    for name in sorted(name for name in given.keys() - present if not is_meant(name, remove)):
        # A replaced file often stays in its folder, or has a backup there. A series may truly repeat an old state.
        is_old = (name, given[name]) in past or (given[name] in past_digests and not is_meant(name, replaces))
        if given[name] in holder:
            change.notes.append(f"{name} was not read: the lake has the same content from {holder[given[name]]}.")
        elif is_old and not is_named_alone:
            change.notes.append(f"{name} was not read: it was replaced or removed. Give it alone to bring it back.")
        else:
            arrivals.add(holder.setdefault(given[name], name))

    still_given = present & {name if name in present else holder.get(digest) for name, digest in given.items()}
    outdated = {name for pattern in replaces for name in _outdated(pattern, present, arrivals, set(given))}
    change.passed_over = arrivals & outdated
    change.to_read = (arrivals | corrected) - outdated
    change.superseded = (outdated & present) | corrected
    change.successors = change.to_read | (still_given - outdated if outdated and not arrivals - outdated else set())
    change.staying = present - change.superseded
    change.not_given = change.staying - still_given
    return change


def _outdated(pattern: str, present: set[str], arrivals: set[str], given: set[str]) -> set[str]:
    """The files that a pattern names. A glob that also covers a given file is a series, whose newest file stays."""
    meant = {name for name in present | arrivals if given and is_meant(name, [pattern])}
    if meant and re.search(r"[*?]", pattern) and any(is_meant(name, [pattern]) for name in given):
        meant.remove(max(meant & arrivals or meant, key=with_numbers_in_order))
    return meant


def is_meant(name: str, patterns: Sequence[str]) -> bool:
    """Whether a source is one of these paths or globs, is in one of these folders, or has one of these bare names."""
    paths = [str(local_path(pattern) or pattern.rstrip("/")) for pattern in patterns]
    bare = PurePosixPath(name).name
    return any(name == path or name.startswith(f"{path}/") or fnmatchcase(name, path) for path in paths) or any(
        bare == pattern or fnmatchcase(bare, pattern) for pattern in patterns
    )
