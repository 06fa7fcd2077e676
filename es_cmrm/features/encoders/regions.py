"""The 2003 paper's encoder: a few segmented regions, each with its shape, colour and texture."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling
from threadpoolctl import ThreadpoolController

from es_cmrm.features.encoders.encoder import Features
from es_cmrm.features.encoders.segmentation import means, segment

if TYPE_CHECKING:  # Spares each worker the import of SciPy.
    from es_cmrm.arrays import Flags, Floats, Ints

SIDE = 128
WIDEST_ASPECT = 2.0
SPOT_SCALES = (0.7, 1.5, 3.0)
BAR_SCALES = (0.5, 1.2, 2.5)


@dataclass(frozen=True)
class RegionEncoder:
    """Up to ten regions, largest first, with 38 measurements each, not yet standardised."""

    @property
    def name(self) -> str:
        return "regions-v1"

    @property
    def side(self) -> int:
        return SIDE

    def prepare(self) -> None:
        pass

    def encode(self, picture: Image) -> Features:
        rgb, lab, labels = _segmented(picture)
        shapes = np.array([shape(labels == region) for region in range(labels.max() + 1)])
        regions = np.hstack([shapes, colour(rgb, lab, labels), texture(lab, labels)])
        pooled = np.average(regions, axis=0, weights=np.bincount(labels.ravel()))
        return Features(pooled.astype(np.float16), regions.astype(np.float16))

    def region_map(self, picture: Image) -> NDArray[np.int32]:
        return _segmented(picture)[-1]


def _segmented(picture: Image) -> tuple[Floats, Floats, NDArray[np.int32]]:
    """RGB, L*a*b and region numbers, at the one size for which scales in pixels are chosen."""
    width, height = (round(SIDE * min(n / min(picture.size), WIDEST_ASPECT)) for n in picture.size)
    rgb = np.asarray(picture.resize((width, height), Resampling.BICUBIC), np.float32) / 255
    cv2.setNumThreads(1)
    lab = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), np.float32)
    with _thread_pools().limit(limits=1):
        return rgb, lab, segment(lab)


# Finding the pools takes longer than segmenting a picture.
_thread_pools = cache(ThreadpoolController)


def shape(mask: Flags) -> list[float]:
    """One region's area, x, y, boundary/area, convexity and moment of inertia."""
    pixels = mask.astype(np.uint8)
    moments = cv2.moments(pixels)
    outlines, _ = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    area = moments["m00"]
    boundary = sum(cv2.arcLength(outline, closed=True) for outline in outlines)
    hull = cv2.contourArea(cv2.convexHull(np.vstack(outlines)))
    return [
        area / mask.size,
        (moments["m10"] / area + 0.5) / mask.shape[1],
        (moments["m01"] / area + 0.5) / mask.shape[0],
        boundary / area,
        area / max(hull, area),  # The hull runs through pixel centres, so it can be the smaller.
        moments["nu20"] + moments["nu02"],
    ]


def colour(rgb: Floats, lab: Floats, labels: Ints) -> Floats:
    """(regions, 15): mean and deviation of RGB, the same of L*a*b, and chromaticity.

    Long tails are compressed, or k-means would spend its blobs on a few vivid regions.
    """
    rgb_mean, rgb_deviation = _mean_and_deviation(rgb, labels)
    lab_mean, lab_deviation = _mean_and_deviation(lab, labels)
    lightness, tint = lab_mean[:, :1], np.arcsinh(lab_mean[:, 1:] / 8)
    grey = rgb_mean.mean(axis=1, keepdims=True)
    chromaticity = np.arcsinh((rgb_mean - grey) / (0.15 * grey + 0.0025))
    return np.hstack(
        [rgb_mean, rgb_deviation, lightness, tint, np.log1p(lab_deviation), chromaticity]
    )


def _mean_and_deviation(pixels: Floats, labels: Ints) -> tuple[Floats, Floats]:
    planes = pixels.transpose(2, 0, 1).astype(np.float64, order="C")
    mean = means(planes, labels)
    return mean, np.sqrt(np.maximum(means(planes**2, labels) - mean**2, 0))


def texture(lab: Floats, labels: Ints) -> Floats:
    """(regions, 17): nine spot energies, and eight contrasts among twelve oriented energies.

    The twelve rise and fall together: as they are, they would say one thing twelve times.
    """
    bars = _energies(bar_responses(lab[..., 0]), labels, floor=0.3)
    upright, rising, level, falling = bars.reshape(-1, len(BAR_SCALES), 4).transpose(2, 0, 1)
    straight, slanted = upright + level, rising + falling
    coarseness = np.diff(straight + slanted)
    spots = _energies(spot_responses(lab), labels, floor=0.1)
    return np.hstack([spots, upright - level, straight - slanted, coarseness])


def spot_responses(lab: Floats) -> list[Floats]:
    """Differences of Gaussians: a (rows, columns) plane for each scale and, within it, channel."""
    blurred = [lab, *(_blurred(lab, scale) for scale in SPOT_SCALES)]
    return [
        plane for fine, coarse in pairwise(blurred) for plane in np.moveaxis(fine - coarse, 2, 0)
    ]


def bar_responses(lightness: Floats) -> list[Floats]:
    """Second derivatives of a Gaussian: a plane for each scale and, within it, every 45°."""
    responses: list[Floats] = []
    for scale in BAR_SCALES:
        blurred = _blurred(lightness, scale)
        xx, xy, yy = (
            np.asarray(cv2.Sobel(blurred, -1, 2 - down, down), np.float32) for down in range(3)
        )
        mean = (xx + yy) / 2
        responses += [xx, mean + xy, yy, mean - xy]
    return responses


def _energies(responses: list[Floats], labels: Ints, floor: float) -> Floats:
    """log(floor + mean √|response|); the root keeps a region's own edge from drowning its grain."""
    roots = (np.sqrt(np.abs(plane)) for plane in responses)
    energies: Floats = np.log(floor + means(roots, labels))
    return energies


def _blurred(pixels: Floats, scale: float) -> Floats:
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), scale), np.float32)
