"""Which store a location means. A part of one that the index knows is not another store."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from es_cmrm.errors import InputError
from es_cmrm.sources.media.formats import BY_EXTENSION, extension
from es_cmrm.sources.stores import Store, open_store
from es_cmrm.sources.stores.folders import Manifest
from es_cmrm.text.filenames import escape, unescape


class Target(NamedTuple):
    """A store's name, and the files and folders in it that are meant, or None for all."""

    store: str
    part: tuple[str, ...] | None = None

    def narrowed(self, paths: Iterable[Path | str]) -> Target:
        """Some paths below this target. An absolute one must lead into the store."""
        base = self.part[0] if self.part and len(self.part) == 1 else ""
        part = tuple(self._relative(base, escape(os.fspath(path))) for path in paths)
        return Target(self.store, None if "." in part else part)

    def _relative(self, base: str, path: str) -> str:
        if _is_remote(path) or Path(path).is_absolute():
            inside = _owner(path, [self.store])
            path, base = (inside.part or ".")[0] if inside else "..", ""
        relative = PurePosixPath(base, path.replace(os.sep, "/"))
        if ".." in relative.parts or "\0" in path or not path:
            raise InputError(f"A path must lead to a picture or folder inside {self.store}.")
        return str(relative)


def locate(location: Path | str, known: Collection[str]) -> Target:
    """The store that a folder, a picture or a list of pictures belongs to. It need not exist."""
    text = escape(os.fspath(location))
    if ":/" in text[2:]:
        text = open_store(location).name
        return _owner(text, known) or Target(text)
    place = Path(unescape(text)).expanduser()
    name, is_file = escape(str(place.resolve())), place.is_file()
    if is_file and extension(text) not in BY_EXTENSION and name not in known:
        return _listed_part(open_store(location), known) or Target(name)
    if owner := _owner(text, known):
        return owner
    if is_file:
        return Target(escape(str(place.absolute().parent.resolve())), (escape(place.name),))
    return Target(name)


def check_exists(location: Path | str) -> None:
    """Refuse a location where there is neither a store nor a picture."""
    if not Path(location).expanduser().is_file():
        open_store(location)


def _is_remote(location: str) -> bool:
    return location.startswith("s3://")


def _owner(location: str, known: Collection[str]) -> Target | None:
    """The innermost known store around a location, whether links lead to it or out of it."""
    if _is_remote(location):
        around = [name for name in known if f"{location}/".startswith(f"{name}/")]
        return _target(name := max(around, key=len), location[len(name) + 1 :]) if around else None
    written = Path(os.path.abspath(Path(unescape(location)).expanduser()))  # noqa: PTH100
    for place in (written, written.resolve()):
        for folder in (place, *place.parents):
            if (name := escape(str(folder.resolve()))) in known:
                return _target(name, escape(place.relative_to(folder).as_posix()))
    return None


def _target(store: str, path: str) -> Target:
    return Target(store, None if path in ("", ".") else (path,))


def _listed_part(store: Store, known: Collection[str]) -> Target | None:
    """The pictures of a known store that a manifest lists."""
    if not (known and isinstance(store, Manifest)):
        return None
    owners = [_owner(escape(str(store.local_path(file.path))), known) for file in store.files()]
    names = {each and each.store for each in owners}
    if names <= {None}:
        return None
    if len(names) > 1:
        raise InputError(
            f"{store.name} lists pictures of the store {next(filter(None, names))} among others, "
            "which would index them twice. List each store's pictures in a file of their own."
        )
    return Target(str(names.pop()), tuple(p for each in owners if each for p in each.part or ()))
