"""Requests that find candidates by their terms, and then order them by a vector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from es_cmrm.engine.http.client import Json
from es_cmrm.engine.mappings import feature_name, script
from es_cmrm.engine.pictures.queries import Queries, all_of, filtered

WINDOW = 500
# The first score only orders the pictures that lie beyond the window.
_FIRST_WEIGHT = 1e-5


@dataclass(frozen=True)
class TextPart:
    """One alternative of a query, for an index that holds vectors in the texts' space.

    words: the boost of each word that finds candidates. learned: its weight beside the vector.
    hubs: how much of a picture's hubness is taken off. conditions: filters of its own.
    given: a picture that people gave all these words comes before any other.
    """

    words: Mapping[str, float]
    learned: Mapping[str, float]
    vector: Sequence[float]
    hubs: float
    conditions: Sequence[Json]
    given: Sequence[str] = ()


@dataclass(frozen=True)
class VectorQueries:
    """Builds them over the same fields as `queries`."""

    queries: Queries

    def text(
        self, parts: Sequence[TextPart], filters: Sequence[Json], window: int = WINDOW
    ) -> Json:
        """The `query` and `rescore` for a text. `sentence.mustache` builds the same."""
        first, second = [], []
        for part in parts:
            words = self.queries.rough_pacmrm(_by_feature(part.words))["bool"]["should"]
            first.append(self._candidates(words, part.conditions))
            learned = self.queries.pacmrm(_by_feature(part.learned))["bool"]["should"]
            scored = self._scored(part.vector, text=True, hubs=part.hubs)
            gains = {"should": [*learned, self._lead(part.given)]}
            second.append({"bool": {"must": scored, **gains, "filter": list(part.conditions)}})
        either = ({"dis_max": {"queries": each}} for each in (first, second))
        return _rescored(filtered(next(either), filters), next(either), window)

    def template_parameters(self, parts: Sequence[TextPart]) -> Json:
        """What the stored template takes for the same search."""

        def listed(boosts: Mapping[str, float]) -> list[Json]:
            return [{"feature": f, "boost": boost} for f, boost in _by_feature(boosts).items()]

        each = [
            vars(p)
            | {"words": listed(p.words), "learned": listed(p.learned), "given": self._lead(p.given)}
            for p in parts
        ]
        return {"prefix": self.queries.prefix, "parts": each}

    def example(
        self,
        vector: Sequence[float],
        terms: Sequence[int],
        sketch: Sequence[float],
        filters: Sequence[Json],
    ) -> Json:
        """The `query` and `rescore` for a picture. Its signature's strongest terms come first."""
        field = self.queries.field("signature")
        shared = [
            {"constant_score": {"filter": {"term": {field: term}}, "boost": (rank + 8) ** -0.5}}
            for rank, term in enumerate(terms)
        ]
        params = {"field": self.queries.field("sketch"), "sketch": sketch}
        scores = [self._scored(vector, text=False), _scripted("sketch", params)]
        return _rescored(self._candidates(shared, filters), {"bool": {"must": scores}})

    def _candidates(self, clauses: Sequence[Json], filters: Sequence[Json]) -> Json:
        """Where too few pictures match a clause, any others fill the window."""
        rest = {"constant_score": {"filter": self.queries.every()["query"], "boost": 0.001}}
        should = [*clauses, rest]
        return {"bool": {"should": should, "minimum_should_match": 1, "filter": list(filters)}}

    def _lead(self, words: Sequence[str]) -> Json:
        """A point for the pictures that people gave all of some words, in any of their forms."""
        if not words:
            return {"match_none": {}}
        certain = (self.queries.confident(word, 1) for word in words)
        return {"constant_score": {"filter": all_of([self.queries.tagged, *certain])}}

    def _scored(self, vector: Sequence[float], *, text: bool, hubs: float = 0) -> Json:
        params = {
            "field": self.queries.field("vector"),
            "vector": vector,
            "text": text,
            "hubs": hubs,
        }
        return _scripted("vector", params)


def _scripted(name: str, params: Json) -> Json:
    source = {"source": script(name), "params": params}
    return {"script_score": {"query": {"match_all": {}}, "script": source}}


def _by_feature(boosts: Mapping[str, float]) -> dict[str, float]:
    return {feature_name(word): boost for word, boost in boosts.items()}


def _rescored(first: Json, second: Json, window: int = WINDOW) -> Json:
    rescoring = {"query_weight": _FIRST_WEIGHT, "rescore_query": second}
    return {"query": first, "rescore": {"window_size": window, "query": rescoring}}
