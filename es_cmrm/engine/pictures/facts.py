"""The part of a document that needs no model."""

import hashlib
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field

from es_cmrm.engine.http.client import Json

NO_STAMP = -1
"""It fits no file, so the next run writes the document again."""


@dataclass(frozen=True)
class Facts:
    """What a document says that no model has a part in."""

    store: str
    path: str
    content_hash: str
    stamp: int = NO_STAMP
    width: int | None = None
    height: int | None = None
    taken: str | None = None
    manual_keywords: Sequence[str] = ()
    rejected_keywords: Sequence[str] = ()
    fields: dict[str, str] = field(default_factory=dict)
    taken_on: str | None = None
    rating: int | None = None
    gps: dict[str, float] | None = None
    camera: str | None = None
    creator: Sequence[str] = ()
    rights: str | None = None
    sketch: str | None = None

    @classmethod
    def of(cls, document: Json) -> Facts:
        """The facts in a stored document."""
        return cls(**{name: document[name] for name in cls.__annotations__ if name in document})


def document_id(store: str, path: str) -> str:
    """A short id that is the same on every run, however long the path."""
    digest = hashlib.blake2b(f"{store}\0{path}".encode(), digest_size=12).digest()
    return urlsafe_b64encode(digest).decode()
