"""Request bodies for each way of ranking. Users' words are only ever JSON values in them."""

import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

from es_cmrm.choices import Method
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.mappings import READ_FROM_DOC_VALUES, confidence_term, feature_name, script
from es_cmrm.engine.words import BlobModel

RESCORE_WINDOW = 200
_MOST_TERMS = 50_000


@dataclass(frozen=True)
class Queries:
    """Builds queries over our fields, which all start with `prefix`."""

    prefix: str = ""

    def field(self, name: str) -> str:
        """A field's full name."""
        return name if name == "_id" else self.prefix + name

    def source(self, fields: Sequence[str]) -> Json:
        """The part of a request that asks for some fields."""
        apart = [] if self.prefix else [name for name in fields if name in READ_FROM_DOC_VALUES]
        stored = [self.field(name) for name in fields if name not in apart]
        return {"_source": stored or False} | ({"docvalue_fields": apart} if apart else {})

    def page(self, fields: Sequence[str], size: int, offset: int = 0) -> Json:
        """The part of a request that asks for some fields of some hits."""
        start = {"from": offset} if offset else {}
        return {**start, "size": size, **self.source(fields), "track_total_hits": False}

    def every(self, filters: Sequence[Json] = ()) -> Json:
        """A request for the pictures that pass some filters. Not every document need be one."""
        return {"query": filtered({"exists": {"field": self.field("path")}}, filters)}

    def newest(self, filters: Sequence[Json]) -> Json:
        """A request for the pictures that pass some filters, latest first."""
        return self.every(filters) | {"sort": [{self.field("taken"): "desc"}, self.field("path")]}

    def having(self, field: str, values: Collection[str]) -> Json:
        """A filter for pictures where a field has any of some values."""
        return any_of(
            [{"terms": {self.field(field): some}} for some in batched(values, _MOST_TERMS)]
            or [{"match_none": {}}]
        )

    def holding(self, words: Sequence[str]) -> Json:
        """A filter for pictures that have any of some keywords, however faintly."""
        return self.pacmrm(dict.fromkeys(map(feature_name, words), 1))

    def named(self, name: str) -> Json:
        """A filter for the pictures whose path ends in a name, with or without its extension."""
        text = re.sub(r"[\\*?]", r"\\\g<0>", name)
        # People quote a frame by its number alone: 7041 for IMG_7041.jpg.
        starts = ("", "*/", "*_", "*-", "*DSC", "*DSCF", "*DSCN") if name.isdigit() else ("", "*/")
        patterns = (start + text + end for start in starts for end in ("", ".*"))
        spelled = ({"value": each, "case_insensitive": True} for each in patterns)
        return any_of({"wildcard": {self.field("path"): each}} for each in spelled)

    def untagged(self) -> Json:
        """A filter for pictures that nobody gave a keyword."""
        return {"bool": {"must_not": {"exists": {"field": self.field("manual_keywords")}}}}

    def pacmrm(self, words: Mapping[str, float]) -> Json:
        """Σ boost · log(1 + P(w|I)/floor): the log of the query's smoothed likelihood."""
        return self._weighed(words, {"log": {"scaling_factor": 1}})

    def rough_pacmrm(self, words: Mapping[str, float]) -> Json:
        """Σ boost · r/(r + 6), where r is P(w|I)/floor. It finds the same candidates sooner."""
        return self._weighed(words, {"saturation": {"pivot": 6}})

    def _weighed(self, words: Mapping[str, float], function: Json) -> Json:
        clauses = [
            {
                "rank_feature": {
                    "field": f"{self.prefix}word_weights.{feature}",
                    **function,
                    **({} if boost == 1 else {"boost": boost}),
                }
            }
            for feature, boost in words.items()
        ]
        return {"bool": {"should": clauses}}

    def facmrm(self, words: Sequence[str]) -> Json:
        """How many of the words are in the picture's caption."""
        either = (
            [{"term": {f"{self.prefix}keywords": word}}, self.given(word), self.confident(word, 1)]
            for word in words
        )
        return any_of([{"constant_score": {"filter": any_of(each)}} for each in either])

    def given(self, word: str) -> Json:
        """A filter for pictures that a person gave the word."""
        spelling = {"value": word, "case_insensitive": True}
        return {"term": {f"{self.prefix}manual_keywords": spelling}}

    @property
    def tagged(self) -> Json:
        """A filter for pictures that people gave any keyword."""
        return {"exists": {"field": f"{self.prefix}manual_keywords"}}

    def match(self, text: str) -> Json:
        """The ordinary full-text query."""
        return {"match": {f"{self.prefix}words": text}}

    def drcmrm(self, models: Sequence[BlobModel], among: Json) -> Json:
        """The part of -KL(Q‖I) that depends on the picture."""
        params = {"field": f"{self.prefix}blobs", "words": models}
        source = {"source": script("drcmrm"), "params": params}
        return {"script_score": {"query": among, "script": source}}

    def confident(self, word: str, least: float) -> Json:
        """A filter for pictures where the word has at least this confidence."""
        feature = feature_name(word)
        lowest = confidence_term(feature, math.ceil(round(least * 100, 6)) / 100)
        bounds = {"gte": lowest, "lte": confidence_term(feature, 1)}
        return {"range": {f"{self.prefix}confidence": bounds}}

    def ranked(
        self,
        method: Method,
        words: Sequence[str],
        models: Sequence[BlobModel] = (),
        filters: Sequence[Json] = (),
    ) -> Json:
        """The `query`, and any `rescore`, of a search for these keywords."""
        # A keyword that only people gave has no blob distribution, so PACMRM ranks it.
        if method is Method.DRCMRM and models:
            indexed = {"exists": {"field": f"{self.prefix}blobs"}}
            return {"query": self.drcmrm(models, filtered(indexed, filters))}
        if method is Method.FACMRM:
            return {"query": filtered(self.facmrm(words), filters)}
        if method is Method.MATCH:
            return {"query": filtered(self.match(" ".join(words)), filters)}
        query = self.pacmrm({feature_name(word): 1 for word in words})
        body = {"query": filtered(query, filters)}
        if method is Method.RESCORE and models:
            rescoring = {
                "rescore_query": self.drcmrm(models, {"match_all": {}}),
                "rescore_query_weight": models[0]["rescore_weight"],
            }
            body["rescore"] = {"window_size": RESCORE_WINDOW, "query": rescoring}
        return body

    def parameters(self, method: Method) -> Json:
        """What goes in the URL. `match` needs term statistics, which small shards disagree on."""
        return {"search_type": "dfs_query_then_fetch"} if method is Method.MATCH else {}

    def given_by_people(self, phrases: Sequence[str], loose: str) -> Json:
        """Pictures whose manual keywords may hold one of the phrases, or the loose words."""
        exact = {
            "constant_score": {"filter": any_of(list(map(self.given, phrases))), "boost": 1000}
        }
        return any_of([exact, self.match(loose)])


def filtered(query: Json, filters: Sequence[Json]) -> Json:
    """A query, kept to the pictures that pass every filter."""
    return {"bool": {"must": query, "filter": list(filters)}} if filters else query


def any_of(clauses: Iterable[Json]) -> Json:
    """A query that adds up its clauses, and needs one of them."""
    return {"bool": {"should": list(clauses)}}


def all_of(filters: Iterable[Json]) -> Json:
    """A filter that needs every one of some others."""
    return {"bool": {"filter": list(filters)}}


def none_of(filters: Iterable[Json]) -> Json:
    """A filter that none of some others may pass."""
    return {"bool": {"must_not": list(filters)}}
