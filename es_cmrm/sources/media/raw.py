"""Camera RAW through LibRaw, from the camera's own preview where that is large enough."""

from contextlib import suppress
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.ExifTags import Base
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from es_cmrm.errors import PictureError
from es_cmrm.sources.media.containers import as_file
from es_cmrm.sources.media.limits import check_pixels

SMALLEST_PREVIEW = 320

_SENSOR_DATA = (32803, 34892)  # TIFF's photometric values for a mosaic and for linear RAW.
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)


def open_tiff(file: BytesIO) -> Image.Image:
    """A TIFF, or the RAW that is built on one, whose first page is only a thumbnail."""
    tags = Image.Exif()
    with suppress(SyntaxError):  # Only the TIFF reader knows BigTIFF's header.
        tags.load_from_fp(as_file(file.getvalue()))
    is_thumbnail = tags.get(Base.NewSubfileType) == 1 or Base.ImageWidth not in tags
    is_raw = (
        file.getvalue()[8:10] == b"CR"
        or Base.DNGVersion in tags
        or tags.get(Base.PhotometricInterpretation) in _SENSOR_DATA
        or (is_thumbnail and Base.Make in tags)
    )
    return open_raw(file) if is_raw else TiffImageFile(file)


def open_raw(file: BytesIO) -> Image.Image:
    """The picture as the sensor lay. Its `info` has the RAW's `full_size` and `orientation`."""
    import rawpy

    try:
        with rawpy.imread(file) as raw:
            sizes = raw.sizes
            size = sizes.crop_width or sizes.width, sizes.crop_height or sizes.height
            check_pixels(sizes.raw_width, sizes.raw_height)
            picture = _preview(raw, size) or Image.fromarray(
                raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0)
            )
    except rawpy.LibRawError:
        raise PictureError("it is a damaged RAW, or from a camera that LibRaw lacks") from None
    picture.info.update(full_size=size, orientation=_ORIENTATION_OF_FLIP[sizes.flip % 8])
    return picture


def _preview(raw: Any, size: tuple[int, int]) -> Image.Image | None:
    import rawpy

    try:
        data = raw.extract_thumb().data
        picture = JpegImageFile(BytesIO(data)) if isinstance(data, bytes) else Image.fromarray(data)
    except rawpy.LibRawError, OSError, SyntaxError:
        return None
    # An editor may have stored its preview turned already, or cropped across the frame.
    lies_alike = (picture.width - picture.height) * (size[0] - size[1]) >= 0
    return picture if lies_alike and min(picture.size) >= min(SMALLEST_PREVIEW, *size) else None
