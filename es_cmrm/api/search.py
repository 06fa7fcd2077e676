"""Search an index once."""

from pathlib import Path
from typing import TYPE_CHECKING

from es_cmrm.choices import DEFAULT_INDEX, Method
from es_cmrm.engine.connection import Connection
from es_cmrm.errors import UsageError
from es_cmrm.searching.hits import Hit
from es_cmrm.searching.searcher import Searcher

if TYPE_CHECKING:
    from es_cmrm.features.media import InMemory


def search(
    text: str = "",
    method: Method | str = Method.BEST,
    *,
    like: "Path | str | InMemory | None" = None,
    size: int = 10,
    min_confidence: float = 0,
    index: str = DEFAULT_INDEX,
    url: Connection | str | None = None,
) -> list[Hit]:
    """The best pictures for a text, or those `like` a picture. For many, keep a `Searcher`."""
    searcher = Searcher(index, url)
    if like is None:
        query = searcher.query(text, method, size=size, min_confidence=min_confidence)
        return searcher.send(query)[0]
    if text:
        raise UsageError("Give either some words or a picture.")
    hits, _ = searcher.send(searcher.like(like, size=size))
    return [hit for hit in hits if hit.confidence >= min_confidence]
