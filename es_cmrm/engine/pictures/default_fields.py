"""Keep our fields out of the owner's searches that name no field."""

from collections.abc import Iterator

from es_cmrm.engine.http.client import Engine, Json, Refused
from es_cmrm.progress import log
from es_cmrm.text.display import first_few

_SETTING = "index.query.default_field"
# Once fields are listed a search is no longer lenient, and a word would fail on any other type.
_TEXT_TYPES = frozenset(
    """text keyword match_only_text search_as_you_type wildcard constant_keyword flattened
    annotated_text icu_collation_keyword""".split()  # noqa: SIM905
)


def keep_out_of_searches(engine: Engine, name: str, namespace: str) -> None:
    """List the owner's text fields in place of `*`, and keep that list up to date."""
    if namespace.startswith("_"):
        return  # Both engines leave such fields out of `*`.
    for index, (listed, mapping) in _about(engine, name).items():
        if "*" not in listed and _mark(namespace) not in listed:
            continue  # The owner has chosen the fields.
        fields = mapping.get("properties", {}).items()
        theirs = {name: each for name, each in fields if name != namespace and name[0] != "_"}
        boosted = [each for each in listed if "^" in each]
        types = dict(_searchable(theirs, ""))
        texts = sorted(field for field in types if types[field] in _TEXT_TYPES)
        wanted = [*boosted, *texts, _mark(namespace)]
        if wanted != listed:
            _set(engine, index, wanted)
        if "*" in listed and (others := sorted(types.keys() - texts)):
            log.warning(
                "Searches of %s that name no field now keep to its text fields, and pass over %s. "
                "To keep those too, run `delete-index` and enrich with --namespace _%s.",
                index,
                first_few(others),
                namespace,
            )


def restore_searches(engine: Engine, name: str, namespace: str) -> None:
    """Take away a list that we made."""
    for index, (listed, _) in _about(engine, name).items():
        if _mark(namespace) in listed:
            boosted = [each for each in listed if "^" in each]
            _set(engine, index, [*boosted, "*"] if boosted else None)


def _mark(namespace: str) -> str:
    """A field that does not exist. It shows whose the list is, even in a copy of the settings."""
    return f"{namespace}.listed-by-es-cmrm"


def _about(engine: Engine, name: str) -> dict[str, tuple[list[str], Json]]:
    found = {}
    for index, about in engine.request("GET", f"/{name}", flat_settings=True).items():
        listed = about["settings"].get(_SETTING, "*")
        found[index] = listed.split(",") if isinstance(listed, str) else listed, about["mappings"]
    return found


def _searchable(properties: Json, prefix: str) -> Iterator[tuple[str, str]]:
    """Each indexed field's full name, and its type."""
    for name, field in properties.items():
        if field.get("type", "object") not in ("object", "nested") and field.get("index", True):
            yield prefix + name, field["type"]
        inner = field.get("properties", {}) | field.get("fields", {})
        yield from _searchable(inner, f"{prefix}{name}.")


def _set(engine: Engine, index: str, fields: list[str] | None) -> None:
    try:
        engine.request("PUT", f"/{index}/_settings", {_SETTING: fields})
    except Refused as refusal:
        if not engine.serverless:
            raise
        log.warning(
            "Name the fields in your searches of %s, or ours will match too. %s", index, refusal
        )
