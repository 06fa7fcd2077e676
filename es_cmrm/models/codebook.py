"""A collection's visual vocabulary: regions to blobs, and pooled features to unit vectors."""

import hashlib
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from es_cmrm.arrays import Floats, Ints
from es_cmrm.models.pictures import Pictures

type Regions = NDArray[Any]

REGIONS_TO_A_BLOB = 20
_MOST_REGIONS = 200_000
_PICTURES_AT_A_TIME = 256
_MOST_BLOBS_IN_ONE_CELL = 512
# A few pictures say little about what is usual, so they move the origin and scales only partly.
_PRIOR_PICTURES = 20


class PictureFeatures(Protocol):
    """An encoded picture: (dimensions,) for the whole, and a row for each region."""

    @property
    def pooled(self) -> Floats: ...

    @property
    def regions(self) -> Regions: ...


@dataclass(frozen=True)
class Codebook:
    """A two-level k-means tree: a region finds its cell, then the nearest of that cell's blobs.

    cells: (cells, d). blobs: (blobs, d), grouped by cell, with cell c's from `starts[c]`.
    region_scale: (d,). pooled_mean, pooled_scale: (dimensions,).
    """

    cells: Floats
    blobs: Floats
    starts: Ints
    region_scale: Floats
    pooled_mean: Floats
    pooled_scale: Floats

    @classmethod
    def fit(
        cls, pooled: Floats, regions: Sequence[Regions], most_blobs: int, *, scaled: bool = True
    ) -> Codebook:
        """Cluster some pictures' regions, into fewer blobs if there are few of them.

        Vectors that share a space with texts are only centred, and not `scaled` in each dimension.
        """
        every = np.concatenate(regions)
        sample = _points(every[np.random.default_rng(0).permutation(len(every))[:_MOST_REGIONS]])
        scale = np.ones(sample.shape[1], np.float32)
        if every.dtype != np.uint8:
            scale /= np.maximum(sample.std(axis=0), 1e-2)
            sample *= scale
        size = size_for(len(every), most_blobs)
        cells = k_means(sample, 1 if size <= _MOST_BLOBS_IN_ONE_CELL else round(size**0.5))
        cell_of = nearest(sample, cells)
        used = np.unique(cell_of)
        members = [sample[cell_of == cell] for cell in used]
        blobs = [k_means(points, max(size * len(points) // len(sample), 1)) for points in members]
        starts = np.cumsum([0, *map(len, blobs)])
        origin, scales = _origin_and_scale(pooled)
        scales = scales if scaled else np.ones_like(scales)
        return cls(cells[used], np.vstack(blobs), starts, scale, origin, scales)

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two codebooks only if they give the same blobs and vectors."""
        return hashlib.sha256(b"".join(a.tobytes() for a in self.arrays().values())).hexdigest()[
            :16
        ]

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The fields by name."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def assign(self, regions: Regions) -> Ints:
        """(regions,): each region's blob."""
        # Regions are unpacked a few at a time, and again by cell, to stay in the CPU's cache.
        pieces = np.split(regions, range(512, len(regions), 512))
        cell_of = np.concatenate([nearest(self._scaled(piece), self.cells) for piece in pieces])
        blobs = np.empty(len(regions), np.int32)
        for cell in np.unique(cell_of):
            inside = np.flatnonzero(cell_of == cell)
            start, end = self.starts[cell : cell + 2]
            blobs[inside] = start + nearest(self._scaled(regions[inside]), self.blobs[start:end])
        return blobs

    def _scaled(self, regions: Regions) -> Floats:
        points = _points(regions)
        return points if regions.dtype == np.uint8 else points * self.region_scale

    def assign_each(self, regions: Sequence[Regions]) -> list[Ints]:
        """`assign` for many pictures, a few hundred at a time."""
        found: list[Ints] = []
        for some in batched(regions, _PICTURES_AT_A_TIME):
            ends = np.cumsum([len(each) for each in some])
            found += np.split(self.assign(np.concatenate(some)), ends[:-1])
        return found

    def pictures(
        self, features: Sequence[PictureFeatures], blobs: Sequence[Ints] | None = None
    ) -> Pictures:
        """Pictures as the models see them. Their regions' `blobs` may be known already."""
        if not features:
            counts = csr_array((0, len(self.blobs)), dtype=np.float32)
            return Pictures(np.zeros((0, len(self.pooled_mean)), np.float32), counts)
        pooled = np.stack([each.pooled for each in features])
        blobs = blobs or self.assign_each([each.regions for each in features])
        vectors = (pooled.astype(np.float32) - self.pooled_mean) * self.pooled_scale
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
        rows = np.repeat(np.arange(len(blobs), dtype=np.int32), [len(each) for each in blobs])
        entries = np.ones(len(rows), "f"), (rows, np.concatenate(blobs, dtype=np.int32))
        return Pictures(vectors, csr_array(entries, shape=(len(blobs), len(self.blobs))))


def size_for(regions: int, most_blobs: int) -> int:
    """How many blobs this many regions can support."""
    return min(max(regions // REGIONS_TO_A_BLOB, min(regions, 16)), most_blobs)


def nearest(points: Floats, centres: Floats) -> Ints:
    """(points,): the row of each point's closest centre."""
    closeness = points @ centres.T
    closeness -= (centres**2).sum(axis=1) / 2
    rows: Ints = closeness.argmax(axis=1)
    return rows


def _points(regions: Regions) -> Floats:
    return (np.unpackbits(regions, axis=1) if regions.dtype == np.uint8 else regions).astype("f")


def k_means(points: Floats, size: int) -> Floats:
    """(size, dimensions): the centres of some clusters."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        fitted = KMeans(size, init="random", n_init=1, max_iter=20, random_state=0).fit(points)
    # On this grid, products with sign bits are exact, so a blob never depends on its batch.
    centres: Floats = np.rint(fitted.cluster_centers_ * 64).astype(np.float32) / 64
    return centres


def _origin_and_scale(pooled: Floats) -> tuple[Floats, Floats]:
    pooled = pooled.astype(np.float32)
    share = len(pooled) / (len(pooled) + _PRIOR_PICTURES)
    variance = pooled.var(axis=0)
    variance = share * variance + (1 - share) * (pooled**2).mean(axis=0) + 1e-6
    return share * pooled.mean(axis=0), variance**-0.5
