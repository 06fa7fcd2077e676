"""Search an index by words, by a sentence or by a picture. Words alone need no model or NumPy."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from es_cmrm.choices import DEFAULT_INDEX, Method
from es_cmrm.engine import generations
from es_cmrm.engine.connection import Connection, connect
from es_cmrm.engine.generations import NoIndexError
from es_cmrm.engine.http.client import Engine, Json
from es_cmrm.engine.pictures.index import PictureIndex, picture_index
from es_cmrm.engine.pictures.queries import none_of
from es_cmrm.engine.words import BlobModel, read_blob_models
from es_cmrm.errors import UsageError
from es_cmrm.searching.hits import FIELDS, Hit, Query
from es_cmrm.searching.reading import Reader
from es_cmrm.searching.requests import Requests
from es_cmrm.searching.wordbook import Wordbook
from es_cmrm.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from es_cmrm.features.media import InMemory
    from es_cmrm.models.file import TrainedModel

MOST_HITS = 10_000
LONGEST_QUERY = 1000
MOST_PARTS = 16


class Searcher:
    """Searches one index, and follows it through model changes. Threads may share one."""

    def __init__(
        self, index: str = DEFAULT_INDEX, url: Engine | Connection | str | None = None
    ) -> None:
        self.index = generations.check_name(index)
        self.engine = url if isinstance(url, Engine) else connect(url)
        self._wordbook: Wordbook | None = None
        self._model: TrainedModel | None = None

    def served(self) -> PictureIndex:
        """The pictures that the name serves now."""
        generation = generations.require(self.engine, self.index)
        if not generation.record.fingerprint:
            raise NoIndexError(f"Index {self.index} is empty. Fill it with `es-cmrm index STORE`.")
        return picture_index(self.engine, generation)

    def model(self, index: PictureIndex) -> "TrainedModel":
        """An index's model, which must be on this machine."""
        from es_cmrm.engine.publishing import model_of

        trained = self._model
        if trained is None or trained.fingerprint != index.record.fingerprint:
            trained = self._model = model_of(index.generation)
        return trained

    def wordbook(self, index: PictureIndex) -> Wordbook:
        """What the cluster says of an index's words."""
        wordbook = self._wordbook
        if wordbook is None or wordbook.fingerprint != index.record.fingerprint:
            wordbook = self._wordbook = Wordbook.of(index)
        return wordbook

    def vocabulary(self, index: PictureIndex) -> tuple[list[str], Vocabulary]:
        """An index's words, as a list and as a parser."""
        wordbook = self.wordbook(index)
        return wordbook.words, wordbook.vocabulary

    def blob_models(
        self, index: PictureIndex, words: Sequence[str], *, exact: bool = False
    ) -> list[BlobModel]:
        """Each word's model from the cluster, or the exact one of them all from the model file."""
        if not exact:
            return read_blob_models(self.engine, index.generation, words)
        from es_cmrm.engine.publishing import exact_blob_models

        return exact_blob_models(self.model(index).model, words)

    def query(
        self,
        text: str,
        method: Method | str | None = None,
        *,
        size: int = 10,
        offset: int = 0,
        min_confidence: float = 0,
        filters: Sequence[Json] = (),
        exact: bool = False,
        fields: Sequence[str] = (),
        index: PictureIndex | None = None,
    ) -> Query:
        """The request for a text. A caller may ask for more `fields`, or add to the body."""
        if len(text) > LONGEST_QUERY:
            raise UsageError(f"A query can have {LONGEST_QUERY} characters at most.")
        if text != text.encode(errors="ignore").decode():
            raise UsageError("The query is not valid text. Check the terminal's encoding.")
        if not 0 <= min_confidence <= 1:
            raise UsageError("--min-confidence is a probability, from 0 to 1.")
        method, index = Method(method or Method.BEST), index or self.served()
        wordbook = self.wordbook(index)
        wishes = Reader(index, wordbook).wishes(text)
        if sum(1 + len(wish.excluded) for wish in wishes) > MOST_PARTS:
            raise UsageError(f"A query can have {MOST_PARTS} alternatives and exclusions at most.")
        requests = Requests(index, wordbook, filters, min_confidence)
        if method is Method.BEST and requests.reads_sentences(wishes):
            query = requests.by_sentences(wishes)
        else:
            query = requests.by_words(wishes, method, partial(self.blob_models, index, exact=exact))
        return _paged(query, fields, size, offset)

    def like(
        self,
        picture: "Path | str | InMemory",
        *,
        size: int = 10,
        offset: int = 0,
        filters: Sequence[Json] = (),
        fields: Sequence[str] = (),
        index: PictureIndex | None = None,
    ) -> Query:
        """The request for pictures like a file, its bytes, a Pillow image or an array."""
        from es_cmrm.searching.examples import example_of, example_request

        index = index or self.served()
        body = example_request(index, example_of(picture, self.model(index)), filters)
        return _paged(Query(index, body), fields, size, offset)

    def similar(
        self,
        id: str,
        *,
        size: int = 10,
        offset: int = 0,
        filters: Sequence[Json] = (),
        fields: Sequence[str] = (),
        index: PictureIndex | None = None,
    ) -> Query:
        """The request for the other pictures that are like an indexed one. It needs no model."""
        from es_cmrm.searching.examples import example_request, stored_example

        index = index or self.served()
        others = [*filters, none_of([index.queries.having("_id", [id])])]
        body = example_request(index, stored_example(index, id), others)
        return _paged(Query(index, body), fields, size, offset)

    def send(self, query: Query) -> tuple[list[Hit], Json]:
        """A query's hits, and the engine's whole reply."""
        reply = query.index.search(query.body, **query.parameters)
        return list(map(query.hit, reply["hits"]["hits"])), reply


def _paged(query: Query, fields: Sequence[str], size: int, offset: int) -> Query:
    if not (min(size, offset) >= 0 and size + offset <= MOST_HITS):
        raise UsageError(f"A search reaches the first {MOST_HITS} hits at most.")
    page = query.index.queries.page(list(dict.fromkeys([*FIELDS, *fields])), size, offset)
    if template := query.template:
        template = template | {"params": template["params"] | {"size": size, "from": offset}}
    return replace(query, body=query.body | page, template=template)
