"""What a task is given: a picture's bytes, the same with a turn, or an open clip."""

from io import BytesIO
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

from blake3 import blake3
from PIL import ExifTags, Image

from es_cmrm.errors import PictureError
from es_cmrm.sources.media.decoding import decode
from es_cmrm.sources.media.formats import VIDEO, format_of
from es_cmrm.sources.media.limits import check_pixels, decoder_failures
from es_cmrm.sources.media.orientation import UPRIGHT
from es_cmrm.sources.media.video import Clip, Frame, read_clip, sampled

if TYPE_CHECKING:
    from numpy.typing import NDArray

HASH_LENGTH = 32
_ORIENTATION = ExifTags.Base.Orientation


class Turned(NamedTuple):
    """A picture's bytes, and the EXIF turn that its sidecar asks for beyond its own."""

    data: bytes
    turn: int


type Media = bytes | Turned | BinaryIO
type InMemory = bytes | Image.Image | NDArray[Any]


def content_hash(content: bytes | BinaryIO) -> str:
    """The first 128 bits of BLAKE3, of a picture's bytes or of samples from an open clip."""
    with decoder_failures():
        data = content if isinstance(content, bytes) else sampled(content)
    return blake3(data).hexdigest(HASH_LENGTH // 2)


def with_turn(digest: str, turn: int) -> str:
    """The content hash of a picture as it is shown: a turned picture is another picture."""
    return digest if turn == UPRIGHT else f"{digest}-{turn}"


def frames(media: Media, side: int) -> Clip:
    """Upright RGB frames, reduced towards a shorter side of `side`. A picture is one frame."""
    if isinstance(media, bytes):
        media = Turned(media, UPRIGHT)
    if not isinstance(media, Turned):
        return read_clip(media, side)
    image, width, height = decode(media.data, side, media.turn)
    return Clip([Frame(0.0, image)], width, height, 0.0)


def as_media(picture: InMemory) -> bytes | BinaryIO:
    """A file's bytes, a Pillow image, or an array as Pillow takes it: grey, RGB or RGBA."""
    if isinstance(picture, bytes):
        return BytesIO(picture) if format_of(picture) is VIDEO else picture
    return _saved(picture if isinstance(picture, Image.Image) else _image(picture))


def _image(pixels: NDArray[Any]) -> Image.Image:
    import numpy as np

    if not isinstance(pixels, np.ndarray):
        raise TypeError(
            f"A picture is bytes, a PIL image or an array, not {type(pixels).__name__}."
        )
    if pixels.ndim not in (2, 3) or pixels.shape[2:] not in [(), (1,), (3,), (4,)]:
        raise PictureError(f"its shape is {pixels.shape}, not (rows, columns, 1, 3 or 4)")
    if pixels.dtype == np.uint16:
        pixels = (pixels >> 8).astype(np.uint8)
    elif pixels.dtype.kind in "fb" and ((pixels >= 0) & (pixels <= 1)).all():
        pixels = np.rint(pixels * 255.0).astype(np.uint8)
    elif pixels.dtype != np.uint8:
        raise PictureError("its values must be uint8, uint16, or floats from 0 to 1")
    return Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)


def _saved(image: Image.Image) -> bytes:
    """Uncompressed, with its orientation and profile, so that it is decoded as a file is."""
    check_pixels(*image.size)
    if not image.width * image.height:
        raise PictureError("it has no pixels")
    with decoder_failures(), BytesIO() as file:
        image.load()  # Pillow turns a TIFF as it loads it, and then drops the orientation.
        tags = {_ORIENTATION: image.getexif().get(_ORIENTATION, UPRIGHT)}
        mode = "RGB" if image.mode in ("P", "YCbCr", "HSV") else image.mode
        plain = image.convert("RGBA" if image.has_transparency_data else mode)
        plain.save(file, "TIFF", compression="raw", tiffinfo=tags)
        return file.getvalue()
