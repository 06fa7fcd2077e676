"""One set of properties from a file's XMP, IPTC, EXIF and other tags."""

import codecs
import re
from contextlib import suppress
from typing import BinaryIO, NamedTuple

from es_cmrm.errors import PictureError
from es_cmrm.sources.encodings import encoding_of
from es_cmrm.sources.metadata import xmp
from es_cmrm.sources.metadata.blocks import find_blocks
from es_cmrm.sources.metadata.exif import exif_values
from es_cmrm.sources.metadata.iptc import iptc_values
from es_cmrm.sources.metadata.keywords import split_joined
from es_cmrm.sources.metadata.xmp import SUBJECT, Properties

TAKEN, DIGITISED = "escmrm:taken", "xmp:CreateDate"
GUESSED, UNKNOWN = "guessed", "unknown"

_TAKEN_TAGS = ("exif:DateTimeOriginal", "photoshop:DateCreated")
# A later source may hold a more precise date, or a caption that is not a camera's boilerplate.
_GATHERED = (TAKEN, DIGITISED, "dc:description")
_TEXT_NAMES = {
    "keywords": "pdf:Keywords",
    "description": "dc:description",
    "author": "dc:creator",
    "artist": "dc:creator",
    "copyright": "dc:rights",
    "make": "tiff:Make",
    "model": "tiff:Model",
    "creationdate": TAKEN,
    "creation_time": DIGITISED,
    "creation time": DIGITISED,
}
_ISO_6709 = re.compile(r"([-+]\d\d?(?:\.\d+)?)([-+]\d{1,3}(?:\.\d+)?)(?!\d)")


class Embedded(NamedTuple):
    """A file's properties. `code_page` is GUESSED or UNKNOWN if some text was not UTF-8."""

    properties: Properties
    code_page: str


def read_embedded(file: BinaryIO, encoding: str | None = None) -> Embedded:
    """A file's properties, without the damaged ones. `encoding` is for text that is not UTF-8."""
    blocks = find_blocks(file)
    found: Properties = {}
    for packet in blocks.xmp:
        with suppress(PictureError):
            for name, texts in xmp.properties(packet, lenient=True).items():
                found.setdefault(name, []).extend(texts)
    found = with_taken(found)
    iptc, exif = iptc_values(blocks.iptc), exif_values(blocks.exif)
    legacy = b"\n".join(text for _, text in iptc + exif if not _is_utf8(text))
    if not encoding or codecs.lookup(encoding).name.startswith("utf"):  # That is a label file's.
        encoding = encoding_of(legacy) if legacy else "utf-8"
    from_iptc, from_exif = _decoded(iptc, encoding), _decoded(exif, encoding)
    if "tiff:Orientation" in from_exif:  # Decoders go by EXIF's.
        found.pop("tiff:Orientation", None)
    found[TAKEN] += from_exif.pop(TAKEN)
    # IPTC is a copy that goes stale, so it counts only where it is newer or XMP is silent.
    for source in (from_iptc, from_exif, _from_texts(blocks.texts)):
        for name, texts in source.items():
            if (
                name in _GATHERED
                or name not in found
                or (source is from_iptc and blocks.iptc_edited)
            ):
                found.setdefault(name, []).extend(texts)
    if SUBJECT not in found:
        found[SUBJECT] = [w for text in found.get("windows:Keywords", ()) for w in text.split(";")]
    if not legacy:
        return Embedded(found, "")
    legible = {name: [t for t in texts if "\ufffd" not in t] for name, texts in found.items()}
    lost = any(texts and "\ufffd" in texts[0] for texts in found.values())
    return Embedded(legible, UNKNOWN if lost or legible[SUBJECT] != found[SUBJECT] else GUESSED)


def with_taken(properties: Properties) -> Properties:
    """Properties with every date that means "taken" under TAKEN, the most trusted first."""
    return properties | {TAKEN: [t for name in _TAKEN_TAGS for t in properties.get(name, ())]}


def _decoded(values: list[tuple[str, bytes]], encoding: str) -> Properties:
    found: Properties = {}
    for name, raw in values:
        if raw:
            text = raw.decode("utf-8" if _is_utf8(raw) else encoding, "replace")
            found.setdefault(name, []).append(text)
    if SUBJECT in found:
        found[SUBJECT] = split_joined(found[SUBJECT])
    return with_taken(found)


def _is_utf8(raw: bytes) -> bool:
    return raw.decode(errors="ignore").encode() == raw


def _from_texts(texts: dict[str, str]) -> Properties:
    found = {name: [texts[key]] for key, name in _TEXT_NAMES.items() if texts.get(key)}
    if place := _ISO_6709.match(texts.get("location.iso6709") or texts.get("location", "")):
        found |= {"exif:GPSLatitude": [place[1]], "exif:GPSLongitude": [place[2]]}
    return found
