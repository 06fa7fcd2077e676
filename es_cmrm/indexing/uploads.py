"""One picture that is in no store, in whichever form a caller has it."""

from os import PathLike
from pathlib import Path
from typing import BinaryIO

from es_cmrm.features.media import InMemory, as_media
from es_cmrm.sources.stores.folders import read_file

type Upload = Path | str | BinaryIO | InMemory


def bytes_of(picture: Upload) -> bytes:
    """The content of a file that holds the picture, or PictureError with the reason."""
    if isinstance(picture, str | PathLike):
        return read_file(Path(picture))
    if isinstance(picture, bytes | bytearray | memoryview):
        return bytes(picture)
    readable = picture if hasattr(picture, "read") else as_media(picture)
    return readable if isinstance(readable, bytes) else bytes(readable.read())
