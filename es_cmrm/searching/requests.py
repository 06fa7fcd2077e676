"""A query's wishes as a request: ranked by words alone, or by words and then by a vector."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from es_cmrm.choices import CONFIDENT, Method
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.pictures.index import PictureIndex
from es_cmrm.engine.pictures.queries import all_of, any_of, none_of
from es_cmrm.engine.pictures.vector_queries import VectorQueries
from es_cmrm.engine.templates import template_id
from es_cmrm.engine.words import BlobModel
from es_cmrm.errors import QueryError
from es_cmrm.searching.hits import Query
from es_cmrm.searching.reading import Terms, Wish
from es_cmrm.searching.wordbook import Wordbook
from es_cmrm.text.judgements import judges_people
from es_cmrm.text.spelling import tokens

if TYPE_CHECKING:
    from es_cmrm.searching.sentences import SentenceReader

# A picture is left out for a word at this confidence, since a wrong hit is worse than a lost one.
_SUSPECTED = 0.15
# Half of all pictures have people, so the general word starts high even where none is seen.
_SUSPECTED_PEOPLE = 0.35
_LINKS = {"and", "or"}
_CODE = re.compile(r"\S*\d{4}\S*")


class UnknownWordsError(QueryError):
    """No word of the query is known. `unknown` has close keywords for each."""

    def __init__(self, unknown: dict[str, list[str]]) -> None:
        super().__init__(describe_unknown(unknown) or "Give one or more keywords to search for.")
        self.unknown = unknown


def describe_unknown(unknown: dict[str, list[str]]) -> str:
    """A sentence for each word that the index does not know."""
    return " ".join(
        f"The model does not know {word!r}." + (f" Did you mean {', '.join(near)}?" if near else "")
        for word, near in unknown.items()
    )


@dataclass(frozen=True)
class Requests:
    """Builds queries for one index, with a caller's filters and least confidence."""

    index: PictureIndex
    wordbook: Wordbook
    filters: Sequence[Json]
    min_confidence: float

    def reads_sentences(self, wishes: Sequence[Wish]) -> bool:
        """Whether the index has vectors for text, and the query is more than names and files."""
        described = any(w.wanted.words or w.wanted.unknown or w.excluded for w in wishes)
        return self.wordbook.listed.reads_text and described

    def by_words(
        self,
        wishes: Sequence[Wish],
        method: Method,
        blob_models: Callable[[Sequence[str]], list[BlobModel]],
    ) -> Query:
        """A ranking that needs no model. Unknown words are left out, and named."""
        queries, vocabulary = self.index.queries, self.wordbook.vocabulary
        asked = [terms for wish in wishes for terms in (wish.wanted, *wish.excluded)]
        unknown = {word: vocabulary.suggest(word) for terms in asked for word in terms.unknown}
        wishes = [wish for wish in wishes if _can_be_met(wish)]
        if not wishes:
            raise UnknownWordsError(unknown)
        words = list(
            dict.fromkeys(w for e in wishes for w in e.wanted.keywords + e.wanted.namesakes)
        )
        models = blob_models(words) if method.uses_blobs and words else []
        conditions = [self._conditions(wish) for wish in wishes]
        if len(wishes) > 1:
            for own, wish in zip(conditions, wishes, strict=True):
                own += [queries.holding(wish.wanted.keywords)] if wish.wanted.keywords else []
        filters = [*self.filters, *_either(conditions)]
        if method is Method.DRCMRM and models:
            # A name has no blobs to rank by, so it narrows the search instead.
            filters += [
                any_of(map(queries.given, w.wanted.names)) for w in wishes if w.wanted.names
            ]
        body = queries.ranked(method, words, models, filters) if words else queries.every(filters)
        wanted = self._wanted(wishes)
        return Query(
            self.index, body, wanted, unknown, queries.parameters(method), self._sure(wanted)
        )

    def by_sentences(self, wishes: Sequence[Wish]) -> Query:
        """Candidates by words, ordered by each alternative's vector and by what was learned."""
        # These import NumPy and the encoder.
        from es_cmrm.searching.feedback import with_feedback
        from es_cmrm.searching.sentences import SentenceReader

        codes = {wish.wanted.text: list[str]() for wish in wishes if _is_unknown_code(wish.wanted)}
        if not (wishes := [wish for wish in wishes if wish.wanted.text not in codes]):
            raise UnknownWordsError(codes)
        reader = SentenceReader(self.wordbook)
        lists = [self._is_list(wish.wanted) for wish in wishes]
        parts, translated = [], [_translated(wish, reader) for wish in wishes]
        for wish, english, is_list in zip(wishes, translated, lists, strict=True):
            conditions = self._conditions(english) + self._sparing(english.wanted, reader)
            parts.append(reader.part(wish, conditions, is_list=is_list))
        if lists == [True] and len(wishes[0].wanted.keywords) == 1:
            parts = [with_feedback(parts[0], self.index)]
        queries, wanted = VectorQueries(self.index.queries), self._wanted(translated)
        filters = {"filter": all_of(self.filters)} if self.filters else {}
        params = queries.template_parameters(parts) | filters
        return Query(
            self.index,
            queries.text(parts, self.filters),
            wanted,
            sure=self._sure(wanted) if all(map(_is_few_words, wishes)) or all(lists) else None,
            template={"id": template_id("sentence"), "params": params},
        )

    def _sparing(self, wanted: Terms, reader: SentenceReader) -> list[Json]:
        """A filter that keeps people out of the hits for an insult, or for an ape alone."""
        queries, people = self.index.queries, self.wordbook.vocabulary.find("people")
        apes = reader.apes_alone(wanted.words)
        if not people or not (apes or judges_people(wanted.text)):
            return []
        nobody = none_of([queries.confident(people, self._suspected(people))])
        given = [*apes, *filter(judges_people, wanted.keywords)]
        return [any_of([nobody, *(queries.holding([word]) for word in given)])]

    def _is_list(self, terms: Terms) -> bool:
        """Whether a text is one word, or a few of the owner's with nothing between them."""
        spelled = sum(max(len(tokens(word)), 1) for word in terms.keywords)
        typed = [token for token in tokens(terms.text) if token not in _LINKS]
        is_whole = len(terms.words) == 1 and bool(self.wordbook.vocabulary.find(terms.text))
        is_owners = self.wordbook.own.issuperset(terms.words) and len(typed) <= spelled
        return is_whole or (bool(terms.words) and not terms.unknown and is_owners)

    def _conditions(self, wish: Wish) -> list[Json]:
        """The filters that a wish's files, quotes and exclusions make."""
        queries, wanted = self.index.queries, wish.wanted
        conditions = [queries.named(name) for name in wanted.files]
        for terms in wish.required:
            conditions += [queries.holding([word]) for word in terms.words]
            conditions += [queries.holding(terms.names)] if terms.names else []
        for terms in wish.excluded:
            signs = [queries.confident(word, self._suspected(word)) for word in terms.words]
            signs += [queries.holding(terms.names)] if terms.names else []
            signs += map(queries.named, terms.files)
            denied = queries.given(f"no {terms.text}")
            conditions += [any_of([none_of([all_of(signs)]), denied])] if signs else []
            conditions += [none_of([queries.holding(terms.namesakes)])] if terms.namesakes else []
        if self.min_confidence:
            conditions += [queries.confident(word, self.min_confidence) for word in wanted.words]
            conditions += [queries.holding(wanted.names)] if wanted.names else []
        return conditions

    def _suspected(self, word: str) -> float:
        """The confidence from which a word's exclusion drops a picture."""
        is_people = word == self.wordbook.vocabulary.find("people")
        return _SUSPECTED_PEOPLE if is_people and self.wordbook.listed.reads_text else _SUSPECTED

    def _wanted(self, wishes: Sequence[Wish]) -> list[list[str]]:
        """The keywords of each alternative. Each name that may be meant makes one of its own."""
        found = []
        for wanted in (wish.wanted for wish in wishes):
            found += [[*wanted.words, name] for name in wanted.names] or [wanted.words]
            found += [[name] for name in wanted.namesakes]
        return found

    def _sure(self, wanted: Sequence[Sequence[str]]) -> Json | None:
        confident = self.index.queries.confident
        each = [all_of(confident(word, CONFIDENT) for word in words) for words in wanted if words]
        return any_of(each) if each else None


def _is_unknown_code(terms: Terms) -> bool:
    """A year or a job number that nobody gave. No picture looks like one."""
    return (
        bool(_CODE.fullmatch(terms.text))
        and not (terms.names or terms.files)
        and bool(terms.unknown)
    )


def _is_few_words(wish: Wish) -> bool:
    wanted = wish.wanted
    return not wanted.unknown and 0 < len(wanted.words) == len(tokens(wanted.text)) <= 2


def _can_be_met(wish: Wish) -> bool:
    wanted, excluded = wish.wanted, any(e.keywords or e.files for e in wish.excluded)
    return bool(wanted.keywords or wanted.files or (excluded and not wanted.unknown))


def _either(conditions: Sequence[list[Json]]) -> list[Json]:
    return conditions[0] if len(conditions) == 1 else [any_of(map(all_of, conditions))]


def _translated(wish: Wish, reader: SentenceReader) -> Wish:
    """The wish, with a word of the index for each part that has none, such as a foreign one."""

    def known(terms: Terms) -> Terms:
        is_strange = terms.unknown and not (terms.keywords or terms.files)
        return replace(terms, words=reader.translation(terms.text)) if is_strange else terms

    return Wish(known(wish.wanted), [*map(known, wish.required)], [*map(known, wish.excluded)])
