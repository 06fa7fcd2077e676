"""Pseudo-relevance feedback (after Rocchio, 1971): a word's best hits show how it looks here."""

from collections import Counter
from dataclasses import replace

import numpy as np

from es_cmrm.arrays import Floats, unit
from es_cmrm.engine.pictures import vectors
from es_cmrm.engine.pictures.index import PictureIndex
from es_cmrm.engine.pictures.vector_queries import TextPart, VectorQueries

_HITS, _WORDS, _WINDOW = 5, 4, 100
_WEIGHT = 0.35
# A hit this far behind the best counts 1/e as much, so a lone match is not outvoted.
_GAP = 0.05


def with_feedback(part: TextPart, index: PictureIndex) -> TextPart:
    """The part, with its vector moved towards its best hits in the whole index."""
    quick = replace(part, words=dict(Counter(part.words).most_common(_WORDS)))
    request = VectorQueries(index.queries).text([quick], [], _WINDOW)
    hits = index.search(request | index.queries.page(["vector"], _HITS))["hits"]["hits"]
    stored = ((hit["_score"], index.fields(hit).get("vector")) for hit in hits)
    if not (found := [each for each in stored if each[1]]):
        return part
    scores, packed = zip(*found, strict=True)
    moved = rocchio(np.array(part.vector), unit(vectors.levels(packed)), np.array(scores))
    return replace(part, vector=moved.round(4).tolist())


def rocchio(query: Floats, directions: Floats, scores: Floats) -> Floats:
    """(dimensions,): a query, plus some of the weighted mean of its (hits, dimensions)."""
    weights = np.exp((scores - scores.max()) / _GAP)
    moved: Floats = query + _WEIGHT * weights @ directions / weights.sum()
    return moved
