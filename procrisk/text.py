"""Comparing and showing text that people typed."""

import re
import unicodedata
from collections.abc import Iterable

_ACCENTS = range(0x300, 0x370)
_GARBLED = re.compile("[ÃÂ]|â€")
_URI_SECRETS = re.compile(r"(?<=://)(?:[^/\s]*|[^/\s:]*:[^\s@]*)@|\?\S*=\S*")


class _Folding(dict[int, str]):
    """A translation table that fills itself: accents vanish, and all but letters and digits become spaces."""

    def __missing__(self, point: int) -> str:
        character = chr(point)
        category = unicodedata.category(character)
        if point in _ACCENTS or category == "Cf":
            self[point] = ""
        else:
            self[point] = character if category[0] in "LMN" else " "
        return self[point]


_FOLDING = _Folding()


def repaired(text: str) -> str:
    """Undo the garbling of accents (`Ã³` for `ó`) that files of mixed encodings have."""
    if not _GARBLED.search(text):
        return text
    from ftfy import fix_encoding  # Not at the top, where `--help` would wait for it.

    return fix_encoding(text)


def words(text: str) -> list[str]:
    """Split text into upper-case words, without accents or punctuation."""
    return unicodedata.normalize("NFKD", repaired(text)).upper().translate(_FOLDING).split()


def squeezed(text: str) -> str:
    """Reduce text to its letters and digits, so that `Fecha_Inicio` equals `FECHA INICIO`."""
    return "".join(words(text))


def with_numbers_in_order(name: str) -> str:
    """A key by which `part9` sorts before `part10`."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)


def alternatives(choices: Iterable[str]) -> str:
    """Quote choices for a message: `"a", "b" or "c"`."""
    *first, last = (f'"{choice}"' for choice in choices)
    return f"{', '.join(first)} or {last}" if first else last


def printable(text: str) -> str:
    """Blank the control characters, with which a name in a file could drive a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def without_secrets(text: str) -> str:
    """Drop the user, password and query of any URI in the text."""
    return _URI_SECRETS.sub("", text) if "://" in text else text
