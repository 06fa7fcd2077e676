"""Our fields in documents that someone else owns."""

import re

from es_cmrm.choices import DEFAULT_LANGUAGE
from es_cmrm.engine import generations, mappings
from es_cmrm.engine.http.bulk import Action, write
from es_cmrm.engine.http.client import Engine, Json, to_json
from es_cmrm.engine.pictures.default_fields import keep_out_of_searches, restore_searches
from es_cmrm.errors import EngineError, UsageError
from es_cmrm.text.display import counted

# A partial update would merge objects, and so keep an old model's words.
_REPLACE = "ctx._source[params.namespace] = params.fields"
_REMOVE = "ctx._source.remove(params.namespace)"
_REBUILT_SOURCE = ("index.mapping.source.mode", "index.derived_source.enabled")


def check_enrichable(engine: Engine, name: str, namespace: str, *, ours: bool) -> None:
    """Refuse an index that an update would damage. `ours` says that we added the namespace."""
    if not re.fullmatch(r"_?[A-Za-z][\w-]*", namespace, re.ASCII):
        raise UsageError(f"{namespace!r} cannot be a namespace. Use letters, digits, '_' and '-'.")
    if not generations.existing(engine, name):
        raise EngineError(f"There is no index {name} to enrich. Name yours with --index.")
    for index, about in engine.request("GET", f"/{name}", flat_settings=True).items():
        mapping, source = about["mappings"], about["mappings"].get("_source", {})
        modes = [source.get("mode"), *map(about["settings"].get, _REBUILT_SOURCE)]
        if (
            source.get("enabled") is False
            or source.get("includes")
            or source.get("excludes")
            or any(str(mode).lower() in ("synthetic", "disabled", "true") for mode in modes)
            or about["settings"].get("index.mode") in ("logsdb", "time_series")
        ):
            raise EngineError(
                f"{index} does not keep its whole _source, so an update would lose fields. "
                "Reindex it with the full _source, or let es-cmrm make an index of its own."
            )
        if b'"type":"semantic_text"' in to_json(mapping):
            raise EngineError(
                f"{index} has a semantic_text field, so Elasticsearch allows no scripted update. "
                "Let es-cmrm make an index of its own."
            )
        theirs = mapping.get("properties", {}).get(namespace)
        if theirs and not ours and "word_weights" not in theirs.get("properties", {}):
            raise EngineError(f"{index} has a field {namespace}. Choose another --namespace.")


def check_mappings(engine: Engine, name: str, namespace: str) -> None:
    """Refuse an index whose mappings for our fields were guessed from copied documents."""
    wanted = mappings.namespaced_fields(namespace, DEFAULT_LANGUAGE)[namespace]["properties"]
    for index, mapped in _mapped(engine, name, namespace).items():
        for field in sorted(mapped.keys() & wanted.keys(), reverse=True):
            if (found := mapped[field].get("type", "object")) != wanted[field]["type"]:
                raise EngineError(
                    f"{index} has {namespace}.{field} as {found}, not {wanted[field]['type']}, so "
                    "searches fail, and a type cannot be changed. Either _reindex it with "
                    f'"_source": {{"excludes": ["{namespace}"]}} in "source" and run this again, '
                    f"or run `es-cmrm delete-index --index {name}` and use another --namespace."
                )


def lacks_mappings(engine: Engine, name: str, namespace: str) -> bool:
    """Whether an index behind the name has none of our fields, as after a reindex."""
    return not all(_mapped(engine, name, namespace).values())


def add_fields(engine: Engine, name: str, namespace: str, language: str) -> None:
    """Map those of our fields that an index behind the name lacks. The index stays open."""
    wanted = mappings.namespaced_fields(namespace, language)[namespace]
    keep_out_of_searches(engine, name, namespace)
    for index, mapped in _mapped(engine, name, namespace).items():
        if missing := {n: each for n, each in wanted["properties"].items() if n not in mapped}:
            fields = {namespace: wanted | {"properties": missing}}
            engine.request("PUT", f"/{index}/_mapping", {"properties": fields})


def _mapped(engine: Engine, name: str, namespace: str) -> dict[str, Json]:
    """The mappings under our namespace, in each index behind the name."""
    return {
        index: about["mappings"].get("properties", {}).get(namespace, {}).get("properties", {})
        for index, about in engine.request("GET", f"/{name}/_mapping").items()
    }


def remove_fields(engine: Engine, name: str, namespace: str) -> None:
    """Take our fields out of every document."""
    check_enrichable(engine, name, namespace, ours=True)
    engine.refresh(name)
    ours = {"exists": {"field": f"{namespace}.path"}}
    hits = engine.scan(name, {"query": ours, "_source": False})
    outcomes = write(engine, name, (replacement(hit, namespace, None) for hit in hits))
    refused = [each for each in outcomes if each.error]
    engine.refresh(name)
    if refused:
        raise EngineError(
            f"Our fields stay in {counted(len(refused), 'document')} of {name}. Mend the cause "
            f"and run again. For one, {refused[0].id}: {refused[0].error}"
        )
    restore_searches(engine, name, namespace)


def replacement(hit: Json, namespace: str, fields: Json | None) -> Action:
    """An update that replaces our namespace whole, or removes it, and touches nothing else."""
    params = {"namespace": namespace} | ({"fields": fields} if fields else {})
    body = {"script": {"source": _REPLACE if fields else _REMOVE, "params": params}}
    return Action("update", hit["_id"], body, hit.get("_routing"), concrete_index=hit["_index"])
