"""The two annotators that the 2003 paper compares itself with."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from es_cmrm.arrays import Floats, Sparse
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.pictures import Pictures

EM_ITERATIONS = 10


@dataclass(frozen=True)
class BlobTable:
    """Words looked up by blob. table: (blobs, words), P(w|b)."""

    table: Sparse

    def scores(self, pictures: Pictures) -> Floats:
        """(pictures, words): Σ_b #(b,I)·P(w|b)."""
        return np.asarray((pictures.blobs @ self.table).toarray(), np.float32)


def cooccurrence(pictures: Pictures, evidence: Evidence) -> BlobTable:
    """Mori, Takahashi and Oka (1999): every region inherits all the words of its picture."""
    return BlobTable(word_given_blob(pictures.blobs, _trusted_words(evidence)))


def translation(pictures: Pictures, evidence: Evidence) -> BlobTable:
    """Duygulu, Barnard, de Freitas and Forsyth (2002): each word translates one of the regions."""
    words = _trusted_words(evidence)
    table = word_given_blob(pictures.blobs, words)
    for _ in range(EM_ITERATIONS):
        table = _normalised(expected_alignments(pictures.blobs, words, table))
    return BlobTable(table)


def word_given_blob(blobs: Sparse, words: Sparse) -> Sparse:
    """P(w|b) ∝ Σ_J #(b,J)·#(w,J): (pictures, blobs), (pictures, words) → (blobs, words)."""
    return _normalised(blobs.T @ words)


def expected_alignments(blobs: Sparse, words: Sparse, table: Sparse) -> Sparse:
    """c(w,b) = Σ_J #(w,J)·#(b,J)·t(w|b) / Σ_b′ #(b′,J)·t(w|b′).

    (pictures, blobs), (pictures, words), (blobs, words) → (blobs, words).
    """
    explained = (blobs @ table).multiply(words > 0)
    return table.multiply(blobs.T @ words.multiply(_reciprocals(explained)))


def _trusted_words(evidence: Evidence) -> Sparse:
    return diags_array(evidence.trust, dtype=np.float64) @ evidence.weights


def _normalised(counts: Sparse) -> Sparse:
    """Each row sums to 1, or stays empty."""
    return csr_array(counts.multiply(_reciprocals(counts.sum(axis=1)[:, None])))


def _reciprocals(values: Sparse | Floats) -> Sparse:
    """1/x for each x but 0."""
    result = csr_array(values, copy=True)
    result.eliminate_zeros()
    result.data = 1 / result.data
    return result
