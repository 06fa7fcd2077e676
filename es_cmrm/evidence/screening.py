"""Which keywords are never predicted, and why."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from es_cmrm.progress import log
from es_cmrm.sources.metadata.keywords import split_levels
from es_cmrm.text.kinds.dictionary import ORDINARY, classes, plain
from es_cmrm.text.kinds.kind import Kind
from es_cmrm.text.kinds.rules import is_general, kind_by_rule
from es_cmrm.text.kinds.sorting import Encode, kinds_of
from es_cmrm.text.spelling import fold

BLOCKED = "blocked"
NAMED = "a name in the pictures' own fields"
CREDITED = "a credit, right or camera in the pictures' own fields"


@dataclass(frozen=True)
class Fields:
    """What a collection says of its own words.

    names: the people, places and events in its fields and hierarchies.
    credits: the values of its creator, rights, camera and job fields.
    branches: its hierarchy paths, root first.
    """

    names: Collection[str] = ()
    credits: Collection[str] = ()
    branches: Collection[Sequence[str]] = ()


def screen(
    words: Iterable[str],
    fields: Fields,
    *,
    vocabulary: Iterable[str] = (),
    block: Sequence[str] = (),
    encode: Encode | None = None,
) -> dict[str, str]:
    """The reason for each word that is held back. Only a block overrules the owner's vocabulary."""
    words = list(dict.fromkeys(words))
    reasons = dict.fromkeys(blocked(words, block, fields.branches), BLOCKED)
    allowed = set(map(fold, vocabulary))
    doubtful = [word for word in words if word not in reasons and fold(word) not in allowed]
    reasons |= _in_fields(doubtful, fields)
    kinds = kinds_of((word for word in doubtful if word not in reasons), encode)
    reasons |= {word: kind.value for word, kind in kinds.items() if kind is not Kind.SUBJECT}
    return {word: reasons[word] for word in words if word in reasons}


def blocked(
    words: Iterable[str], patterns: Sequence[str], branches: Iterable[Sequence[str]] = ()
) -> list[str]:
    """The words that a pattern matches, or that lie under a match in any hierarchy path."""
    folded = {word: fold(word) for word in words}
    paths = {tuple(map(fold, branch)) for branch in branches}
    known = set(folded.values())
    stopped: set[str] = set()
    for pattern in patterns:
        levels = [fold(level) for level in split_levels(pattern)]
        found = {word for path in paths for word in _from_match(path, levels)}
        # "Pets|Rex" also stops a flat "Rex", but "Pets|*" does not stop every flat word.
        if len(levels) == 1 or not re.search(r"[*?\[]", levels[-1]):
            found |= {word for word in known if _matches(word, levels[-1])}
        if found.isdisjoint(known):
            log.warning("--block %r matches no keyword.", pattern)
        stopped |= found
    return [word for word, key in folded.items() if key in stopped]


def _matches(word: str, pattern: str) -> bool:
    return word == pattern or fnmatchcase(word, pattern)


def _from_match(path: Sequence[str], levels: Sequence[str]) -> Sequence[str]:
    """The part of a path from where a pattern's last level matches."""
    for start in range(len(path) - len(levels) + 1):
        if all(map(_matches, path[start:], levels, strict=False)):
            return path[start + len(levels) - 1 :]
    return ()


def _in_fields(words: Sequence[str], fields: Fields) -> dict[str, str]:
    """The words that a field spells, in any order, or that are a telling part of one.

    "Berg, Anna" holds back "Anna Berg" and "anna". "Rose Wood" holds back neither of its parts.
    """
    names = {_unordered(name) for name in fields.names}
    credits = {_unordered(credit) for credit in fields.credits if not is_general(plain(credit))}
    name_parts, credit_parts = _proper_parts(names), _proper_parts(credits)
    reasons = {}
    for word in words:
        parts = _unordered(word)
        if parts in names or parts <= name_parts:
            reasons[word] = NAMED
        elif parts in credits or parts <= credit_parts:
            reasons[word] = CREDITED
    return reasons


def _unordered(text: str) -> frozenset[str]:
    return frozenset(plain(text).split() or [fold(text)])


def _proper_parts(values: Iterable[frozenset[str]]) -> set[str]:
    """The words in some values that are no subject and no ordinary English."""
    parts = {part for value in values for part in value}
    return {p for p in parts if kind_by_rule(p) is not Kind.SUBJECT and not classes(p) & ORDINARY}
