"""Small JPEG copies of pictures, without their metadata."""

from io import BytesIO

from PIL import Image

from es_cmrm.sources.media.decoding import decode

_WIDEST = 3


def reduced(original: bytes, side: int) -> bytes:
    """A picture file as a JPEG with a shorter side of `side` at most."""
    return small_jpeg(decode(original, side).image, side)


def small_jpeg(image: Image.Image, side: int) -> bytes:
    """A decoded picture as a JPEG with a shorter side of `side` at most."""
    longest = min(side * max(image.size) // min(image.size), side * _WIDEST)
    image = image.copy()  # A decoder may read the original's `info` again.
    image.info.clear()
    image.thumbnail((longest, longest))
    image.save(written := BytesIO(), "JPEG", quality=82)
    return written.getvalue()
