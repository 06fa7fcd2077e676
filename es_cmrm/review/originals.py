"""Pictures' own files: where they are, parts of one, and several in a ZIP archive."""

import os
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO, RawIOBase
from pathlib import PurePosixPath
from time import localtime
from typing import TYPE_CHECKING, BinaryIO
from zipfile import ZipFile, ZipInfo

from es_cmrm.errors import InputError
from es_cmrm.review.gallery import Gallery, Picture
from es_cmrm.review.thumbnails import LARGE, Thumbnails

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

MISSING = "MISSING.txt"
_CHUNK_BYTES = 1 << 20

type Member = tuple[str, BinaryIO | InputError]
"""A path, and its content or why it has none."""


def location(gallery: Gallery, picture: Picture) -> str:
    """A picture's full path or address."""
    try:
        local = gallery.files(picture).local_path(picture.path)
    except InputError:
        local = None
    return str(local or f"{picture.store.rstrip('/')}/{picture.path}")


def size_of(file: BinaryIO) -> int:
    """An open file's length."""
    file.seek(0, os.SEEK_END)
    return file.tell()


def chunks(file: BinaryIO, start: int, stop: int) -> Iterator[bytes]:
    """Part of a file, which is closed afterwards."""
    with file:
        file.seek(start)
        while start < stop and (chunk := file.read(min(_CHUNK_BYTES, stop - start))):
            start += len(chunk)
            yield chunk


def originals(gallery: Gallery, pictures: Iterable[Picture]) -> Iterator[Member]:
    """Each picture's file, and its partners, such as the RAW beside a JPEG."""
    for picture in pictures:
        try:
            store = gallery.files(picture)
            yield picture.path, store.open(picture.path)
            for partner in file.partners if (file := store.find(picture.path)) else ():
                yield partner.path, store.open(partner.path)
        except InputError as error:
            yield picture.path, error


def reduced_copies(thumbnails: Thumbnails, pictures: Iterable[Picture]) -> Iterator[Member]:
    """Each picture as a JPEG for layouts and e-mail."""
    for picture in pictures:
        path = PurePosixPath(picture.path)
        try:
            yield f"{path.stem}-reduced.jpg", BytesIO(thumbnails.get(picture, LARGE))
        except InputError as error:
            yield picture.path, error


def zipped(members: Iterable[Member]) -> Iterator[bytes]:
    """An archive with no folders, sent as it is written. It names what it could not take in."""
    pipe, missing, taken = _Pipe(), [], [MISSING.casefold()]
    with ZipFile(pipe, "w") as archive:
        for path, content in members:
            if isinstance(content, InputError):
                missing.append(f"{path}: {content}\n")
                continue
            entry = ZipInfo(_free_name(path, taken), localtime()[:6])
            entry.file_size, entry.external_attr = size_of(content), 0o644 << 16
            taken.append(entry.filename.casefold())
            with archive.open(entry, "w") as member:
                for chunk in chunks(content, 0, entry.file_size):
                    member.write(chunk)
                    yield pipe.drain()
        if missing:
            archive.writestr(MISSING, "".join(missing))
    yield pipe.drain()


def _free_name(path: str, taken: Sequence[str]) -> str:
    """A file's name, numbered if a camera has used it before."""
    file = PurePosixPath(path.replace("\\", "/"))
    name, number = file.name, 1
    while name.casefold() in taken:
        number += 1
        name = f"{file.stem} ({number}){file.suffix}"
    return name


class _Pipe(RawIOBase):
    """What has been written and not yet sent."""

    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, data: ReadableBuffer) -> int:
        self._written.append(bytes(data))
        return len(self._written[-1])

    def drain(self) -> bytes:
        written, self._written = self._written, []
        return b"".join(written)
