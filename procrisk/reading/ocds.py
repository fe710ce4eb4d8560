"""The releases in a file of the Open Contracting Data Standard, whatever they are wrapped in."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import orjson

from procrisk.errors import ProcriskError
from procrisk.reading.grid import BrokenRow

Release = dict[str, Any]
_OCID = re.compile(r'"ocid"\s*:')
_PARTS = re.compile(r'"(?:releases|records|compiledRelease|planning|tender|awards|contracts|bids|tag)"\s*:\s*[\[{]')
_EMPTY_PACKAGE = re.compile(r'"(?:releases|records)"\s*:\s*\[\s*\]')
_LONGEST_RAW = 10_000


class Releases(NamedTuple):
    """They are read as they are asked for."""

    each: Iterator[Release | BrokenRow]


def is_ocds(opening: str) -> bool:
    """A flat table may have a column `ocid` too."""
    return bool((_OCID.search(opening) and _PARTS.search(opening)) or _EMPTY_PACKAGE.search(opening))


def releases_in(blocks: Iterator[str], most_characters: int) -> Iterator[Release | BrokenRow]:
    """JSON Lines are read a block of whole lines at a time, and any other JSON whole."""
    first = next(blocks, "")
    top = first.lstrip().split("\n", 2)[:2]
    if not any(line.startswith("{") and isinstance(_parsed(line), dict) for line in top) or top[0].startswith("["):
        yield from _unwrapped(_whole(chain([first], blocks), most_characters))
        return
    for block in chain([first], blocks):
        for line in block.split("\n"):
            if line.strip():
                document = _parsed(line)
                yield from (
                    [BrokenRow("not valid JSON", line[:_LONGEST_RAW])] if document is None else _unwrapped(document)
                )


def _parsed(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return None


def _whole(blocks: Iterable[str], most_characters: int) -> Any:
    held = []
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) > most_characters:
            raise ProcriskError("it is one JSON document of over 1 GB. Download it as JSON Lines, or split it.")
    try:
        return orjson.loads("".join(held))
    except orjson.JSONDecodeError as error:
        raise ProcriskError(f"it is not valid JSON: {error}.") from None


def _unwrapped(document: Any) -> Iterator[Release | BrokenRow]:
    if isinstance(document, list):
        for inner in document:
            yield from _unwrapped(inner)
    elif not isinstance(document, dict):
        yield _broken("not a JSON object", document)
    elif isinstance(compiled := document.get("compiledRelease"), dict):
        yield from _unwrapped({"ocid": document.get("ocid"), **compiled, "tag": ["compiled"]})
    elif isinstance(inner := document.get("records", document.get("releases")), list):
        yield from _unwrapped(inner)
    elif "url" in document and "ocid" not in document:
        yield _broken("the record only links to its releases", document)
    elif isinstance(document.get("ocid"), str | int) and str(document["ocid"]).strip():
        yield document
    else:
        yield _broken("no ocid", document)


def _broken(reason: str, document: Any) -> BrokenRow:
    return BrokenRow(reason, orjson.dumps(document).decode()[:_LONGEST_RAW])
