"""Which files make one picture: a JPEG and its RAW, a Live Photo's clip, and their sidecars."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from es_cmrm.sources.media import formats
from es_cmrm.sources.media.formats import BY_EXTENSION, extension, missing_extra

SIDECAR_EXTENSIONS = (".xmp", ".json")

_BATCH, _LARGEST_BATCH = 1_000, 50_000
_FROM_A_CAMERA = (formats.JPEG, formats.HEIF)
_TAKEOUT_LETTERS = 46  # Takeout cuts a name short before it adds ".json".
_LIVE_ENDING = re.compile(r"_(?:3|hevc)$")
_COPY_NUMBER = re.compile(r"(.*?)(?:-edited)?(\(\d+\))?(\.[^.]*)", re.DOTALL)
_VARIANT = re.compile(r"(?:_3|_hevc|-edited|\(\d+\))+$")


@dataclass(frozen=True, slots=True)
class File:
    """A file as the listing shows it.

    stamp: its stored length, a dash, and whatever else changes whenever its content may have.
    sidecars: XMP and Google Takeout files, the closest match first.
    partners: the other files of the same shot: a JPEG's RAW, or a Live Photo's clip.
    """

    path: str
    stamp: str
    sidecars: tuple[File, ...] = ()
    size: int = 0
    partners: tuple[File, ...] = ()

    @property
    def companions(self) -> tuple[File, ...]:
        """The sidecars and partners."""
        return self.sidecars + self.partners


def family_key(path: str) -> str:
    """What the names of one picture's files have in common, after their folder."""
    folder, slash, name = path.rpartition("/")
    return (
        folder + slash + _VARIANT.sub("", _folded(name).partition(".")[0])[: _TAKEOUT_LETTERS - 8]
    )


def sidecar_paths(path: str) -> list[str]:
    """Where a picture's sidecars usually are, for stores that cannot list a folder."""
    names = path, path.rpartition(".")[0]
    takeout = f"{path}.json", f"{path}.supplemental-metadata.json"
    return [*(f"{name}.{kind}" for name in names for kind in ("xmp", "XMP")), *takeout]


def pictures_among(
    files: Iterable[File], is_live_photo: Callable[[File], bool], skipped: Counter[str]
) -> Iterator[File]:
    """The pictures with their companions, in order. Other files are counted in `skipped`."""
    for batch in _batches(files):
        families = defaultdict(list)
        for key, file in batch:
            families[key].append(file)
        pictures = {
            p.path: p for family in families.values() for p in _shots(family, is_live_photo)
        }
        used = {each.path for picture in pictures.values() for each in picture.companions}
        for _, file in batch:
            kind = extension(file.path)
            if file.path in pictures and not missing_extra(kind):
                yield pictures[file.path]
            elif file.path not in used:
                skipped[kind or "(none)"] += 1


def _batches(files: Iterable[File]) -> Iterator[list[tuple[str, File]]]:
    """Files with their family keys, cut between folders, or between families in a huge one."""
    batch: list[tuple[str, File]] = []
    for file in files:
        key = family_key(file.path)
        if len(batch) >= _BATCH and key != (last := batch[-1][0]):
            has_left_folder = not key.startswith(last[: last.rfind("/") + 1])
            if has_left_folder or len(batch) >= _LARGEST_BATCH:
                yield batch
                batch = []
        batch.append((key, file))
    yield batch


def _shots(family: list[File], is_live_photo: Callable[[File], bool]) -> Iterator[File]:
    """A family's pictures, each with its partners and sidecars."""
    if len(family) == 1:
        yield from (file for file in family if extension(file.path) in BY_EXTENSION)
        return
    sidecars, by_stem = defaultdict(list), defaultdict(list)
    for file in family:
        if extension(file.path) in SIDECAR_EXTENSIONS:
            sidecars[_name(file)].append(file)
        elif extension(file.path) in BY_EXTENSION:
            by_stem[_stem(file)].append(file)
    for files in by_stem.values():
        lead = next(
            (f for k in (*_FROM_A_CAMERA, formats.RAW) for f in files if _format(f) is k), None
        )
        partners = [
            f for f in files if lead and f is not lead and _is_partner(f, lead, is_live_photo)
        ]
        for file in (file for file in files if file not in partners):
            own = tuple(partners) if file is lead else ()
            names = dict.fromkeys(_sidecar_names(file, own) if sidecars else ())
            found = (each for name in names for each in sidecars.get(name, ()))
            found = (each for each in found if not _is_anothers(each, file, files))
            yield replace(file, sidecars=tuple(found), partners=own)


def _is_partner(file: File, lead: File, is_live_photo: Callable[[File], bool]) -> bool:
    if _format(file) is formats.VIDEO:
        return extension(file.path) in (".mov", ".mp4") and is_live_photo(file)
    return _format(file) is formats.RAW


def _sidecar_names(file: File, partners: Iterable[File]) -> Iterator[str]:
    """The folded names that a picture's sidecars may have, the closest first."""
    name = _name(file)
    stem = name.rpartition(".")[0]
    yield from (f"{each}.xmp" for each in (name, stem, *map(_name, partners)))
    yield from (f"{each}.json" for each in (name, stem, *map(_name, partners)))
    # Takeout describes x(1).jpg in x.jpg(1).json, and x-edited.jpg in its original's file.
    for base, number, kind in (
        found.groups("") for found in [_COPY_NUMBER.fullmatch(name)] if found
    ):
        for whole, copy in ((base + kind, number), (name, "")):
            for full in (whole, f"{whole}.supplemental-metadata"):
                yield from (f"{full}{copy}.json", f"{full[:_TAKEOUT_LETTERS]}{copy}.json")


def _is_anothers(sidecar: File, picture: File, namesakes: list[File]) -> bool:
    """Whether a sidecar is spelled as another picture is, whose name differs only in case."""

    def fits(file: File) -> bool:
        return sidecar.path.startswith(file.path.rpartition(".")[0])

    return not fits(picture) and any(fits(f) and _name(f) == _name(picture) for f in namesakes)


def _format(file: File) -> formats.Format:
    return BY_EXTENSION[extension(file.path)]


def _name(file: File) -> str:
    return _folded(file.path.rpartition("/")[2])


def _stem(file: File) -> str:
    stem = _name(file).rpartition(".")[0]
    return _LIVE_ENDING.sub("", stem) if _format(file) is formats.VIDEO else stem


def _folded(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()
