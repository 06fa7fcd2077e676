"""Stores of ordinary files: a folder, and a manifest that lists some."""

import os
import stat
from abc import abstractmethod
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from es_cmrm.errors import InputError, PictureError
from es_cmrm.sources.media.formats import BY_EXTENSION, extension
from es_cmrm.sources.stores.exclusions import is_excluded
from es_cmrm.sources.stores.families import SIDECAR_EXTENSIONS, family_key, sidecar_paths
from es_cmrm.sources.stores.files import File, Store, check_inside, check_size
from es_cmrm.sources.tables.reader import read_lines
from es_cmrm.text.filenames import escape, unescape


class _Local(Store):
    """A store whose pictures are files on this machine."""

    def read(self, path: str) -> bytes:
        return read_file(self.local_path(path))

    def open(self, path: str) -> BinaryIO:
        return open_file(self.local_path(path))

    @abstractmethod
    def local_path(self, path: str) -> Path: ...


class Folder(_Local):
    """A folder and everything under it."""

    def local_path(self, path: str) -> Path:
        # On Windows, a backslash or a drive letter leads out too.
        relative = Path(unescape(path))
        check_inside("/" if relative.drive else relative.as_posix())
        return unescape(self.name) / relative

    def walk(self, unlisted: dict[str, str] | None) -> Iterator[File]:
        root = Path(unescape(self.name))
        trees = [root]
        pending = [("", root)]
        while pending:
            prefix, folder = pending.pop()
            try:
                names, inner = _entries(folder)
            except OSError as error:
                if unlisted is None or not prefix:
                    raise InputError(
                        f"Cannot list {self.name}/{prefix}: {error.strerror}."
                    ) from None
                unlisted[prefix.rstrip("/")] = str(error.strerror)
                continue
            yield from (_describe(prefix + escape(name), f"{folder}/{name}") for name in names)
            folders = []
            for place in inner:
                path = f"{prefix}{escape(place.name)}/"
                if not self.leaves_out(path) and (not place.is_symlink() or _claim(place, trees)):
                    folders.append((path, place))
            pending += reversed(folders)

    def families(self, keys: set[str]) -> Iterator[File]:
        for prefix in sorted({key[: key.rfind("/") + 1] for key in keys}):
            try:
                names, _ = _entries(folder := self.local_path(prefix))
            except FileNotFoundError, NotADirectoryError:
                continue
            except OSError as error:
                raise InputError(f"Cannot list {self.name}/{prefix}: {error.strerror}.") from None
            for name in names:
                if family_key(path := prefix + escape(name)) in keys:
                    yield _describe(path, folder / name)


def _entries(folder: Path) -> tuple[list[str], list[Path]]:
    """The sorted names of a folder's files, and its sub-folders."""
    names: list[str] = []
    folders: list[str] = []
    with os.scandir(folder) as scan:
        for entry in scan:
            (folders if _may_be_folder(entry) else names).append(entry.name)
    return sorted(names), [folder / name for name in sorted(folders)]


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    if not entry.is_symlink():
        return entry.is_dir()
    try:
        return stat.S_ISDIR(entry.stat().st_mode)
    except OSError:
        # A dead link may lead to a disk that is not mounted, which is not an empty folder.
        return extension(entry.name) not in {*BY_EXTENSION, *SIDECAR_EXTENSIONS}


def _claim(link: Path, trees: list[Path]) -> bool:
    """Take a linked folder into the walk, unless it is inside or around one that is in it."""
    target = Path(os.path.realpath(link))
    if any(target.is_relative_to(tree) or tree.is_relative_to(target) for tree in trees):
        return False
    trees.append(target)
    return True


class Manifest(_Local):
    """A text file with one path on each line, absolute or relative to the manifest's folder."""

    def walk(self, unlisted: dict[str, str] | None) -> Iterator[File]:
        return self._described(self._listed()[1])

    def families(self, keys: set[str]) -> Iterator[File]:
        return self._described({path for path in self._listed()[1] if family_key(path) in keys})

    def local_path(self, path: str) -> Path:
        if path not in self._listed()[1]:
            raise PictureError("the manifest does not list it")
        return self._file.parent / unescape(path)

    def leaves_out(self, path: str) -> bool:
        return is_excluded(path, self.exclude)  # What a person has listed is not hidden.

    def _described(self, paths: set[str]) -> Iterator[File]:
        """The files that are listed, and the sidecars that exist."""
        listed, _ = self._listed()
        files = (_describe(path, self._file.parent / unescape(path)) for path in sorted(paths))
        return (file for file in files if file.stamp or file.path in listed)

    def _listed(self) -> tuple[set[str], set[str]]:
        return _read_manifest(self._file, _describe("", self._file).stamp)

    @property
    def _file(self) -> Path:
        return Path(unescape(self.name))


@lru_cache(maxsize=4)
def _read_manifest(manifest: Path, version: str) -> tuple[set[str], set[str]]:
    """The listed paths, and the paths that may be read, which include their sidecars."""
    paths = set()
    for number, line in enumerate(read_lines(manifest, None, "surrogateescape"), 1):
        written = line.strip().strip('"').replace("\\", "/")
        if "://" in written:
            raise InputError(f"{manifest}, line {number}: a manifest lists local files, not URLs.")
        if written and not written.startswith("# "):
            place = Path(os.path.normpath(manifest.parent / unescape(written)))
            if place.is_relative_to(manifest.parent):
                place = place.relative_to(manifest.parent)
            paths.add(escape(place.as_posix()))
    return paths, paths.union(*map(sidecar_paths, paths))


def _describe(path: str, place: Path | str) -> File:
    try:
        status = os.stat(place)  # noqa: PTH116 - Making a Path for each file doubles a walk's time.
    except OSError:
        return File(path, "")  # Listed all the same, so that reading it reports the reason.
    return File(path, stamp(status), size=status.st_size)


def stamp(status: os.stat_result) -> str:
    """A local file's stamp."""
    return f"{status.st_size}-{status.st_mtime_ns}"


def open_file(place: Path) -> BinaryIO:
    """An ordinary file, or PictureError with the reason. Opening a pipe would wait for ever."""
    try:
        if not stat.S_ISREG(place.stat().st_mode):
            raise PictureError("it is not an ordinary file")
        return place.open("rb")
    except OSError as error:
        raise PictureError(str(error.strerror).lower()) from None


def read_file(place: Path) -> bytes:
    """An ordinary file's content, or PictureError with the reason."""
    with open_file(place) as file:
        check_size(os.fstat(file.fileno()).st_size)
        try:
            return file.read()
        except OSError as error:
            raise PictureError(str(error.strerror).lower()) from None
