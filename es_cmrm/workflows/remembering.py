"""An index remembers where each store's keywords came from, so that a plain run keeps them."""

from dataclasses import asdict, replace
from pathlib import Path

from es_cmrm.engine.client import Json
from es_cmrm.errors import InputError
from es_cmrm.sources.tables import TableOptions
from es_cmrm.workflows.options import Catalogue, Sources


def to_remember(sources: Sources) -> Json:
    """The options that decide manual keywords."""
    kept = {
        "labels": sources.labels and str(Path(sources.labels).expanduser().resolve()),
        "fields": list(sources.fields),
        "table": sources.table != TableOptions() and asdict(sources.table),
        "folder_keywords": sources.folder_keywords,
        "catalogue": sources.catalogue and asdict(sources.catalogue),
    }
    return {name: value for name, value in kept.items() if value}


def remembered(sources: Sources, earlier: Json) -> Sources:
    """A run's own sources, with those of the store's last run wherever it names none."""
    if sources.forget:
        return sources
    if not sources.labels and (labels := earlier.get("labels")):
        if not Path(labels).exists():
            raise InputError(
                f"This store was indexed with --labels {labels}, which is gone. "
                "Give its new place with --labels, or drop its keywords with --forget-labels."
            )
        table = TableOptions(**earlier["table"]) if "table" in earlier else sources.table
        fields = sources.fields or earlier.get("fields", ())
        sources = replace(sources, labels=labels, fields=fields, table=table)
    if not sources.catalogue and "catalogue" in earlier:
        sources = replace(sources, catalogue=Catalogue(**earlier["catalogue"]))
    return replace(sources, folder_keywords=sources.folder_keywords or "folder_keywords" in earlier)
