"""TREC's file formats: topics, qrels and runs."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from urllib.parse import quote

from es_cmrm.errors import InputError
from es_cmrm.evaluation.retrieval import ScoresByTopic, Topic, ranking
from es_cmrm.sources.tables.columns import IMAGE, Column
from es_cmrm.sources.tables.reader import NoHeaderError, read_lines, read_rows, split_cells

type Qrels = dict[str, dict[str, int]]
"""For each topic's id, each judged document's grade by its id."""

_ID = Column(("qid topicid queryid", "id num number", "topic query"))
_QUERY = Column(("title query querytext", "text keywords topic"))
_DOCUMENT = Column(("docno docid doc document corpusid", *IMAGE.headings))
_GRADE = Column(("relevance rel relevant grade score judgment judgement label",))

_TOPIC = re.compile(r"(?i)<top(?:ic)?[\s>]")
_NUMBER = re.compile(r"""(?i)(?:^[^>]*\bnumber=["']|<num(?:ber)?>\s*(?:Number:)?)\s*([^\s<"']+)""")
_TITLE = re.compile(r"(?i)<(?:title|query)\b[^>]*>\s*(?:Topic:)?([^<]*)")
_DELIMITER = re.compile(r"[^\s,;|]* *([\t,;|])")
_JUDGMENT = re.compile(r"(\S+) +(?:Q?\d\d?(?:\.\d)? +)?(\S.*?) +([-+]?\d{1,9})(?:\.0*)?")


def read_topics(path: Path, encoding: str | None) -> dict[str, str]:
    """Each topic's query by its id, from `<top>` blocks or from lines of an id and a query."""
    text = "".join(read_lines(path, encoding))
    topics: dict[str, str] = {}
    for place, id, words in _tagged(path, text) if _TOPIC.search(text) else _listed(path, encoding):
        if not (id and (query := " ".join(words.split()))):
            raise InputError(f"{place}: a topic needs an id and a title.")
        if topics.setdefault(id, query) != query:
            raise InputError(f"{place}: an earlier topic has the id {id} too.")
    if not topics:
        raise InputError(f"{path} has no topics.")
    return topics


def _tagged(path: Path, text: str) -> Iterator[tuple[str, str, str]]:
    line = 1
    for before, block in pairwise(_TOPIC.split(text)):
        line += before.count("\n")
        number, title = _NUMBER.search(block), _TITLE.search(block)
        yield (
            f"{path}, line {line}",
            number[1] if number else "",
            html.unescape(title[1]) if title else "",
        )


def _listed(path: Path, encoding: str | None) -> Iterator[tuple[str, str, str]]:
    for place, row in _rows(path, encoding, _ID, _QUERY):
        id, _, query = row.partition(" ")
        yield place, id.removesuffix(":"), query


def read_qrels(path: Path, encoding: str | None) -> Qrels:
    """Lines of topic, an optional iteration, document and grade. A document may hold spaces."""
    qrels: Qrels = {}
    for place, row in _rows(path, encoding, _ID, _DOCUMENT, _GRADE):
        if not (judgment := _JUDGMENT.fullmatch(row)):
            raise InputError(
                f"{place}: a judgment is a topic, 0, a picture and a whole-number "
                "grade, such as `301 0 beach.jpg 1`."
            )
        id, document, grade = judgment.groups()
        if qrels.setdefault(id, {}).setdefault(document, int(grade)) != int(grade):
            raise InputError(f"{place}: {document} has another grade for topic {id}.")
    if not qrels:
        raise InputError(f"{path} has no judgments.")
    return qrels


def _rows(path: Path, encoding: str | None, *columns: Column) -> Iterator[tuple[str, str]]:
    """Each line's place, and its text in TREC's own form. A header, if any, picks the columns."""
    try:
        for place, row in read_rows(path, encoding, columns):
            if len(str(row[0]).split()) != 1:
                raise InputError(f"{place}: a topic's id must be one word.")
            yield place, " ".join(map(str, row))
    except NoHeaderError:
        for line, text in enumerate(map(str.strip, read_lines(path, encoding)), 1):
            delimiter = _DELIMITER.match(text)
            try:
                cells = split_cells(text, delimiter[1]) if delimiter else [text]
            except ValueError as error:
                raise InputError(f"{path}, line {line}: {error}.") from None
            if any(cells) and not text.startswith("#"):
                yield (
                    f"{path}, line {line}",
                    " ".join(map(str.strip, cells)).replace("\t", " ").strip(),
                )


def document_id(path: str) -> str:
    """A path with no white space, which would end the column: `a b.jpg` is `a%20b.jpg`."""
    return _escaped(path.replace("%", "%25"))


def _escaped(name: str) -> str:
    return re.sub(r"\s", lambda found: quote(found[0]), name)


def topic_lines(topics: Iterable[Topic]) -> Iterator[str]:
    """An id and a query to a line."""
    return (f"{topic.id}\t{', '.join(topic.words)}\n" for topic in topics)


def qrels_lines(topics: Iterable[Topic]) -> Iterator[str]:
    """The relevant pictures."""
    for topic in topics:
        for path, grade in topic.relevant.items():
            yield f"{topic.id} 0 {document_id(path)} {grade}\n"


def run_lines(run: ScoresByTopic, tag: str, ids: Mapping[str, str]) -> Iterator[str]:
    """A run. A picture in `ids` goes by that name, so that the user's qrels apply as they are."""
    for topic, hits in run.items():
        for rank, path in enumerate(ranking(hits), 1):
            document = _escaped(ids[path]) if path in ids else document_id(path)
            yield f"{topic} Q0 {document} {rank} {hits[path]} {tag}\n"
