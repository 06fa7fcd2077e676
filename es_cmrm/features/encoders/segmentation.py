"""Normalised cuts (Shi and Malik, 2000), made quick by cutting a graph of superpixels."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:  # Spares each worker the import of SciPy.
    from es_cmrm.arrays import Floats, Ints

MOST_REGIONS = 10
SMALLEST_SHARE = 0.02
SUPERPIXEL_SIDE = 16  # in pixels
COLOUR_SCALE = 12.0  # in L*a*b units
DISTANCE_SCALE = 30.0  # in pixels


class Cut(NamedTuple):
    """Two groups of superpixels, and the cost of parting them: infinite if they cannot be."""

    cost: float
    parts: tuple[Ints, ...]


def segment(lab: Floats) -> NDArray[np.int32]:
    """(rows, columns, 3) → (rows, columns): each pixel's region, numbered from the largest."""
    pieces = superpixels(lab)
    shares = np.bincount(pieces.ravel()) / pieces.size
    colours = means(lab.transpose(2, 0, 1), pieces)
    centres = means(np.indices(pieces.shape, np.float32), pieces)
    groups = normalised_cuts(affinities(colours, centres), shares)
    region_of = np.empty(len(shares), np.int32)
    for region, group in enumerate(sorted(groups, key=lambda group: -shares[group].sum())):
        region_of[group] = region
    return region_of[pieces]


def superpixels(lab: Floats) -> NDArray[np.int32]:
    """(rows, columns, 3) → (rows, columns): small patches, flooded from a grid up to the edges."""
    rows, columns = (_grid(length) for length in lab.shape[:2])
    seeds = np.zeros(lab.shape[:2], np.int32)
    seeds[np.ix_(rows, columns)] = 1 + np.arange(len(rows) * len(columns)).reshape(len(rows), -1)
    relief = cv2.convertScaleAbs(cv2.GaussianBlur(lab, (3, 3), 0) + 128)
    # OpenCV gives up the outermost pixels, and a line between patches, as -1.
    framed = cv2.copyMakeBorder(relief, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    flooded = cv2.watershed(framed, np.pad(seeds, 1))[1:-1, 1:-1].astype(np.float32)
    while (unclaimed := flooded < 1).any():
        flooded[unclaimed] = cv2.dilate(flooded, np.ones((3, 3), np.uint8))[unclaimed]
    return flooded.astype(np.int32) - 1


def _grid(length: int) -> Ints:
    count = max(1, round(length / SUPERPIXEL_SIDE))
    return (2 * np.arange(count) + 1) * length // (2 * count)


def means(planes: Iterable[Floats], labels: Ints) -> Floats:
    """Each label's mean of each (rows, columns) plane: (labels, planes)."""
    # Labels come in long runs, and adding up each run first is several times quicker.
    starts = np.flatnonzero(np.diff(labels.ravel(), prepend=-1) != 0)
    owners = labels.ravel()[starts]
    sums = [np.bincount(owners, np.add.reduceat(plane.ravel(), starts)) for plane in planes]
    sizes = np.bincount(owners, np.diff(starts, append=labels.size))
    averages: Floats = np.transpose(sums / sizes)
    return averages


def affinities(colours: Floats, centres: Floats) -> Floats:
    """w(i, j) = exp(−‖Δcolour‖/σc − ‖Δcentre‖²/σx²): (nodes, 3), (nodes, 2) → (nodes, nodes)."""
    unlike = np.sqrt(_squared_distances(colours)) / COLOUR_SCALE
    weights: Floats = np.exp(-unlike - _squared_distances(centres) / DISTANCE_SCALE**2)
    return weights


def _squared_distances(points: Floats) -> Floats:
    return np.asarray(sum(np.subtract.outer(axis, axis) ** 2 for axis in points.T), np.float64)


def normalised_cuts(weights: Floats, shares: Floats) -> list[Ints]:
    """Group the nodes by making the cheapest cut of any group, again and again.

    weights: (nodes, nodes). shares: (nodes,), each one's part of the picture.
    """
    groups: list[Ints] = [np.arange(len(shares))]
    cuts: list[Cut] = []
    while len(groups) < MOST_REGIONS:
        cuts += [best_cut(weights, shares, group) for group in groups[len(cuts) :]]
        cheapest = int(np.argmin([cut.cost for cut in cuts]))
        if np.isinf(cuts[cheapest].cost):
            break
        del groups[cheapest]
        groups += cuts.pop(cheapest).parts
    return groups


def best_cut(weights: Floats, shares: Floats, group: Ints) -> Cut:
    """The cheapest cut along a group's Fiedler vector that leaves both parts large enough."""
    if len(group) < 2:
        return Cut(np.inf, ())
    group = group[np.argsort(fiedler_vector(weights[np.ix_(group, group)]), kind="stable")]
    first = np.cumsum(shares[group])[:-1]
    allowed = np.minimum(first, shares[group].sum() - first) >= SMALLEST_SHARE
    costs = np.where(allowed, cut_costs(weights[np.ix_(group, group)]), np.inf)
    last = int(costs.argmin())
    return Cut(costs[last], (group[: last + 1], group[last + 1 :]))


def fiedler_vector(weights: Floats) -> Floats:
    """The y of (D − W)y = λDy with the second smallest λ: (nodes, nodes) → (nodes,)."""
    scale = weights.sum(axis=1) ** -0.5
    vector: Floats = scale * np.linalg.eigh(weights * np.outer(scale, scale)).eigenvectors[:, -2]
    return vector


def cut_costs(weights: Floats) -> Floats:
    """Ncut(A, B) = cut(A, B)/assoc(A, V) + cut(A, B)/assoc(B, V).

    (nodes, nodes) → (nodes − 1,), with A as the first node, the first two, and so on.
    """
    association = weights.sum(axis=1).cumsum()[:-1]
    cut = association - weights.cumsum(axis=0).cumsum(axis=1).diagonal()[:-1]
    costs: Floats = cut / association + cut / (weights.sum() - association)
    return costs
