"""A trained model: from pictures to word distributions, and from words to blob distributions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain, pairwise

import numpy as np

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.annotations import Annotations, Geometry
from es_cmrm.models.annotators.annotator import Share, scores_of
from es_cmrm.models.annotators.detectors import Detectors
from es_cmrm.models.annotators.text import TextDetectors
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.glossary import Glossary
from es_cmrm.models.lexicon import Lexicon
from es_cmrm.models.open.apes import ApeGuard
from es_cmrm.models.open.general import GeneralWords
from es_cmrm.models.open.sentences import Sentences
from es_cmrm.models.open.understudy import Understudy
from es_cmrm.models.pacmrm import word_probabilities
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.quality import Quality
from es_cmrm.models.settings import Settings
from es_cmrm.text.spelling import fold

# A rejection takes its word from copies of the picture, and fades out by this cosine.
_REJECTION_REACH = 0.5


@dataclass(frozen=True)
class Model:
    """lexicons: the owner's words if there are any, then the general ones if there are any.

    exemplars, evidence: the training pictures that are kept, which may be none, and their words.
    rejected, rejections: the pictures that someone took a word from, and those words.
    sentences, apes, understudy: set where texts and pictures share a space.
    """

    lexicons: tuple[Lexicon, ...]
    exemplars: Pictures
    evidence: Evidence
    rejected: Pictures
    rejections: Evidence
    quality: Quality
    sentences: Sentences | None = None
    apes: ApeGuard | None = None
    understudy: Understudy | None = None

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The whole vocabulary. It starts with `own_words`."""
        return tuple(chain.from_iterable(each.words for each in self.lexicons))

    @property
    def own_words(self) -> tuple[str, ...]:
        """The words from the owner's keywords, captions, clicks, corrections and word list."""
        return self.evidence.words

    @property
    def settings(self) -> Settings:
        """What training chose for the owner's words, or for the general ones if there are none."""
        return self.lexicons[0].settings

    @property
    def detectors(self) -> Detectors | None:
        """The annotator that `--detector` chooses, if the model has one."""
        found = (each.annotator for each in self.lexicons[0].annotators)
        return next((each for each in found if isinstance(each, Detectors)), None)

    @cached_property
    def glossary(self) -> Glossary:
        """The words with their synonyms."""
        synonyms = tuple(chain.from_iterable(each.synonyms for each in self.lexicons))
        general, none = self._general, np.zeros((0, 0), np.float32)
        known = (general.directions, general.commonness) if general else (none, none.ravel())
        return Glossary(self.words, synonyms, len(self.own_words), *known)

    def spans(self) -> Iterator[tuple[Lexicon, slice]]:
        """Each lexicon, with its words' columns."""
        ends = accumulate((len(each.words) for each in self.lexicons), initial=0)
        return zip(self.lexicons, (slice(*pair) for pair in pairwise(ends)), strict=True)

    def nearest(self, pictures: Pictures) -> Floats:
        """(pictures,): the cosine to the nearest training picture, or 0."""
        nearest: Floats = pictures.cosines(self.exemplars.vectors).max(axis=1, initial=0)
        return nearest

    def scores(self, pictures: Pictures) -> Floats:
        """(pictures, words), not normalised."""
        nearest = self.nearest(pictures)
        scores = np.hstack([scores_of(e.annotators, pictures, nearest) for e in self.lexicons])
        return self._allowed(scores, pictures)

    def _allowed(self, values: Floats, pictures: Pictures) -> Floats:
        """(pictures, words), changed in place: less near a rejection, and no ape for a person."""
        rows, columns = self._rejections
        if len(rows):
            alike = pictures.cosines(self.rejected.vectors)
            kept = np.clip((1 - alike) / (1 - _REJECTION_REACH), 0, 1)
            np.multiply.at(values.T, columns, kept.T[rows])
        if self.apes:
            values[np.flatnonzero(self.apes.forbids(pictures))[:, None], self.apes.columns] = 0
        return values

    def annotate(self, pictures: Pictures) -> Annotations:
        """All that the index stores of some pictures."""
        scores, nearest = self.scores(pictures), self.nearest(pictures)
        probabilities, confidence = np.empty_like(scores), np.empty_like(scores)
        for lexicon, span in self.spans():
            own = scores[:, span]
            probabilities[:, span] = word_probabilities(own, lexicon.prior, lexicon.settings)
            confidence[:, span] = lexicon.calibration.confidence(
                own, probabilities[:, span], nearest
            )
        if self._text and len(self.exemplars):
            # Curves from a few shoots say too much of strangers, so there the text must agree.
            far = Share(near=0, far=1).at(nearest)
            confidence[:, : len(self.own_words)] *= 1 - far * (1 - self._text.agreement(pictures))
        floors = np.hstack([each.floors for each in self.lexicons])
        plausible = scores >= np.hstack([each.least_scores for each in self.lexicons])
        stored, geometry = plausible & (probabilities >= floors), self.geometry(pictures)
        if self.understudy and self._general:
            others = self._general.standard_scores(scores[:, len(self.own_words) :])
            least = np.zeros_like(confidence)
            least[:, self.understudy.columns] = self.understudy.confidence(pictures, others)
            np.maximum(confidence, self._allowed(least, pictures), out=confidence)
        confidence *= scores > 0
        return Annotations(
            self.glossary, probabilities, floors, stored, confidence, pictures.blobs, geometry
        )

    def geometry(self, pictures: Pictures) -> Geometry:
        """What search by example and by sentence needs of some pictures."""
        if self.sentences:
            return self.sentences.geometry(pictures)
        return Geometry(pictures.vectors, np.ones(len(pictures)), np.zeros(len(pictures)))

    @property
    def _general(self) -> GeneralWords | None:
        last = self.lexicons[-1].annotators[0].annotator
        return last if isinstance(last, GeneralWords) else None

    @property
    def _text(self) -> TextDetectors | None:
        last = self.lexicons[0].annotators[-1].annotator
        return last if isinstance(last, TextDetectors) else None

    @cached_property
    def _rejections(self) -> tuple[Ints, Ints]:
        """Each rejection's row in `rejected`, and its column in `words`."""
        column = {fold(word): number for number, word in enumerate(self.words)}
        columns = np.array([column.get(fold(word), -1) for word in self.rejections.words], int)
        rows, words = self.rejections.rejections.nonzero()
        known = columns[words] >= 0
        return rows[known], columns[words][known]
