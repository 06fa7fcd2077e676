"""The 2003 paper's encoder: a few segmented regions, each with its colour, texture and shape."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, Resampling

from es_cmrm.arrays import Flags, Floats, Ints
from es_cmrm.features.encoder import Features
from es_cmrm.features.segmentation import means, segment

WIDEST_ASPECT = 2.0
TEXTURE_SCALES = (0.6, 1.5, 4.0)
ORIENTATIONS = np.radians([0, 45, 90, 135])


@dataclass(frozen=True)
class RegionEncoder:
    """Up to ten regions with thirty measurements each, not yet standardised."""

    side: int = 128

    @property
    def name(self) -> str:
        return f"regions-{self.side}-v0"

    def encode(self, picture: Image) -> Features:
        rgb, lab = self._pixels(picture)
        regions = measure(rgb, lab, segment(lab))
        pooled = np.average(regions, axis=0, weights=regions[:, 0])
        return Features(pooled.astype(np.float16), regions.astype(np.float16))

    def region_map(self, picture: Image) -> NDArray[np.int32]:
        return segment(self._pixels(picture)[1])

    def _pixels(self, picture: Image) -> tuple[Floats, Floats]:
        cv2.setNumThreads(1)
        shorter = min(picture.size)
        width, height = (round(self.side * min(n / shorter, WIDEST_ASPECT)) for n in picture.size)
        rgb = np.asarray(picture.resize((width, height), Resampling.BICUBIC), np.float32) / 255
        return rgb, np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), np.float32)


def measure(rgb: Floats, lab: Floats, labels: Ints) -> Floats:
    """(regions, 30): six of shape, twelve of colour and twelve of texture."""
    shapes = [shape(labels == region) for region in range(labels.max() + 1)]
    return np.hstack([shapes, colour(rgb, labels), colour(lab, labels), texture(lab, labels)])


def shape(mask: Flags) -> list[float]:
    """Area, x, y, boundary/area, convexity and moment of inertia."""
    pixels = mask.astype(np.uint8)
    moments = cv2.moments(pixels, binaryImage=True)
    outlines, _ = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    area = moments["m00"]
    boundary = sum(cv2.arcLength(outline, closed=True) for outline in outlines)
    hull = cv2.contourArea(cv2.convexHull(np.vstack(outlines)))
    return [
        area / mask.size,
        (moments["m10"] / area + 0.5) / mask.shape[1],
        (moments["m01"] / area + 0.5) / mask.shape[0],
        boundary / area,
        area / max(hull, area),
        moments["nu20"] + moments["nu02"],
    ]


def colour(pixels: Floats, labels: Ints) -> Floats:
    """(rows, columns, 3) → (regions, 6): each channel's mean, then its standard deviation."""
    planes = pixels.transpose(2, 0, 1).astype(np.float64, order="C")
    mean = means(planes, labels)
    return np.hstack([mean, np.sqrt(np.maximum(means(planes**2, labels) - mean**2, 0))])


def texture(lab: Floats, labels: Ints) -> Floats:
    """(rows, columns, 3) → (regions, 12): oriented energy at three scales and four angles."""
    energies = []
    for scale in TEXTURE_SCALES:
        blurred = cv2.GaussianBlur(lab[..., 0], (0, 0), scale)
        across, down = cv2.Sobel(blurred, -1, 1, 0), cv2.Sobel(blurred, -1, 0, 1)
        energies += [
            np.abs(cv2.addWeighted(across, np.cos(angle), down, np.sin(angle), 0))
            for angle in ORIENTATIONS
        ]
    return np.log1p(means(np.array(energies), labels))
