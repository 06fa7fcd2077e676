"""Score an index against true labels, through real engine queries."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from es_cmrm.batching import batched
from es_cmrm.choices import DEFAULT_INDEX, Method
from es_cmrm.engine.client import Json, to_json
from es_cmrm.engine.connection import Connection
from es_cmrm.engine.queries import Queries
from es_cmrm.engine.words import BlobModel
from es_cmrm.errors import InputError
from es_cmrm.evaluation.annotation import WordFigures
from es_cmrm.evaluation.retrieval import Run, Summary, Topic, by_length, keyword_topics, measured
from es_cmrm.progress import tracked
from es_cmrm.sources.labels import TableOptions, read_labels
from es_cmrm.sources.paths import PathMatcher
from es_cmrm.text import fold
from es_cmrm.workflows.labelling import matched
from es_cmrm.workflows.search import Searcher, our_fields

log = logging.getLogger("es_cmrm")

DEPTH = 1000
_QUERIES_IN_A_REQUEST = 40


@dataclass(frozen=True)
class Evaluation:
    """The captions' figures, and each method's answers to the topics."""

    store: str
    annotation: WordFigures
    topics: list[Topic]
    runs: dict[Method, Run]

    @cached_property
    def average_precision(self) -> dict[Method, dict[str, float]]:
        """Each method's AP for each topic's id."""
        return {method: measured("AP", self.topics, run) for method, run in self.runs.items()}

    @property
    def retrieval(self) -> dict[Method, dict[int, Summary]]:
        """Each method's mAP by query length."""
        return {m: by_length(self.topics, each) for m, each in self.average_precision.items()}


class Examiner:
    """Puts topics to one store's pictures in one generation of an index."""

    def __init__(
        self, searcher: Searcher, named: Collection[str], store: str | None = None
    ) -> None:
        """Unless it is given, the store is the one that has most of the `named` pictures."""
        self.searcher, self.generation = searcher, searcher.generation()
        self.words, self.vocabulary = searcher.vocabulary(self.generation)
        prefix = self.generation.prefix
        fields = [prefix + name for name in ("path", "store", "keywords", "manual_keywords")]
        body = {"query": {"exists": {"field": f"{prefix}path"}}, "_source": fields}
        stores: dict[str, dict[str, Json]] = {}
        for hit in searcher.engine.scan(self.generation.pictures, body):
            document = our_fields(hit, self.generation)
            stores.setdefault(document["store"], {})[document["path"]] = document
        matchers = {name: PathMatcher(documents, name) for name, documents in stores.items()}
        found = {name: sum(map(bool, map(m.find, named))) for name, m in matchers.items()}
        self.store = store or max(found, key=found.__getitem__, default="")
        if not found.get(self.store):
            raise InputError(f"None of the judged pictures is in index {searcher.index}.")
        self.documents, self.matcher = stores[self.store], matchers[self.store]

    def run(
        self,
        topics: Sequence[Topic],
        method: Method,
        among: Collection[str] | None = None,
        *,
        exact: bool = False,
    ) -> Run:
        """Each topic's best 1,000 pictures, of the whole store or of those `among` it."""
        searcher, generation = self.searcher, self.generation
        queries, path = Queries(generation.prefix), f"{generation.prefix}path"
        filters = [{"term": {f"{generation.prefix}store": self.store}}]
        if among is not None and len(among) < len(self.documents):
            some = [{"terms": {path: paths}} for paths in batched(among, 50_000)]
            filters.append({"bool": {"should": some}})
        word_models = cache(lambda word: searcher.blob_models(generation, [word]))

        def models(words: Sequence[str]) -> list[BlobModel]:
            if exact:
                return searcher.blob_models(generation, words, exact=True)
            return [model for word in words for model in word_models(word)]

        def lines(words: Sequence[str]) -> bytes:
            body = queries.ranked(
                method, words, models(words) if method.uses_blobs else [], filters
            )
            body |= {"size": DEPTH, "stored_fields": "_none_", "docvalue_fields": [path]}
            return to_json(queries.parameters(method)) + b"\n" + to_json(body) + b"\n"

        run: Run = {topic.id: {} for topic in topics}
        asked = [topic for topic in topics if topic.words]
        for batch in batched(
            tracked(asked, f"Searching by {method}", len(asked)), _QUERIES_IN_A_REQUEST
        ):
            request = b"".join(lines(topic.words) for topic in batch)
            replies = searcher.engine.request("POST", f"/{generation.pictures}/_msearch", request)
            for topic, reply in zip(batch, replies["responses"], strict=True):
                run[topic.id] = {h["fields"][path][0]: h["_score"] for h in reply["hits"]["hits"]}
        return run


def evaluate(
    labels: Mapping[str, Collection[str]] | Path | str,
    methods: Sequence[Method | str] = tuple(Method),
    *,
    index: str = DEFAULT_INDEX,
    url: Connection | str | None = None,
    store: str | None = None,
    table: TableOptions | None = None,
    exact: bool = False,
) -> Evaluation:
    """Judge an index by a label file, or by keywords by path. Unlabelled pictures are not ranked.

    `exact` takes DRCMRM's query models from the model file instead of the cluster.
    """
    source = "The labels" if isinstance(labels, Mapping) else labels
    if not isinstance(labels, Mapping):
        read = read_labels(Path(labels), options=table or TableOptions())
        labels = {image: label.keywords for image, label in read.items() if label.keywords}
    examiner = Examiner(Searcher(index, url), labels, store)
    spelling = {fold(word): word for word in examiner.words}
    truth: dict[str, set[str]] = {}
    for path, words in matched(labels, examiner.matcher, source):
        truth.setdefault(path, set()).update(spelling.setdefault(fold(w), w) for w in words)
    documents = examiner.documents
    if given := sum("manual_keywords" in documents[path] for path in truth):
        log.warning("%d judged pictures have manual keywords, which flatters the figures.", given)
    captions = {path: documents[path]["keywords"] for path in truth}
    topics = keyword_topics(truth)
    runs = {m: examiner.run(topics, m, truth, exact=exact) for m in map(Method, methods)}
    return Evaluation(examiner.store, WordFigures.of(captions, truth, examiner.words), topics, runs)
