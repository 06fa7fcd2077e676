"""EXIF's tags, under the names that XMP has for them."""

import struct
import warnings
from contextlib import suppress
from typing import Any, BinaryIO

from PIL import TiffTags
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import ImageFileDirectory_v2

from es_cmrm.sources.media.containers import read_at

type Tags = dict[int, Any]
"""The tags of the main and EXIF directories, with the GPS directory under its pointer's tag."""

_NAMES = {
    Base.ImageDescription: "dc:description",
    Base.Artist: "dc:creator",
    Base.Copyright: "dc:rights",
    Base.Make: "tiff:Make",
    Base.Model: "tiff:Model",
    Base.LensModel: "exifEX:LensModel",
    Base.CameraOwnerName: "aux:OwnerName",
    Base.Orientation: "tiff:Orientation",
    Base.Rating: "xmp:Rating",
}
_WINDOWS_NAMES = {
    Base.XPKeywords: "windows:Keywords",
    Base.XPComment: "dc:description",
    Base.XPAuthor: "dc:creator",
}
_DATES = {
    "exif:DateTimeOriginal": (Base.DateTimeOriginal, Base.OffsetTimeOriginal),
    "xmp:CreateDate": (Base.DateTimeDigitized, Base.OffsetTimeDigitized),
}
_COORDINATES = {
    "exif:GPSLatitude": (GPS.GPSLatitude, GPS.GPSLatitudeRef),
    "exif:GPSLongitude": (GPS.GPSLongitude, GPS.GPSLongitudeRef),
}


def read_tags(file: BinaryIO, first: int | None = None) -> Tags:
    """The tags of a TIFF structure, or as many as are whole. Text is left as bytes.

    first: the pointer tag of the first directory, if that is not the main one.
    """
    tags: Tags = {}
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        head = read_at(file, 0, 16)
        if b"+" not in head[2:4]:  # Olympus and Panasonic change the magic number.
            head = (b"II*\0" if head[:2] == b"II" else b"MM\0*") + head[4:8]
        tags = _directory(file, head, ImageFileDirectory_v2(head).next, first)
        if first == IFD.GPSInfo:
            return {first: tags}
        if position := tags.pop(IFD.GPSInfo, None):
            with suppress(Exception):
                tags[IFD.GPSInfo] = _directory(file, head, position, IFD.GPSInfo)
        tags = _directory(file, head, tags[IFD.Exif], IFD.Exif) | tags
    return tags


def _directory(file: BinaryIO, head: bytes, position: int, group: int | None) -> Tags:
    directory, tags = ImageFileDirectory_v2(head, group=group), {}
    file.seek(position)
    directory.load(file)
    directory.tagtype[Base.IPTCNAA] = TiffTags.UNDEFINED  # Its bytes often pose as integers.
    for tag in directory:
        with suppress(Exception):
            value = directory[tag]
            if isinstance(value, tuple) and len(value) == 1:
                value = value[0]
            tags[tag] = value.encode("latin-1") if isinstance(value, str) else value
    return tags


def exif_values(tags: Tags) -> list[tuple[str, bytes]]:
    """Each property with its text, in an encoding that EXIF does not declare."""
    values = [(name, _text(tags.get(tag))) for tag, name in _NAMES.items()]
    for name, (date, zone) in _DATES.items():
        values.append((name, _text(tags.get(date)) + _text(tags.get(zone))))
    values.append(("exif:DateTimeOriginal", _trail_camera_date(tags.get(Base.MakerNote))))
    for tag, name in _WINDOWS_NAMES.items():
        if isinstance(wide := tags.get(tag), bytes):
            values.append((name, _text(wide.decode("utf-16-le", "ignore").encode())))
    for name, (angle, side) in _COORDINATES.items():
        with suppress(KeyError, TypeError, ValueError):
            parts = ",".join(f"{float(part):.8f}" for part in tags[IFD.GPSInfo][angle])
            values.append((name, parts.encode() + _text(tags[IFD.GPSInfo].get(side))))
    return values


def _trail_camera_date(notes: object) -> bytes:
    """Reconyx's HyperFire cameras keep the date only in their maker's notes."""
    if not (isinstance(notes, bytes) and notes.startswith(b"\x01\xf1") and len(notes) >= 34):
        return b""
    second, minute, hour, month, day, year = struct.unpack_from("<6H", notes, 22)
    return f"{year}:{month:02}:{day:02} {hour:02}:{minute:02}:{second:02}".encode()


def _text(value: object) -> bytes:
    if isinstance(value, bytes):
        return value.partition(b"\0")[0].strip()
    return str(value).encode() if isinstance(value, int) else b""
