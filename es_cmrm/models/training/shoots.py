"""Which training pictures were taken together, and so must be left out together."""

import posixpath
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.codebook import k_means, nearest

_PICTURES_TO_A_CLUSTER = 100
_MOST_CLUSTERS = 50
_LEAST_SIZE = 3


class Shoots(NamedTuple):
    """numbers: (pictures,), from 0. by: what told the shoots apart."""

    numbers: Ints
    by: str

    @property
    def total(self) -> int:
        """How many shoots there are."""
        return int(self.numbers.max(initial=-1)) + 1


def shoots_of(paths: Sequence[str], taken: Mapping[str, str], vectors: Floats) -> Shoots:
    """By folder, or else by the day taken, or failing those by clusters of look-alikes."""
    folders = [posixpath.dirname(path) for path in paths]
    days = [taken.get(path, "")[:10] for path in paths]
    for labels, by in ((folders, "folder"), (days, "date")):
        _, numbers, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        # A folder for each picture divides nothing, and nor does one that holds nearly all.
        if np.median(sizes[numbers]) >= _LEAST_SIZE and sizes.max() <= 0.8 * len(paths):
            return Shoots(numbers, by)
    return Shoots(_clusters(vectors), "likeness")


def folds_of(groups: Ints, most: int) -> Ints:
    """(pictures,): folds of about equal size that split no group."""
    _, numbers, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    fold_of, filled = np.zeros(len(sizes), int), [0] * most
    for group in np.argsort(-sizes, kind="stable"):
        fold_of[group] = fold = filled.index(min(filled))
        filled[fold] += sizes.item(group)
    return fold_of[numbers]


def _clusters(vectors: Floats) -> Ints:
    wanted = min(max(round(len(vectors) / _PICTURES_TO_A_CLUSTER), 3), _MOST_CLUSTERS)
    if not vectors.shape[1] or len(vectors) < _LEAST_SIZE * wanted:
        return np.zeros(len(vectors), int)
    return np.unique(
        nearest(vectors, k_means(16 * vectors[:10_000], wanted) / 16), return_inverse=True
    )[1]
