"""Which documents may go because their pictures have."""

from collections.abc import Collection

from es_cmrm.engine.client import Engine
from es_cmrm.engine.enrichment import values
from es_cmrm.engine.generations import Generation
from es_cmrm.errors import InputError


def check_prunable(
    engine: Engine,
    generation: Generation,
    store: str,
    *,
    gone: Collection[str],
    held: int,
    arrived: Collection[str],
) -> None:
    """Refuse to remove most of a store's `held` documents: its disk is probably not mounted.

    A picture has only moved if its content hash is among those that `arrived` in this run.
    """
    lost = len(gone)
    if 2 * lost > held and arrived:
        path, digest = (f"{generation.prefix}{name}" for name in ("path", "content_hash"))
        body = {"query": {"term": {f"{generation.prefix}store": store}}, "_source": [path, digest]}
        hits = engine.scan(generation.pictures, body)
        lost -= len(
            {
                p
                for hit in hits
                for p in values(hit, path)
                if p in gone and values(hit, digest)[0] in arrived
            }
        )
    if 2 * lost > held:
        raise InputError(
            f"Not pruning: {lost} of the {held} indexed pictures are missing from {store}. "
            "Check that it is mounted, or add --force to remove them."
        )
