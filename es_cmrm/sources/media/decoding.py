"""Bytes to an upright sRGB picture, decoded no larger than it needs to be."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BytesIO
from pkgutil import resolve_name
from typing import Any, NamedTuple

from PIL import ExifTags, Image

from es_cmrm.errors import PictureError
from es_cmrm.sources.media.formats import format_of, install_advice, missing_extra
from es_cmrm.sources.media.limits import MAX_PIXELS, TOO_LARGE, check_pixels, decoder_failures
from es_cmrm.sources.media.orientation import ORIENTATIONS, UPRIGHT, turned, turned_size
from es_cmrm.sources.media.repairs import repairs

_LIMIT_LOCK = threading.Lock()


class Decoded(NamedTuple):
    """An upright 8-bit RGB picture, perhaps reduced, and the size of the upright original."""

    image: Image.Image
    width: int
    height: int


def decode(data: bytes, side: int, turn: int = UPRIGHT) -> Decoded:
    """Decode the first frame, keeping its shorter side at least `side` if it was to begin with.

    turn: an EXIF orientation to apply after the picture's own, where a sidecar asks for one.
    """
    with decoder_failures():
        try:
            return _decode(data, side, turn)
        except OSError, SyntaxError, ValueError:
            for repaired in repairs(data):
                with suppress(OSError, SyntaxError, ValueError):
                    return _decode(repaired, side, turn)
            raise


def open_picture(data: bytes) -> Image.Image:
    """Open a picture with the decoder for its content, whatever its file is called."""
    # `Image.open` tries decoders that we do not want to run, and needs HEIC registered globally.
    kind = format_of(data)
    if extra := missing_extra(kind.extensions.split()[0]):
        raise PictureError(f"its format needs an extra: {install_advice(extra)}")
    opener: Callable[[BytesIO], Image.Image] = resolve_name(kind.decoder)
    with _our_limit():
        return opener(BytesIO(data))


@contextmanager
def _our_limit() -> Iterator[None]:
    """Replace Pillow's limit on pixels, which is lower and global, while a header is read."""
    with _LIMIT_LOCK, warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
        try:
            yield
        except Image.DecompressionBombWarning, Image.DecompressionBombError:
            raise PictureError(TOO_LARGE) from None
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def _decode(data: bytes, side: int, turn: int) -> Decoded:
    picture = open_picture(data)
    check_pixels(*picture.size)
    size = picture.info.get("full_size", picture.size)
    _load(picture, data, side)
    image = _to_eight_bits(picture)
    if (factor := min(image.size) // side) > 1:
        image = Image.Image.reduce(image, factor)  # JPEG 2000 has a property of the same name.
    image = _to_srgb(image, picture.info.get("icc_profile"))
    for orientation in (_orientation(picture), turn):
        image, size = turned(image, orientation), turned_size(size, orientation)
    return Decoded(image, *size)


def _load(picture: Any, data: bytes, side: int) -> None:
    if picture.format == "JPEG":
        picture.draft(None, (side, side))
    elif picture.format == "JPEG2000":
        picture.reduce = _wavelet_levels_to_skip(picture.size, data, side)
    elif picture.format == "TIFF":
        # Given its memory in advance, the TIFF reader does not apply Pillow's own size limit.
        stored = picture.tag_v2[ExifTags.Base.ImageWidth], picture.tag_v2[ExifTags.Base.ImageLength]
        picture.im = Image.new(picture.mode, stored).im
    picture.load()
    if picture.format == "JPEG2000":
        picture.reduce = 0


def _wavelet_levels_to_skip(size: tuple[int, int], data: bytes, side: int) -> int:
    coding_style = data.find(b"\xff\x52", data.find(b"\xff\x4f\xff\x51"))
    for levels in range(min(data[coding_style + 9], 8), 0, -1):
        scale = 1 << levels
        # Pillow rounds the reduced size where OpenJPEG rounds it up, and fails if they disagree.
        if min(size) // scale >= side and not any(0 < n % scale < scale / 2 for n in size):
            return levels
    return 0


def _orientation(picture: Image.Image) -> int:
    """The EXIF turn that is still to be made. The TIFF and HEIF decoders have made theirs."""
    if "orientation" in picture.info:
        return int(picture.info["orientation"])
    if picture.format in ("TIFF", "HEIF") or not picture.info.keys() & {"exif", "xmp"}:
        return 1
    try:
        orientation = picture.getexif().get(ExifTags.Base.Orientation, 1)
    except Exception:  # noqa: BLE001 - Damaged EXIF leaves the pixels as good as they were.
        return 1
    return int(orientation) if orientation in ORIENTATIONS else 1


def _to_eight_bits(picture: Image.Image) -> Image.Image:
    """The picture in a mode that can be reduced, with transparency as an alpha channel."""
    if picture.mode[0] in "IF":
        return _scale_grey(picture)
    if picture.has_transparency_data:
        return picture if picture.mode in ("LA", "RGBA") else picture.convert("RGBA")
    if picture.mode in ("L", "RGB", "CMYK"):
        return picture
    return picture.convert("L" if picture.mode == "1" else "RGB")


def _scale_grey(picture: Image.Image) -> Image.Image:
    import numpy as np

    values = np.asarray(picture)
    if picture.mode.startswith("I;16"):
        bits = getattr(picture, "tag_v2", {}).get(ExifTags.Base.BitsPerSample, (16,))[0]
        return Image.fromarray((values >> (bits - 8)).astype(np.uint8))
    # Floats and 32-bit integers have no agreed white, so the picture's own range stands in.
    values = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    low, high = min(values.min(), 0), max(values.max(), 1)
    return Image.fromarray(((values - low) * (255 / (high - low))).round().astype(np.uint8))


def _to_srgb(image: Image.Image, profile: object) -> Image.Image:
    if image.mode in ("LA", "RGBA"):
        page = Image.new("RGB", image.size, "white")
        page.paste(image, mask=image)
        image = page
    if isinstance(profile, bytes) and (transform := _colour_transform(profile, image.mode)):
        return transform(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _colour_transform(profile: bytes, mode: str) -> Callable[[Image.Image], Image.Image] | None:
    """The conversion from an embedded profile, unless that is sRGB already, grey or damaged."""
    from PIL import ImageCms

    try:
        source = ImageCms.getOpenProfile(BytesIO(profile))
        if mode == "L" or "sRGB" in ImageCms.getProfileDescription(source):
            return None
        return ImageCms.buildTransform(source, ImageCms.createProfile("sRGB"), mode, "RGB").apply
    except ImageCms.PyCMSError:
        return None
