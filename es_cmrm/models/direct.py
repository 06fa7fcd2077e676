"""DRCMRM: turn a query into a distribution over blobs, and rank pictures by -KL(Q‖I)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched

import numpy as np
from scipy.sparse import csr_array, vstack

from es_cmrm.arrays import Floats, Sparse
from es_cmrm.models.annotations import top_columns
from es_cmrm.models.annotators.relevance import background, log_odds, posterior, shares
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.settings import Settings

QUERY_BLOBS = 128
# Added to each word's score, so that one unmatched word leaves the others some say.
LEAST_SCORE = 1e-4
_QUERIES_AT_A_TIME = 256


@dataclass(frozen=True)
class DirectRetrieval:
    """The query side is left unsmoothed over blobs, or the background would drown the query."""

    training: Pictures
    evidence: Evidence
    word_smoothing: float
    blob_smoothing: float

    @classmethod
    def of(cls, settings: Settings, training: Pictures, evidence: Evidence) -> DirectRetrieval:
        """The DRCMRM that some settings describe."""
        smoothing = settings.direct_word_smoothing, settings.direct_blob_smoothing
        return cls(training, evidence, *smoothing)

    @cached_property
    def _lengths(self) -> Floats:
        lengths: Floats = self.training.blobs.sum(axis=1) + self.evidence.weights.sum(axis=1)
        return lengths

    @cached_property
    def _word_odds(self) -> Sparse:
        words = self.evidence.weights
        collection = background(words, self._lengths, self.evidence.trust)
        return log_odds(shares(words, self._lengths), collection, self.word_smoothing).T.tocsr()

    @cached_property
    def _blob_shares(self) -> Sparse:
        return shares(self.training.blobs, self._lengths)

    @cached_property
    def _collection(self) -> Floats:
        blobs = self.training.blobs
        return np.maximum(background(blobs, blobs.sum(axis=1), self.evidence.trust), 1e-9)

    @property
    def rarities(self) -> Floats:
        """(blobs,): (1 - β)/(β·P(b|T)), so that P(b|I) ∝ 1 + rarity·#(b,I)/|I|."""
        return (1 - self.blob_smoothing) / (self.blob_smoothing * self._collection)

    def query_models(self, queries: Sequence[Sequence[int]], most: int | None = None) -> Sparse:
        """(queries, blobs): P(b|Q) = Σ P(J|Q)·P(b|J), kept to its `most` heaviest blobs."""
        parts = [self._models(some, most) for some in batched(queries, _QUERIES_AT_A_TIME)]
        return vstack(parts, format="csr")

    def _models(self, queries: Sequence[Sequence[int]], most: int | None) -> Sparse:
        starts = np.cumsum([0, *map(len, queries)])
        asked = csr_array(
            (np.ones(starts[-1], "f"), np.concatenate(queries), starts),
            shape=(len(queries), len(self.evidence.words)),
        )
        explained = posterior((asked @ self._word_odds).toarray(), self.evidence.trust)
        models = explained @ self._blob_shares
        models /= np.maximum(models.sum(axis=1, keepdims=True), 1e-30)
        if most is not None:
            kept = np.zeros(models.shape, bool)
            np.put_along_axis(kept, top_columns(models, most), True, axis=1)
            models = models * kept
        return csr_array(models)

    def scores(self, models: Sparse, pictures: Pictures) -> Floats:
        """(queries, pictures): Σ P(b|Q)·log(1 + rarity·#(b,I)/|I|), which ranks as -KL does."""
        own = shares(pictures.blobs, pictures.blobs.sum(axis=1))
        odds = log_odds(own, self._collection, self.blob_smoothing)
        scores: Floats = (odds @ models.T).T.toarray() + np.float32(LEAST_SCORE)
        return scores


def combined(word_scores: Floats, axis: int) -> Floats:
    """What the engine makes of k words' own scores: k times their geometric mean."""
    scores: Floats = word_scores.shape[axis] * np.exp(np.log(word_scores).mean(axis=axis))
    return scores
