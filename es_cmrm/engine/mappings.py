"""The files in `mappings/`, and how a keyword is spelled inside them."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template

from es_cmrm.choices import DEFAULT_LANGUAGE
from es_cmrm.engine.http.client import Json
from es_cmrm.text.spelling import fold

TEMPLATES = ("rescore", "drcmrm", "sentence")
# A decimal radix leaves patterns in `_source` that compress.
BLOB_RADIX = 100
LEAST_CONFIDENCE = 0.1
# What a lean index leaves out of `_source`. An update or a `_reindex` drops these, and since
# the stamp goes with them, the next run writes such a document again.
READ_FROM_DOC_VALUES = ("stamp", "vector", "sketch")
NOT_IN_LEAN_SOURCE = ("words", "word_weights", "blobs", "signature", *READ_FROM_DOC_VALUES)

# The Snowball languages that the engines' `stemmer` filter also has, by the same name.
_ENGINE_STEMMERS = frozenset(
    """arabic armenian basque catalan danish dutch estonian finnish french german greek hindi
    hungarian indonesian irish italian lithuanian norwegian portuguese romanian russian spanish
    swedish turkish""".split()  # noqa: SIM905
)
_RESERVED = re.compile(r"[%.=*\x00-\x1f]")


def feature_name(keyword: str) -> str:
    """A keyword's name in `word_weights` and `confidence`, where a dot would start a subfield."""
    return _RESERVED.sub(lambda found: f"%{ord(found[0]):02X}", fold(keyword))


def confidence_term(feature: str, confidence: float) -> str:
    """A value of `confidence`. One word's values sort by their number, so `range` can cut them."""
    return f"{feature}={confidence:.2f}"


def confidence_by_feature(terms: Iterable[str]) -> dict[str, float]:
    """A document's `confidence` field, read back."""
    return {feature: float(value) for feature, value in (term.split("=") for term in terms)}


@cache
def _read(name: str) -> str:
    package = Path(__file__).parents[1]
    # The wheel has the folder inside the package, and a checkout has it alongside.
    parent = package if (package / "mappings").is_dir() else package.parent
    return (parent / "mappings" / name).read_text("utf-8")


def picture_index(language: str) -> Json:
    """Settings and mappings for an index of our own."""
    body: Json = json.loads(_read("pictures.json"))
    fields = json.loads(_read("fields.json"))
    fields["words"] |= body["mappings"]["properties"]["words"]
    body["mappings"]["properties"] = fields
    analysis = body["settings"]["analysis"]
    if language in _ENGINE_STEMMERS:
        analysis["filter"]["stemming"]["language"] = language
    elif language != DEFAULT_LANGUAGE:
        analysis["analyzer"]["cmrm"]["filter"].remove("stemming")
    return body


def lean_source(*, single_node: bool) -> Json:
    """The `_source` mapping of an index whose pictures have hundreds of words each."""
    excludes = list(NOT_IN_LEAN_SOURCE)
    # Until its segment is merged, a document is also kept whole for other nodes to recover from.
    return {"excludes": excludes} | ({"recovery_source_excludes": excludes} if single_node else {})


def namespaced_fields(namespace: str, language: str) -> Json:
    """The same fields for someone else's index, which we cannot close to add an analyser to."""
    fields = json.loads(_read("fields.json"))
    fields["words"]["analyzer"] = "english" if language == DEFAULT_LANGUAGE else "standard"
    return {namespace: {"type": "object", "dynamic": True, "properties": fields}}


def word_index() -> Json:
    """Mappings for the companion index of words."""
    body: Json = json.loads(_read("words.json"))
    return body


@cache
def script(name: str) -> str:
    """A Painless source, on one line."""
    return " ".join(re.sub("//.*", "", _read(f"{name}.painless")).split())


def template(name: str) -> str:
    """A search template's mustache source."""
    scripts = {each: json.dumps(script(each)) for each in ("drcmrm", "vector")}
    return Template(_read(f"{name}.mustache")).substitute(scripts)
