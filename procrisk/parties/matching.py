"""Which list entries concern one supplier. A false match accuses an innocent firm, so doubt means no match."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import Levenshtein

from procrisk.parties.corrections import CONFIRM, Correction
from procrisk.parties.names import PERSON, form_family, is_placeholder, name_key, name_words, tax_key
from procrisk.parties.persons import is_persons_tax_id

MATCH_BASES = ("tax_id", "name", "identifier_and_name", "correction")
PRESUMED, MENTIONED, PERSON_NAME = "presumed", "mentioned", "person_name"
# Bases on which an entry is probably someone else's, so that its clearing says nothing of this supplier.
_REMOTE_BASES = ("other_tax_id", "similar_name")
_ALIKE_PERCENT = 75
_SHORTEST_FOR_ONE_SLIP, _SHORTEST_FOR_TWO_SLIPS = 10, 25


Block = tuple[int, str, str]


class Entry(NamedTuple):
    name: str | None
    tax_id: str | None
    list: str
    kind: str | None
    listed_on: date | None
    starts_on: date | None
    ends_on: date | None
    presumed_on: date | None
    source_file: str
    status: str
    name_key: str | None
    tax_key: str | None
    aliases: str | None = None
    identifiers: str | None = None
    name_suffices: bool | None = None

    @property
    def other_names(self) -> Sequence[str]:
        return [name_key(name) for name in (self.aliases or "").split(";") if name.strip() and not is_placeholder(name)]

    @property
    def other_keys(self) -> Sequence[str]:
        return list(filter(None, map(tax_key, (self.identifiers or "").split(";"))))


class Spelling(NamedTuple):
    name: str
    name_key: str
    tax_key: str | None
    is_shared: bool


class Matcher:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._by_tax_id: dict[str | None, list[Entry]] = defaultdict(list)
        self._by_name: dict[str | None, list[Entry]] = defaultdict(list)
        self._by_words: dict[str, list[Entry]] = defaultdict(list)
        self._blocks: dict[Block, list[str]] = defaultdict(list)
        self._by_identifier: dict[str, list[Entry]] = defaultdict(list)
        self._by_alias: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            for key in entry.other_keys:
                self._by_identifier[key].append(entry)
            for key in entry.other_names:
                self._by_alias[key].append(entry)
            if entry.tax_key:
                self._by_tax_id[entry.tax_key].append(entry)
            if entry.name and entry.name_key and not is_placeholder(entry.name):
                self._by_name[entry.name_key].append(entry)
                self._by_words[_sorted_words(entry.name)].append(entry)
        for key in filter(None, self._by_name):
            for length in range(len(key) - 2, len(key) + 3):
                for block in _blocks_of(key, length):
                    self._blocks[block].append(key)

    def findings(self, spellings: Sequence[Spelling], corrections: Sequence[Correction] = ()) -> dict[Entry, str]:
        """The supplier's standing sanctions with their basis or, if it has none, its near misses with theirs."""
        links = self._links(spellings)
        if not (links or corrections):
            return {}
        for correction in sorted(corrections, key=lambda correction: correction.action != CONFIRM):
            named = self.called(correction.other) if correction.other else list(links)
            if correction.action == CONFIRM:
                links |= dict.fromkeys(named, "correction")
            else:
                links = {entry: basis for entry, basis in links.items() if entry not in named}
        standing = {entry: basis for entry, basis in links.items() if _stands(entry, links)}
        matches = {e: basis for e, basis in standing.items() if e.status == "sanctioned" and basis in MATCH_BASES}
        return matches or {
            entry: PRESUMED if basis in MATCH_BASES else basis
            for entry, basis in standing.items()
            if entry.status == "sanctioned" or basis in MATCH_BASES
        }

    def _links(self, spellings: Sequence[Spelling]) -> dict[Entry, str]:
        tax_keys = {spelling.tax_key for spelling in spellings if spelling.tax_key}
        links = {entry: "tax_id" for key in tax_keys for entry in self._by_tax_id.get(key, ())}
        for entry in (entry for key in tax_keys for entry in self._by_identifier.get(key, ())):
            # A number of no stated register or country can be anyone's.
            links.setdefault(entry, "identifier_and_name" if _names_agree(spellings, entry) else "identifier_only")
        for spelling in sorted(spellings, key=lambda spelling: (spelling.is_shared, spelling.name_key)):
            namesakes = self._by_name.get(spelling.name_key, [])
            for entry in namesakes:
                links.setdefault(entry, _basis_of_name(spelling, tax_keys, entry, namesakes))
            for entry in self._by_alias.get(spelling.name_key, ()):
                links.setdefault(entry, "name_only")
        for spelling in {spelling.name_key: spelling for spelling in sorted(spellings, key=str)}.values():
            for entry in self._similar_to(spelling):
                if not (tax_keys and entry.tax_key):
                    links.setdefault(entry, "similar_name")
        return links

    def _similar_to(self, spelling: Spelling) -> Iterator[Entry]:
        """Entries with the same words in any order or, for a firm, with a slip or two of the keyboard."""
        yield from self._by_words.get(_sorted_words(spelling.name), ())
        key = spelling.name_key
        slips = 1 + (len(key) >= _SHORTEST_FOR_TWO_SLIPS)
        for block in _blocks_of(key, len(key)):
            if block in self._blocks:
                found = process.extract(
                    key, self._blocks[block], scorer=Levenshtein.distance, score_cutoff=slips, limit=None
                )
                yield from (entry for similar, _, _ in found for entry in self._by_name[similar])

    def called(self, reference: str) -> list[Entry]:
        """The entries with that tax id, or else that name."""
        return self._by_tax_id.get(tax_key(reference)) or self._by_name.get(name_key(reference), [])


def _names_agree(spellings: Sequence[Spelling], entry: Entry) -> bool:
    listed = [entry.name_key or "", *entry.other_names]
    return any(
        fuzz.ratio(spelling.name_key.removeprefix(PERSON), name.removeprefix(PERSON)) >= _ALIKE_PERCENT
        for spelling in spellings
        for name in listed
    )


def _basis_of_name(spelling: Spelling, tax_keys: set[str], entry: Entry, namesakes: Sequence[Entry]) -> str:
    if tax_keys and (entry.tax_key or entry.other_keys):
        return "other_tax_id"
    if entry.name_suffices is False:
        return "name_only"
    if entry.name_suffices and len({name_words(name)[1] for name in (spelling.name, entry.name or "")} - {""}) > 1:
        return "other_legal_form"
    if spelling.name_key.startswith(PERSON) or any(map(is_persons_tax_id, (*tax_keys, entry.tax_key))):
        return PERSON_NAME
    if len({form_family(spelling.name), form_family(entry.name or "")} - {None}) > 1:
        return "other_legal_form"
    listed_tax_keys = {namesake.tax_key for namesake in namesakes if namesake.tax_key}
    return "shared_name" if spelling.is_shared or len(listed_tax_keys | tax_keys) > 1 else "name"


def _stands(entry: Entry, links: dict[Entry, str]) -> bool:
    """A list's last word counts. Where a date is missing, a clearing is taken to be the later one."""
    clearings = (
        other.listed_on or date.max
        for other, basis in links.items()
        if (other.status, other.list) == ("cleared", entry.list)
        and (
            other.tax_key == entry.tax_key
            if other.tax_key and entry.tax_key
            else basis not in _REMOTE_BASES or other.name_key == entry.name_key
        )
    )
    return entry.status in ("sanctioned", PRESUMED) and all(day < (entry.listed_on or date.min) for day in clearings)


def _sorted_words(name: str) -> str:
    return " ".join(sorted(name_words(name)[0]))


def _blocks_of(key: str, length: int) -> tuple[Block, ...]:
    """Where a name of that length looks for this key.

    One slip leaves two of its thirds as they were. Two are found if they leave a half, and only in a long name.
    """
    if length < _SHORTEST_FOR_ONE_SLIP or key.startswith(PERSON):
        return ()
    if length >= _SHORTEST_FOR_TWO_SLIPS:
        half = (length - 1) // 2
        return (length, key[:half], ""), (length, "", key[-half:])
    third = (length - 1) // 3
    return (length, key[: 2 * third], ""), (length, key[:third], key[-third:]), (length, "", key[-2 * third :])
