"""What a model says of pictures."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from es_cmrm.arrays import Flags, Floats, Ints, Sparse
from es_cmrm.choices import CONFIDENT
from es_cmrm.models.glossary import Glossary
from es_cmrm.models.pacmrm import pacmrm

CAPTION_LENGTH = 5
_POSSIBLE = 0.15


@dataclass(frozen=True)
class Geometry:
    """Where pictures lie. directions: (pictures, dimensions), from the collection's centre.

    distances: (pictures,), from that centre. hubness: (pictures,), how well each suits any text.
    """

    directions: Floats
    distances: Floats
    hubness: Floats


@dataclass(frozen=True)
class Annotations:
    """All that the index stores of some pictures.

    probabilities: (pictures, words), P(w|I). Over each lexicon, a row sums to 1.
    floors: (words,). stored: (pictures, words), where a word is over its floor, and plausible.
    confidence: (pictures, words), the calibrated chance that the word is right.
    blobs: (pictures, blobs), counts. moments: by row, for a clip, the time of each word's frame.
    """

    glossary: Glossary
    probabilities: Floats
    floors: Floats
    stored: Flags
    confidence: Floats
    blobs: Sparse
    geometry: Geometry
    moments: dict[int, Floats] = field(default_factory=dict)

    @property
    def words(self) -> tuple[str, ...]:
        """The vocabulary: the owner's words, then the general ones."""
        return self.glossary.words

    @property
    def engine_scores(self) -> Floats:
        """(pictures, words): each word's part in a PACMRM query's score."""
        return pacmrm(self.probabilities, self.floors) * self.stored

    def best(self, count: int) -> list[list[int]]:
        """Each picture's likeliest keywords, as columns, best first."""
        shown = self.probabilities[:, : self.glossary.shown]
        if self.glossary.is_owners:
            return list(top_columns(shown, count).tolist())
        likely = top_columns(shown * self.confidence, 6 * count).tolist()
        return [self.glossary.distinct(columns)[:count] for columns in likely]

    def captions(self) -> list[list[int]]:
        """FACMRM: each picture's `keywords`. A few shoots' words may suit no other picture."""
        best = self.best(caption_length(self.glossary.shown))
        if not self.glossary.is_owners or self.glossary.own == len(self.words):
            return best
        pairs = zip(best, self.confidence, strict=True)
        return [[column for column in row if rated[column] >= _POSSIBLE] for row, rated in pairs]

    def confident(self) -> list[list[int]]:
        """Each picture's confident keywords, as columns."""
        sure = self.confidence[:, : self.glossary.shown] >= CONFIDENT
        return [self.glossary.distinct(self.glossary.commonest_first(row)) for row in sure]

    def take_frames(self, row: int, frames: Annotations, times: Sequence[float]) -> None:
        """Make a row a clip's, which has each word as its best frame for that word does."""
        self.probabilities[row] = frames.probabilities.max(axis=0)
        self.stored[row] = frames.stored.any(axis=0)
        self.confidence[row] = frames.confidence.max(axis=0)
        self.moments[row] = np.array(times)[frames.probabilities.argmax(axis=0)]


def caption_length(words: int) -> int:
    """Five, or half of the words if five would be them all."""
    return CAPTION_LENGTH if words > CAPTION_LENGTH else words // 2


def captions(probabilities: Floats) -> Ints:
    """FACMRM: (pictures, caption length), each picture's likeliest words."""
    return top_columns(probabilities, caption_length(probabilities.shape[1]))


def top_columns(values: Floats, count: int) -> Ints:
    """(rows, count): the columns of each row's largest values, largest first."""
    count = min(count, values.shape[1])
    columns = np.sort(np.argpartition(-values, count - 1, axis=1)[:, :count])
    order = np.argsort(-np.take_along_axis(values, columns, axis=1), axis=1, kind="stable")
    return np.take_along_axis(columns, order, axis=1)
