"""Copies and near-copies, by the vectors and sketches that an index stores."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from es_cmrm.arrays import unit
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.pictures import vectors
from es_cmrm.progress import tracked

LIKENESS = 0.92
FIELDS = ("vector", "sketch")
# Pictures of one shoot have nearer vectors than a halved copy has, so the sketch counts most.
_SKETCH_SHARE = 0.85
_TERMS = 8
_ROWS_AT_A_TIME = 2048


def copies_among(documents: Sequence[Json], likeness: float = LIKENESS) -> list[list[int]]:
    """Groups of two or more, as places among some documents' `FIELDS`, in order of their first."""
    if not documents:
        return []
    levels = vectors.levels([each["vector"] for each in documents])
    sketches = np.array([vectors.sketch_levels(each.get("sketch")) for each in documents])
    pairs = np.hstack(
        [rows[_alike(levels[rows], sketches[rows], likeness)] for rows in _buckets(levels)]
    )
    graph = coo_array((np.ones(pairs.shape[1]), pairs), shape=(len(levels), len(levels)))
    _, group_of = connected_components(graph, directed=False)
    order = np.argsort(group_of, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(group_of[order])) + 1)
    return sorted(group.tolist() for group in groups if len(group) > 1)


def _buckets(levels: NDArray[np.int8]) -> Iterator[NDArray[np.intp]]:
    """The rows to compare with each other. In a large index, those that share a signature term."""
    if len(levels) <= 10 * _ROWS_AT_A_TIME:
        yield np.arange(len(levels))
        return
    pieces = np.split(levels, range(_ROWS_AT_A_TIME, len(levels), _ROWS_AT_A_TIME))
    terms = np.vstack([vectors.signatures(piece.astype("f"), _TERMS) for piece in pieces]).ravel()
    order = np.argsort(terms, kind="stable")
    buckets = np.split(order // _TERMS, np.flatnonzero(np.diff(terms[order])) + 1)
    yield from tracked(buckets, "Comparing", len(buckets))


def _alike(
    levels: NDArray[np.int8], sketches: NDArray[np.int8], likeness: float
) -> NDArray[np.intp]:
    """(2, rows): each row, and the first that is like it, which may be itself.

    A clip has no sketch, and is judged by its vector alone.
    """
    directions, layouts, firsts = unit(levels), unit(sketches), []
    has_sketch = np.asarray(sketches.any(axis=1), np.float32)
    for start in range(0, len(levels), _ROWS_AT_A_TIME):
        end = start + _ROWS_AT_A_TIME
        scores = directions[start:end] @ directions[:end].T
        scores *= 1 - np.outer(_SKETCH_SHARE * has_sketch[start:end], has_sketch[:end])
        alike = scores + _SKETCH_SHARE * layouts[start:end] @ layouts[:end].T >= likeness
        np.fill_diagonal(alike[:, start:], True)
        firsts.append(alike.argmax(axis=1))
    return np.vstack([np.arange(len(levels)), np.concatenate(firsts)])
