"""A text's vector, and the words that find candidates for it. Only this needs the text encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from es_cmrm.arrays import Floats, unit
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.pictures.vector_queries import TextPart
from es_cmrm.features.encoders.siglip_text import TextEncoder
from es_cmrm.searching.reading import Wish
from es_cmrm.searching.wordbook import Wordbook
from es_cmrm.text.general import PEOPLE, PRIMATE, general_vocabulary, prompt

NEAR_WORDS = 24
_MOST_WORDS = 32
_SHORT = 2
_PRIOR = 0.06
_EXCLUSION = 0.3
# A word's weight beside the vector: for a list of keywords, and for a word in a sentence.
_TAUGHT, _UNTAUGHT = (0.08, 0.002), (0.06, 0.0005)
_NAME, _NAMESAKE = 1.0, 0.02


@dataclass(frozen=True)
class SentenceReader:
    """Turns wishes into the parts of a request, for one generation's words."""

    wordbook: Wordbook

    def part(self, wish: Wish, conditions: Sequence[Json], *, is_list: bool) -> TextPart:
        """`is_list` says that the wish is for some keywords and nothing else."""
        wanted, vector, near = wish.wanted, np.zeros_like(_text_centre()), {}
        is_short = is_list or len(wanted.text.split()) <= _SHORT
        if wanted.text:
            text = " and ".join(wanted.words) if is_list else wanted.text
            vector = _phrase(text) if is_short else _vector(text)
            near = self.near(vector if is_short else unit(vector - _text_centre()))
        for terms in wish.excluded:
            vector = vector - _EXCLUSION / (1 if is_short else 2) * _phrase(terms.text)
        weights = {
            word: (_TAUGHT if word in self.wordbook.taught else _UNTAUGHT)[not is_list]
            for word in wanted.words[:_MOST_WORDS]
        }
        weights = (
            dict.fromkeys(self._taught_parts(wanted.words), _TAUGHT[not is_list] / 3) | weights
        )
        names = dict.fromkeys(wanted.namesakes, _NAMESAKE) | dict.fromkeys(wanted.names, _NAME)
        finders = dict.fromkeys(weights, 4.0 if is_list else 0.5) | dict.fromkeys(names, 50.0)
        words = {word: near.get(word, 0) + finders.get(word, 0) for word in near | finders}
        values = vector.astype(np.float64).round(4).tolist()
        given = wanted.words[:_MOST_WORDS] if is_list else []
        return TextPart(words, weights | names, values, float(not is_short), conditions, given)

    def near(self, direction: Floats) -> dict[str, float]:
        """The index's words that are nearest to a direction, each by how near, nearest first."""
        words, directions = general_vocabulary().words, _general_directions()
        cosines = np.vecdot(directions, direction)  # A product would leave BLAS threads spinning.
        near: dict[str, float] = {}
        for column in np.argsort(-cosines)[:NEAR_WORDS]:
            if cosines[column] > 0 and (word := self.wordbook.vocabulary.find(words[column])):
                near.setdefault(word, round(float(cosines[column] / cosines.max()) ** 2, 3))
        return near

    def _taught_parts(self, words: Sequence[str]) -> list[str]:
        """The taught words that general phrases are kinds of, as `white horse` is of `horse`."""
        broader, wordbook = _broader(), self.wordbook
        inside = (part for word in words for part in broader.get(word, ()) if part in word.split())
        return [w for w in map(wordbook.vocabulary.find, inside) if w and w in wordbook.taught]

    def apes_alone(self, words: Sequence[str]) -> list[str]:
        """The words for apes and monkeys among some, unless one of them is for people."""
        kinds = {word: {word, *_broader().get(word, ())} for word in words}
        has_people = any(PEOPLE in each for each in kinds.values())
        return [] if has_people else [word for word in words if PRIMATE in kinds[word]]

    def translation(self, text: str) -> list[str]:
        """The one word that best stands for a text in which the index knows none."""
        general = general_vocabulary()
        cosines = np.vecdot(_general_directions(), _phrase(text))
        likeliest = np.argsort(-cosines - _PRIOR * np.log(general.commonness))[:NEAR_WORDS]
        found = (self.wordbook.vocabulary.find(general.words[column]) for column in likeliest)
        return list(filter(None, found))[:1]


@lru_cache(maxsize=1024)
def _vector(text: str) -> Floats:
    vector: Floats = TextEncoder().encode([text])[0]
    return vector


def _phrase(text: str) -> Floats:
    """A word or two rank far better without what all texts share. A sentence does not.

    They are read bare too, since inside an English prompt a foreign word goes by its spelling.
    """
    wordings = prompt(text), f"a picture containing {text}", text
    return unit(unit(np.array([*map(_vector, wordings)]) - _text_centre()).sum(axis=0))


@cache
def _text_centre() -> Floats:
    general = general_vocabulary()
    centre: Floats = general.commonness @ general.vectors / general.commonness.sum()
    return centre


@cache
def _broader() -> dict[str, tuple[str, ...]]:
    return dict(zip(general_vocabulary().words, general_vocabulary().broader, strict=True))


@cache
def _general_directions() -> Floats:
    return unit(general_vocabulary().vectors - _text_centre())
