"""When two spellings are one word, and which known words a piece of text holds."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property, lru_cache
from itertools import groupby
from typing import NamedTuple

import Stemmer

from es_cmrm.choices import DEFAULT_LANGUAGE
from es_cmrm.errors import UsageError

NO_STEMMING = "none"

STOP_WORDS = frozenset(
    """a about an and are as at be been being but by for from has have he her here him his in into
    is it its of on onto or s she some that the their them there these they this those to was were
    what which while who with""".split()  # noqa: SIM905
)

_PIECES = re.compile(r"[^\s,;]+")
_LATIN_ACCENTS = re.compile("[\u0300-\u036f]")


def tidy(keyword: str) -> str:
    """A keyword as it is shown: composed Unicode, single spaces."""
    return " ".join(unicodedata.normalize("NFC", keyword).split())


def fold(keyword: str) -> str:
    """A keyword's identity: spellings that differ in case, width or spacing are one keyword."""
    return " ".join(unicodedata.normalize("NFKC", keyword).casefold().split())


def inert(cell: object, lead: str = "'") -> object:
    """A cell that a spreadsheet will not run: one that starts like a formula gets `lead` first."""
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(tuple("=+-@\t\r\n"))
    return f"{lead}{cell}" if risky else cell


def tokens(text: str) -> list[str]:
    """The runs of letters, marks and digits in a text, folded."""
    if (folded := fold(text)).isalnum():
        return [folded]
    runs = groupby(folded, lambda character: unicodedata.category(character)[0] in "LMN")
    return ["".join(run) for is_word, run in runs if is_word]


@lru_cache(maxsize=100_000)
def stem(token: str, language: str) -> str:
    """A token without its inflection and accents."""
    if language != NO_STEMMING:
        token = Stemmer.Stemmer(check_language(language), 0).stemWord(token)
    return _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", token))


def stems(text: str, language: str) -> tuple[str, ...]:
    """The stem of each token."""
    return tuple(stem(token, language) for token in tokens(text))


def first_few(names: Iterable[str], most: int = 3) -> str:
    """The start of a list, for a message."""
    names = list(names)
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


def check_language(language: str) -> str:
    """The language itself, if there is a stemmer for it."""
    known = [*Stemmer.algorithms(), NO_STEMMING]
    if language not in known:
        raise UsageError(f"No stemmer for {language!r}. Choose one of: {', '.join(known)}.")
    return language


class Parsed(NamedTuple):
    """The keywords found in a text, and the pieces of it that are neither those nor stop words."""

    known: list[str]
    unknown: list[str]


class Vocabulary:
    """Finds keywords in free text: the longest phrase first, its own spelling before its stem."""

    def __init__(self, words: Iterable[str], language: str = DEFAULT_LANGUAGE) -> None:
        self.language = language
        self._by_fold = {fold(word): word for word in words}
        self._longest = max((len(_PIECES.findall(word)) for word in self._by_fold), default=0)

    @cached_property
    def _by_stems(self) -> dict[tuple[str, ...], str]:
        # Of the words that share a stem, the shortest is the plainest, so it is written last.
        words = sorted(self._by_fold.values(), key=lambda word: (len(word), word), reverse=True)
        return {key: word for word in words if (key := stems(word, self.language))}

    def __contains__(self, phrase: str) -> bool:
        return fold(phrase) in self._by_fold

    def find(self, phrase: str) -> str | None:
        """The keyword that a whole phrase spells, if any."""
        return self._by_fold.get(fold(phrase)) or self._by_stems.get(stems(phrase, self.language))

    def parse(self, text: str) -> Parsed:
        """Split a query or a sentence into keywords, each named once."""
        if whole := self.find(text):
            return Parsed([whole], [])
        known: list[str] = []
        unknown: list[str] = []
        pieces = _PIECES.findall(text)
        while pieces:
            for length in range(min(self._longest + 1, len(pieces)), 0, -1):
                if word := self.find(" ".join(pieces[:length])):
                    known.append(word)
                    del pieces[:length]
                    break
            else:
                piece = pieces.pop(0)
                parts = tokens(piece)
                if len(parts) > 1:
                    pieces[:0] = parts
                elif parts and parts[0] not in STOP_WORDS:
                    unknown.append(piece)
        return Parsed(list(dict.fromkeys(known)), list(dict.fromkeys(unknown)))

    def suggest(self, word: str, limit: int = 3) -> list[str]:
        """The keywords spelled most like a word."""
        return [self._by_fold[near] for near in get_close_matches(fold(word), self._by_fold, limit)]
