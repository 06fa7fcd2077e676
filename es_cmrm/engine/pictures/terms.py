"""How a model's words and people's keywords are spelled and repeated in a document."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from es_cmrm.arrays import Floats, Ints
from es_cmrm.engine.mappings import feature_name
from es_cmrm.models.glossary import Glossary
from es_cmrm.text.inflection import form_in
from es_cmrm.text.spelling import STOP_WORDS, stems, tokens
from es_cmrm.text.vocabulary import Vocabulary

_TEXTS_KEPT = 50_000


def dirichlet_repeats(probabilities: Floats, floors: Floats) -> Ints:
    """Term frequencies under which our similarity ranks nearly as PACMRM does."""
    repeats: Ints = np.rint(2 * np.sqrt(probabilities / floors) - 1).astype(int)
    return repeats


def bm25_repeats(probabilities: Floats, floors: Floats) -> Ints:
    """Term frequencies for an index that has only the default similarity."""
    # Among thousands of words every probability is small, and the floor sets the scale.
    repeats = np.maximum(probabilities * 100, np.sqrt(probabilities / floors))
    return np.rint(repeats).astype(int)


@dataclass(frozen=True)
class Terms:
    """Get one from `terms_of`, which keeps it for the model's next pictures."""

    glossary: Glossary
    language: str

    @cached_property
    def features(self) -> list[str]:
        """Each word's name in `word_weights` and `confidence`."""
        return list(map(feature_name, self.glossary.words))

    @cached_property
    def text(self) -> Callable[[int, int], str]:
        """A word's value in `words`, by its column and count: each of its spellings, repeated."""
        return lru_cache(_TEXTS_KEPT)(self._text)

    def _text(self, column: int, count: int) -> str:
        # A general phrase is repeated half as often, so that lions come before sea lions.
        spellings = self._spellings[column]
        return " ".join(
            " ".join([each] * (-(-count // 2) if is_phrase else count))
            for each, is_phrase in spellings
        )

    def column(self, keyword: str) -> int | None:
        """The model's word that a person's keyword is a form of."""
        return self._columns.get(form_in(self._vocabulary, keyword) or "")

    def holds(self, column: int, keyword: str) -> bool:
        """Whether a general word would be matched by a keyword, as `black cat` is by `cat`."""
        wanted = set(stems(keyword, self.language))
        glossary = self.glossary
        if column < glossary.own or not wanted:
            return False
        spellings = glossary.words[column], *glossary.synonyms[column]
        return any(wanted <= set(stems(each, self.language)) for each in spellings)

    @cached_property
    def _spellings(self) -> list[list[tuple[str, bool]]]:
        """For each word, its spellings, and whether each is a general phrase.

        "Bird of prey" must not match every "of", nor "tiger lily" the owner's `tiger`.
        """
        glossary, found = self.glossary, []
        taken = {stems(word, self.language) for word in glossary.words[: glossary.own]}
        for column, (word, synonyms) in enumerate(
            zip(glossary.words, glossary.synonyms, strict=True)
        ):
            is_own = column < glossary.own
            spellings = [(word, False)] * is_own
            for each in synonyms if is_own else (word, *synonyms):
                parts = [token for token in tokens(each) if token not in STOP_WORDS]
                is_phrase = len(parts) > 1
                if is_phrase and taken and not is_own:
                    parts = [part for part in parts if stems(part, self.language) not in taken]
                spellings += [(" ".join(parts), is_phrase)] if parts else []
            found.append(spellings)
        return found

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        words, synonyms = self.glossary.words, self.glossary.synonyms
        return Vocabulary(words, self.language, dict(zip(words, synonyms, strict=True)))

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.glossary.words)}


terms_of = lru_cache(maxsize=4)(Terms)
