"""Open a store by its location, and read its files without waiting for each in turn."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from es_cmrm.errors import InputError, PictureError
from es_cmrm.sources.media.formats import is_clip
from es_cmrm.sources.media.limits import decoder_failures
from es_cmrm.sources.media.video import sampled
from es_cmrm.sources.stores.archives import Clickture, Zip
from es_cmrm.sources.stores.buckets import CONNECTIONS, Bucket
from es_cmrm.sources.stores.exclusions import from_root
from es_cmrm.sources.stores.files import File, Store, check_size
from es_cmrm.sources.stores.folders import Folder, Manifest
from es_cmrm.sources.stores.paths import PathMatcher
from es_cmrm.text.filenames import escape, unescape

__all__ = ["File", "PathMatcher", "Store", "open_store", "read_ahead"]

READ_AHEAD_BYTES = 256 << 20

_BY_EXTENSION: dict[str, type[Store]] = {
    ".zip": Zip,
    ".txt": Manifest,
    ".lst": Manifest,
    ".tsv": Clickture,
}
_KINDS = "a folder, s3://bucket/prefix, a .zip, a .txt list of paths or Clickture's .tsv"


def open_store(location: str | Path, exclude: Iterable[str] = ()) -> Store:
    """The store at a location, without the files that match the `exclude` patterns."""
    # A URL that has been through `Path` has lost one of its slashes.
    scheme, colon, rest = str(location).partition(":/")
    if colon and scheme.lower() == "s3":
        if {":", "@"} & set(rest.lstrip("/").partition("/")[0]):
            raise InputError("Put S3 credentials in the AWS_* variables, not in the store's URL.")
        url = f"s3://{rest.strip('/')}"
        return Bucket(url, tuple(from_root(pattern, url) for pattern in exclude))
    if colon and scheme.isalnum() and len(scheme) > 1:
        raise InputError(f"Cannot open a {scheme}:// location. A store is {_KINDS}.")
    try:
        path = Path(unescape(str(location))).expanduser().resolve(strict=True)
    except OSError, RuntimeError:
        raise InputError(f"Cannot find the store {location}. Is it mounted?") from None
    kind = Folder if path.is_dir() else _BY_EXTENSION.get(path.suffix.lower())
    if kind is None:
        raise InputError(f"{location} is not a store. A store is {_KINDS}.")
    root = str(path.parent if kind is Manifest else path)
    return kind(escape(str(path)), tuple(from_root(pattern, root) for pattern in exclude))


def read_ahead(store: Store, files: Iterable[File]) -> Iterator[tuple[File, bytes | PictureError]]:
    """Each file with its content or the reason that it has none, in order.

    A clip may be of any size, so its content here is only the parts that identify it.
    """
    if not store.remote:
        yield from (_fetch(store, file) for file in files)
        return
    pending: deque[Future[tuple[File, bytes | PictureError]]] = deque()
    held = 0
    pool = ThreadPoolExecutor(CONNECTIONS, "read-ahead")
    try:
        for file in files:
            pending.append(pool.submit(_fetch, store, file))
            held += file.size
            while len(pending) >= 2 * CONNECTIONS or held > READ_AHEAD_BYTES:
                oldest = pending.popleft().result()
                held -= oldest[0].size
                yield oldest
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _fetch(store: Store, file: File) -> tuple[File, bytes | PictureError]:
    try:
        if is_clip(file.path):
            with decoder_failures(), store.open(file.path) as clip:
                return file, sampled(clip)
        check_size(file.size)
        return file, store.read(file.path)
    except PictureError as error:
        return file, error
