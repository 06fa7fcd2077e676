"""Where a worker finds a file's content. One that cannot find it there is sent the bytes."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, Protocol

from es_cmrm.errors import InputError, PictureError
from es_cmrm.sources.media.formats import is_clip
from es_cmrm.sources.stores import File, Store, read_ahead
from es_cmrm.sources.stores.folders import open_file, read_file, stamp

_S3_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "FSSPEC_S3_ENDPOINT_URL")


class Place(Protocol):
    """Small, unless it is `Sent`. Both methods raise InputError if the file is not there."""

    def read(self) -> bytes: ...

    def open(self) -> BinaryIO: ...


@dataclass(frozen=True)
class OnDisk:
    """A file of its own. On another machine the same path may hold something else."""

    path: str
    stamp: str

    def read(self) -> bytes:
        return read_file(self._checked())

    def open(self) -> BinaryIO:
        return open_file(self._checked())

    def prefetch(self) -> None:
        """Have the system start to read it, so that a worker need not wait for the disk."""
        if sys.platform == "linux":
            with suppress(PictureError, OSError), self.open() as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_WILLNEED)

    def _checked(self) -> Path:
        path = Path(self.path)
        with suppress(OSError):
            if self.stamp in ("", stamp(path.stat())):
                return path
        raise PictureError("the file that was listed is not here")


def _s3_service() -> tuple[str | None, ...]:
    return tuple(map(os.environ.get, _S3_SETTINGS))


@dataclass(frozen=True)
class InStore:
    """A file in a bucket or an archive. At another S3 service, a bucket's name is a stranger's."""

    store: Store
    file: File
    service: tuple[str | None, ...] = field(default_factory=_s3_service)

    def read(self) -> bytes:
        return self.reached().read(self.file.path)

    def open(self) -> BinaryIO:
        return self.reached().open(self.file.path)

    def reached(self) -> Store:
        """The store, if this process would find the same one."""
        if self.store.remote and self.service != _s3_service():
            raise PictureError("this worker is set up for another S3 service")
        return self.store


@dataclass(frozen=True)
class Sent:
    """Content that travels with its job."""

    data: bytes

    def read(self) -> bytes:
        return self.data

    def open(self) -> BinaryIO:
        return BytesIO(self.data)


def place_of(store: Store, file: File) -> Place | None:
    """None for a picture in an archive, whose table of contents only one process should hold."""
    if path := store.local_path(file.path):
        return OnDisk(str(path.absolute()), file.stamp)
    return InStore(store, file) if store.remote or is_clip(file.path) else None


def contents(places: Sequence[Place], clips: Sequence[bool]) -> Iterator[bytes | BinaryIO | None]:
    """Each picture's bytes and each clip opened, or None. Pictures are read ahead."""
    pairs = list(zip(places, clips, strict=True))
    ahead = _read_ahead([place for place, clip in pairs if isinstance(place, InStore) and not clip])
    for place, clip in pairs[1:]:
        if isinstance(place, OnDisk) and not clip:
            place.prefetch()
    for place, clip in pairs:
        try:
            if clip:
                yield place.open()
            else:
                yield next(ahead, None) if isinstance(place, InStore) else place.read()
        except InputError:
            yield None


def _read_ahead(places: Sequence[InStore]) -> Iterator[bytes | None]:
    for _, data in read_ahead(places[0].reached(), [place.file for place in places]):
        yield data if isinstance(data, bytes) else None
