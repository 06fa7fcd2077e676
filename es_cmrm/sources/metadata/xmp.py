"""The values in an XMP packet, whichever of RDF's spellings its writer chose."""

import re
from collections.abc import Iterator

from lxml import etree

from es_cmrm.errors import PictureError

type Properties = dict[str, list[str]]
"""Each property's texts, by its usual prefix and its name. Every kind of metadata is put so."""

MAX_PACKET_BYTES = 64 << 20
RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
NAMESPACES = {
    "acdsee": "http://ns.acdsee.com/iptc/1.0/",
    "acdsee-rs": "http://ns.acdsee.com/regions/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "dc": "http://purl.org/dc/elements/1.1/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "escmrm": "urn:es-cmrm:xmp:1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "exifEX": "http://cipa.jp/exif/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "Iptc4xmpExt": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "mediapro": "http://ns.iview-multimedia.com/mediapro/1.0/",
    "MicrosoftPhoto": "http://ns.microsoft.com/photo/1.0/",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "pdf": "http://ns.adobe.com/pdf/1.3/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "plus": "http://ns.useplus.org/ldf/xmp/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "xmpRights": "http://ns.adobe.com/xap/1.0/rights/",
}
SUBJECT = "dc:subject"

# Some writers leave the last slash off a namespace.
_PREFIXES = {uri.rstrip("/"): prefix for prefix, uri in NAMESPACES.items()} | {
    "http://ns.microsoft.com/expressionmedia/1.0": "mediapro"
}
# Photoshop keeps the metadata of every file that was placed in a picture here.
_PANTRY = "{http://ns.adobe.com/xap/1.0/mm/}Pantry"
_END = re.compile(rb"<\?xpacket\s+end=[^>]{0,20}>|</\w+:x[am]pmeta>(?!\s*<\?xpacket\s+end=)")
_FORBIDDEN = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]")
_PADDING = b"\0 \t\r\n"


def properties(data: bytes, *, lenient: bool = False) -> Properties:
    """A packet's known properties, in the default language where there are several."""
    found: Properties = {}
    for tag, text in _texts(parse(data, lenient=lenient)) if data.strip(_PADDING) else ():
        uri, _, name = tag.lstrip("{").rpartition("}")
        if prefix := _PREFIXES.get(uri.rstrip("/")):
            name = name.lower() if prefix == "acdsee" else name  # Its writers differ in case.
            found.setdefault(f"{prefix}:{name}", []).append(text)
    return found


def parse(data: bytes, *, lenient: bool = False) -> etree._Element:
    """A packet's root element. Entities are not expanded, and nothing is fetched.

    lenient: read past flaws in the XML, which is right only if it is not to be written back.
    """
    if len(data) > MAX_PACKET_BYTES:
        raise PictureError(f"its XMP is over the limit of {MAX_PACKET_BYTES >> 20} MiB")
    # An editor that writes a shorter packet in place may leave the old one's tail after it.
    if end := _END.search(data):
        data = data[: end.end()].lstrip(_PADDING)
    elif not any(marker in data[:2] for marker in (b"<\0", b"\0<", b"\xff", b"\xfe")):
        data = data.strip(_PADDING)
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, recover=lenient)
    try:
        root = etree.fromstring(_FORBIDDEN.sub(b"", data) if lenient and end else data, parser)
    except etree.XMLSyntaxError as error:
        raise PictureError(f"its XMP is damaged: {' '.join(error.msg.split())}") from None
    if root is None or root.getroottree().docinfo.doctype:  # type: ignore[union-attr]
        raise PictureError("its XMP is empty or declares a document type")
    return root


def _texts(root: etree._Element) -> Iterator[tuple[str, str]]:
    """Each text with the tag of the nearest property around it."""
    pending = [(root, "")]
    while pending:
        element, owner = pending.pop()
        owner = owner if element.tag.startswith(f"{{{RDF}}}") else element.tag
        texts = [*element.items(), (owner, element.text or "")]
        yield from ((str(name), str(text).strip()) for name, text in texts if text.strip())
        children = [child for child in element.iterchildren("*") if child.tag != _PANTRY]
        if element.tag == f"{{{RDF}}}Alt":
            children = ([item for item in children if "x-default" in item.values()] or children)[:1]
        pending += ((child, owner) for child in reversed(children))
