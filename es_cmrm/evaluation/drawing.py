"""A picture with its regions outlined and named."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont
from scipy import ndimage

from es_cmrm.arrays import Flags, Floats, Ints

LONGER_SIDE = 960
SHORTEST_SIDE = 120
OUTLINE_WIDTH = 3
TINT = 0.14
BLUR = 0.7  # In cells of the region map: most of a patch, but nothing to a segmented region.
SMALLEST_SHARE = 0.015  # More than one patch of an 8 × 12 grid, less than any segmented region.
TEXT_SIZES = (24, 19, 15)
# Linux, macOS and Windows; the later ones have Chinese, Japanese and Korean.
FONTS = (
    "DejaVuSans.ttf",
    "Arial.ttf",
    "arial.ttf",
    "NotoSansCJK-Regular.ttc",
    "Arial Unicode.ttf",
    "msyh.ttc",
    "malgun.ttf",
)

type Colour = tuple[int, ...]
type Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def draw_regions(
    picture: Image.Image, region_map: NDArray[np.int32], words: Sequence[str]
) -> Image.Image:
    """The picture at a readable size, with `words[region]` inside each region's outline.

    region_map: (rows, columns), laid over the picture; -1 and tiny islands are left bare.
    """
    scale = LONGER_SIDE / max(picture.size)
    width, height = (max(round(scale * side), SHORTEST_SIDE) for side in picture.size)
    canvas = picture.convert("RGB").resize((width, height), Image.Resampling.LANCZOS)
    colours = _colours(words)
    areas = [
        (word, _depths(area, canvas.size))
        for word, area in named_areas(region_map, words)
        if area.mean() >= SMALLEST_SHARE
    ]
    for word, depths in areas:
        opacity = np.where(depths > OUTLINE_WIDTH, TINT, depths > 0)
        canvas.paste(colours[word], mask=Image.fromarray((255 * opacity).astype(np.uint8)))
    for word, depths in areas:
        _write(canvas, word, colours[word], depths)
    return canvas


def likeliest(region_map: NDArray[np.int32], scores: Floats) -> Ints:
    """(regions,): the best column of (regions, words) scores, with a say for the neighbours."""
    shares = (scores + 1e-9) / (scores + 1e-9).sum(axis=1, keepdims=True)
    inside = region_map >= 0
    blurred = ndimage.gaussian_filter(shares[region_map] * inside[..., None], BLUR, axes=(0, 1))
    totals = np.zeros_like(shares)
    np.add.at(totals, region_map[inside], blurred[inside])
    columns: Ints = totals.argmax(axis=1)
    return columns


def named_areas(region_map: NDArray[np.int32], words: Sequence[str]) -> list[tuple[str, Flags]]:
    """Each region's word and mask. In a grid of patches, neighbours with one word are one area."""
    regions = np.unique(region_map[region_map >= 0]).tolist()
    if len(regions) < np.count_nonzero(region_map >= 0):
        return [(words[region], region_map == region) for region in regions]
    areas = []
    for word in dict.fromkeys(words):
        patches = [region for region in regions if words[region] == word]
        islands, count = ndimage.label(np.isin(region_map, patches))
        areas += [(word, islands == island) for island in range(1, count + 1)]
    return areas


def _colours(words: Sequence[str]) -> dict[str, Colour]:
    # Steps of the golden angle keep hues apart, however many there are.
    return {
        word: ImageColor.getrgb(f"hsl({(50 + 137.5 * number) % 360}, 95%, 70%)")
        for number, word in enumerate(dict.fromkeys(words))
    }


def _depths(area: Flags, size: tuple[int, int]) -> Floats:
    """(height, width): how far each pixel lies inside the area, once its corners are rounded."""
    enlarged = np.asarray(Image.fromarray(area).resize(size, Image.Resampling.NEAREST), np.float32)
    inside = np.pad(cv2.GaussianBlur(enlarged, (0, 0), 3) > 0.5, 1).astype(np.uint8)
    return np.asarray(cv2.distanceTransform(inside, cv2.DIST_L2, 5)[1:-1, 1:-1], np.float32)


def _write(canvas: Image.Image, word: str, colour: Colour, depths: Floats) -> None:
    """Put the largest tag that fits deep inside an area; failing that, let the smallest overlap."""
    for size in TEXT_SIZES:
        tag = _tag(word, colour, size)
        clearance = cv2.erode(depths, np.ones((tag.height, tag.width), np.uint8))
        if clearance.max() > OUTLINE_WIDTH:
            break
    else:
        clearance = depths
    # Along a strip many places are equally deep: take the middle one.
    deepest = np.argwhere(clearance == clearance.max())
    centre = deepest[len(deepest) // 2][::-1]
    corner = np.minimum(centre - np.array(tag.size) // 2, np.subtract(canvas.size, tag.size))
    canvas.paste(tag, corner.clip(min=0).tolist(), tag)


def _tag(word: str, colour: Colour, size: int) -> Image.Image:
    """The word in black, on a rounded patch of its colour."""
    # Pillow cannot lay out some control characters.
    word = "".join(filter(str.isprintable, word))
    font = _font_for(word, size)
    tag = Image.new("RGBA", (round(font.getlength(word)) + size * 2 // 3, size * 3 // 2))
    pen = ImageDraw.Draw(tag)
    pen.rounded_rectangle((0, 0, tag.width - 1, tag.height - 1), size // 3, colour)
    pen.text((tag.width / 2, tag.height / 2), word, "black", font, anchor="mm")
    return tag


def _font_for(word: str, size: int) -> Font:
    """The first font that draws the fewest of the word's characters as the missing-glyph box."""

    def boxes(font: Font) -> int:
        box = bytes(font.getmask("\uffff"))
        return sum(bytes(font.getmask(character)) == box for character in word)

    return min(_fonts(size), key=boxes)


@cache
def _fonts(size: int) -> list[Font]:
    fonts: list[Font] = []
    for name in FONTS:
        with suppress(OSError):
            fonts.append(ImageFont.truetype(name, size))
    return [*fonts, ImageFont.load_default(size)]
