"""How well each picture's text matches each term.

A picture's text is its queries, each repeated by its clicks. Every scorer takes (pictures, terms)
counts and returns scores of the same shape, which are 0 wherever the count is.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy.sparse import csr_array

from es_cmrm.arrays import Floats, Ints, Sparse
from es_cmrm.choices import Scorer

K1, B = 1.2, 0.75
SMOOTHING = 0.2


def saturated_clicks(counts: Sparse) -> Sparse:
    """c²/(c² + h²), where h is twice the geometric mean of the term's shared-out clicks c.

    A stray click says little, and past a point more clicks show fame rather than relevance.
    """
    logs = _holding(counts, np.log(counts.data)).sum(axis=0)
    half = 2 * np.exp(logs / np.maximum(pictures_with(counts), 1), dtype=np.float32)
    return _holding(counts, 1 / (1 + (half[counts.indices] / counts.data) ** 2))


def log_clicks(counts: Sparse) -> Sparse:
    """log(1 + clicks), where each click was shared out among its query's terms."""
    return _holding(counts, np.log1p(counts.data))


def vsm(counts: Sparse) -> Sparse:
    """The cosine of a term and a text's tf·idf vector, with idf = log(1 + N/df)."""
    idf = np.log1p(counts.shape[0] / np.maximum(pictures_with(counts), 1), dtype=np.float32)
    weights = counts.data * idf[counts.indices]
    return _holding(counts, weights / np.sqrt(_row_sums(_holding(counts, weights**2))))


def language_model(counts: Sparse) -> Sparse:
    """P(t|text) = (1 - λ)·tf/|text| + λ·P(t), for the texts that hold t."""
    collection = counts.sum(axis=0) / counts.sum()
    own = counts.data / _row_sums(counts)
    return _holding(counts, (1 - SMOOTHING) * own + SMOOTHING * collection[counts.indices])


def bm25(counts: Sparse) -> Sparse:
    """idf·tf·(k1 + 1) / (tf + k1·(1 - b + b·|text|/mean |text|)), with Lucene's idf."""
    pictures, df = counts.shape[0], pictures_with(counts)
    idf = np.log1p((pictures - df + 0.5) / (df + 0.5), dtype=np.float32)
    saturation = K1 * (1 - B + B * _row_sums(counts) / (counts.sum() / pictures))
    return _holding(counts, idf[counts.indices] * (K1 + 1) / (1 + saturation / counts.data))


SCORERS: Mapping[Scorer, Callable[[Sparse], Sparse]] = {
    Scorer.CLICKS: saturated_clicks,
    Scorer.LOG: log_clicks,
    Scorer.VSM: vsm,
    Scorer.LM: language_model,
    Scorer.BM25: bm25,
}


def normalised(scores: Sparse, threshold: float = 0.0) -> Sparse:
    """(pictures, terms): each score over its term's best, or 0 if that is under the threshold."""
    best = np.zeros(scores.shape[1], scores.dtype)
    np.maximum.at(best, scores.indices, scores.data)
    weights = scores.copy()
    weights.data /= best[scores.indices]
    weights.data[weights.data < threshold] = 0
    weights.eliminate_zeros()
    return weights


def pictures_with(counts: Sparse) -> Ints:
    """(terms,): df, how many texts hold each."""
    return np.bincount(counts.indices, minlength=counts.shape[1])


def _row_sums(matrix: Sparse) -> Floats:
    """For each stored value, the sum of its row."""
    return np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))


def _holding(matrix: Sparse, values: Floats) -> Sparse:
    return csr_array((values, matrix.indices, matrix.indptr), matrix.shape, dtype=np.float32)
