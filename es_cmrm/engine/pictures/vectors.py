"""A picture's vector as a document stores it, and the terms by which similar ones are found."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from es_cmrm.arrays import Floats

STORED_TERMS, QUERY_TERMS = 16, 48
SKETCH_CELLS = 144
_AXES = 1024
# The best step between sixteen levels, for values whose deviation is 1.
_STEP = 0.36
_ONE = 1 << 15


def packed(directions: Floats, distances: Floats, hubness: Floats) -> list[str]:
    """The `vector` field of (pictures, dimensions) unit vectors. `vector.painless` reads it."""
    values = even(directions) * (directions.shape[1] ** 0.5 / _STEP)
    levels = (np.floor(values).clip(-8, 7) + 8).astype(np.uint8)
    numbers = np.rint(np.column_stack([distances, hubness + 1]) * _ONE).clip(0, 2 * _ONE - 1)
    rows = np.hstack([numbers.astype(">u2").view(np.uint8), levels[:, ::2] << 4 | levels[:, 1::2]])
    return [b64encode(row.tobytes()).decode() for row in rows]


def levels(stored: Sequence[str]) -> NDArray[np.int8]:
    """(pictures, dimensions): the directions in some `vector` fields, as odd numbers to ±15."""
    rows = np.array([np.frombuffer(b64decode(each), np.uint8, offset=4) for each in stored])
    halves = np.dstack([rows >> 4, rows & 15]).reshape(len(rows), -1)
    return np.asarray(2 * halves.astype(np.int8) - 15, np.int8)


def sketch_levels(stored: str | None) -> NDArray[np.int8]:
    """(SKETCH_CELLS,): a `sketch` field's values, or zeros for a document that has none."""
    return np.frombuffer(b64decode(stored) if stored else bytes(SKETCH_CELLS), np.int8)


def even(vectors: Floats) -> Floats:
    """The vectors with an even number of dimensions, since two share a byte."""
    return np.pad(vectors, [(0, 0), (0, vectors.shape[1] % 2)])


def signatures(directions: Floats, terms: int = STORED_TERMS) -> NDArray[np.intp]:
    """(pictures, terms): the random axes, each either way, that a vector leans along most.

    Pictures that are alike share many of them. The strongest comes first.
    """
    along = even(directions) @ _axes(even(directions[:1]).shape[1])
    strongest = np.argsort(-np.abs(along), axis=1)[:, :terms]
    ends: NDArray[np.intp] = 2 * strongest + (np.take_along_axis(along, strongest, axis=1) < 0)
    return ends


@cache
def _axes(dimensions: int) -> Floats:
    # The legacy generator's stream is frozen for good.
    return np.random.RandomState(0).choice(np.array([-1, 1], "f"), (dimensions, _AXES))
