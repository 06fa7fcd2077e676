"""Fit a user's TREC topics and qrels to an index, and write its answers as TREC runs."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from es_cmrm.choices import Method
from es_cmrm.errors import InputError
from es_cmrm.evaluation import trec
from es_cmrm.evaluation.results import Evaluation
from es_cmrm.evaluation.retrieval import Topic
from es_cmrm.home import replacing
from es_cmrm.progress import log
from es_cmrm.searching.requests import UnknownWordsError
from es_cmrm.searching.searcher import Searcher
from es_cmrm.sources.stores.paths import PathMatcher
from es_cmrm.text.display import first_few


@dataclass(frozen=True)
class Judgments:
    """Each topic's query by its id, and the qrels, as the user wrote them."""

    queries: dict[str, str]
    qrels: trec.Qrels

    @classmethod
    def read(cls, topics: Path | str, qrels: Path | str | None, encoding: str | None) -> Judgments:
        """Without qrels nothing is scored, but there are still runs to pool and judge."""
        queries = trec.read_topics(Path(topics), encoding)
        if not qrels:
            return cls(queries, {})
        judged = trec.read_qrels(Path(qrels), encoding)
        # TREC's own topic 051 is 51 in its qrels.
        unpadded = {id.lstrip("0"): id for id in judged if id not in queries}
        queries = {unpadded.get(id.lstrip("0"), id): query for id, query in queries.items()}
        if not queries.keys() & judged.keys():
            raise InputError(f"{qrels} judges none of the topics in {topics}. Check their ids.")
        _warn("Judged topics that the topic file lacks", judged.keys() - queries.keys())
        judged = {id: judged.get(id, {}) for id in queries}
        empty = (id for id, grades in judged.items() if max(grades.values(), default=0) < 1)
        _warn("Topics with no relevant picture, which are not scored", empty)
        return cls(queries, judged)

    @property
    def _documents(self) -> set[str]:
        return {document for grades in self.qrels.values() for document in grades}

    @property
    def named(self) -> set[str]:
        """The paths that the judged documents may stand for."""
        return {*self._documents, *map(unquote, self._documents)}

    def topics(
        self, searcher: Searcher, matcher: PathMatcher
    ) -> tuple[list[Topic], dict[str, str]]:
        """The topics in the index's words and paths, and each judged path's document id."""
        paths = {d: matcher.find(unquote(d)) or matcher.find(d) for d in sorted(self._documents)}
        absent = (document for document, path in paths.items() if not path)
        _warn("Judged pictures that are not in the index, and count as not found", absent)
        topics = []
        for id, text in self.queries.items():
            words, unknown = _parsed(searcher, text)
            grades = self.qrels.get(id, {}).items()
            relevant = {paths[document] or document: n for document, n in grades if n > 0}
            topics.append(Topic(id, tuple(words), relevant, tuple(unknown), text))
        _warn("Query words that the index does not know", {w for t in topics for w in t.unknown})
        return topics, {path: document for document, path in paths.items() if path}


def _parsed(searcher: Searcher, text: str) -> tuple[Iterable[str], Iterable[str]]:
    """The known and unknown words, as a search by words would take them."""
    try:
        query = searcher.query(text, Method.PACMRM)
    except UnknownWordsError as error:
        return (), error.unknown
    return query.words, query.unknown


def _warn(what: str, names: Iterable[str]) -> None:
    if names := sorted(names):
        log.warning("%s: %d (%s).", what, len(names), first_few(names))


def write_runs(evaluation: Evaluation, folder: Path | str) -> None:
    """Write METHOD.run for each method. Queries made from labels get their topics and qrels too."""
    ids = evaluation.document_ids
    files = {f"{m}.run": trec.run_lines(run, m, ids) for m, run in evaluation.runs.items()}
    if evaluation.judged and not ids:
        files["labels.topics"] = trec.topic_lines(evaluation.topics)
        files["labels.qrels"] = trec.qrels_lines(evaluation.topics)
    for name, lines in files.items():
        with replacing(Path(folder) / name) as scratch:
            scratch.write_text("".join(lines), encoding="utf-8", newline="\n")
