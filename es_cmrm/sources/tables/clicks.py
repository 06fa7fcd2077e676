"""Click logs, read whole or followed as they grow."""

import codecs
import os
import re
import time
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from es_cmrm.errors import InputError
from es_cmrm.sources.encodings import SAMPLE_BYTES, encoding_of
from es_cmrm.sources.metadata.keywords import clean
from es_cmrm.sources.tables.columns import IMAGE, Column
from es_cmrm.sources.tables.reader import DEFAULTS, Table, TableOptions, parse_record, read_lines
from es_cmrm.sources.tables.ubi import Click, is_click, ubi_click, ubi_query

__all__ = ["Click", "Unreadable", "follow_clicks", "read_clicks", "ubi_click"]

MAX_EXAMPLES = 5
MAX_LINE = 1 << 20
RECENT_QUERIES = 200_000
POLL_SECONDS = 0.2

QUERY = Column(
    (
        "query",
        "userquery searchquery querytext querystring searchterm searchterms queries",
        "search q term terms keyword keywords",
    ),
    "--keyword-column",
)
COUNT = Column(
    (
        "clicks clickcount numclicks nclicks totalclicks numberofclicks clickscount",
        "count click clicked n frequency freq hits",
    )
)
USER = Column(("user userid username", "client clientid visitor visitorid", "session sessionid"))

_BULK_ACTIONS = ({"index"}, {"create"})
_CLICKTURE_LINE = re.compile(r"[^\t]+\t[^\t]+\t\d+\s*")
# 1,234 and 1 234 are thousands, 12.0 is twelve, and 1.234 could be either.
_WHOLE_NUMBER = re.compile(r"\+?(\d{1,3}(?:[,'’\s]\d{3})+|\d+)(?:[.,]00?)?")
_EXPONENT = re.compile(r"\d(\.\d+)?e\+?0?\d")


@dataclass
class Unreadable:
    """A tally of bad lines. Examples give a line and a cause but no text: queries are personal."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, line: int, cause: str) -> None:
        """Count one line."""
        self.count += 1
        if len(self.examples) < MAX_EXAMPLES:
            self.examples.append(f"line {line}: {cause}")


def read_clicks(
    path: Path,
    unreadable: Unreadable,
    *,
    queries: Path | None = None,
    options: TableOptions = DEFAULTS,
) -> Iterator[Click]:
    """The clicks in a log, as it is read. `queries` is the file that UBI events point to."""
    path = Path(path)

    @cache
    def all_queries() -> dict[str, str]:
        # An export may put a query after its clicks, so a second pass looks through the log.
        source = queries or (path if path.is_file() else None)
        return dict(_ubi_queries(Path(source), options.encoding)) if source else {}

    if queries and not all_queries():
        raise InputError(
            f"{queries} holds no UBI queries: JSON Lines with query_id and user_query."
        )
    log = _Log(path, options, lambda query_id: all_queries().get(query_id))
    for line in read_lines(path, options.encoding, errors="replace"):
        if click := log.read(line, unreadable):
            yield click
    if log.table.titles:
        log.table.finish()


def follow_clicks(
    stream: BinaryIO,
    unreadable: Unreadable,
    *,
    position: int = 0,
    follow: bool = False,
    queries: Path | None = None,
    options: TableOptions = DEFAULTS,
) -> Iterator[tuple[Click | None, int]]:
    """Each click after byte `position`, with the position to resume from once it is counted.

    The stream must be at its start. With `follow`, a file is watched for more lines, and each
    wait yields `(None, position)`. A pipe is read until it closes.
    """
    known = dict(_ubi_queries(Path(queries), options.encoding)) if queries else {}
    log = _Log(getattr(stream, "name", "The click stream"), options, known.get)
    rotated = InputError(f"{log.table.source} is shorter than what was read of it. Was it rotated?")
    end = 0
    for line, end in _lines(stream, options.encoding, follow and stream.seekable()):
        if line is None:
            if end < position or os.fstat(stream.fileno()).st_size < end:
                raise rotated
            yield None, end
            time.sleep(POLL_SECONDS)
        elif end > position:
            if click := log.read(line, unreadable):
                yield click, end
        else:
            log.pass_over(line)
    if end < position:
        raise rotated
    if log.table.titles:
        log.table.finish()


def _lines(
    stream: BinaryIO, encoding: str | None, follow: bool
) -> Iterator[tuple[str | None, int]]:
    """Each line with the offset of its end. While following, None means that none is ready."""
    if not encoding and stream.seekable():
        encoding = encoding_of(stream.read(SAMPLE_BYTES))
        stream.seek(0)
    decoder = codecs.getincrementaldecoder(encoding or "utf-8")("replace")
    offset, end, rest = 0, 0, ""
    while (data := stream.readline()) or follow:
        offset += len(data)
        *lines, rest = (rest + decoder.decode(data)).split("\n")
        for line in lines:
            yield line.lstrip("\ufeff"), (end := offset - len(rest))
        if not data:
            yield None, end
    if rest:
        yield rest.lstrip("\ufeff"), offset


class _Log:
    """Turns the lines of one log into clicks: a table's rows, Clickture's lines or UBI events."""

    def __init__(
        self, source: object, options: TableOptions, query_of: Callable[[str], str | None]
    ) -> None:
        needed = IMAGE.named(options.image_column), QUERY.named(options.keyword_column)
        self.table = Table(source, needed, COUNT, USER)
        self._query_of = query_of
        self._recent: OrderedDict[str, str] = OrderedDict()
        self._number = 0
        self._open_quote_line: int | None = None

    def read(self, line: str, unreadable: Unreadable) -> Click | None:
        """The click on the next line. A bad line is counted, and a blank one passed over."""
        self._number += 1
        try:
            if len(line) > MAX_LINE:
                raise ValueError(f"it is over {MAX_LINE:,} characters long")
            if self.table.is_json(line):
                return self._json_click(line)
            if not self.table.header:
                self._opening_line(line)
            if self._open_quote_line == self._number - 1 and line.count('"') % 2:
                raise ValueError("it ends a quoted cell that has a line break in it")
            return _click(self.table.line(line))
        except ValueError as error:
            if line.count('"') % 2:
                self._open_quote_line = self._number
            if line.strip('",;|\t\r\n \x1a') and not line.startswith("#"):
                unreadable.add(self._number, str(error))
            return None

    def pass_over(self, line: str) -> None:
        """Go past a line that was counted before. It may hold the header or a UBI query."""
        if self.table.is_json(line) or not self.table.header:
            self.read(line, Unreadable())
        else:
            self._number += 1

    def _opening_line(self, line: str) -> None:
        if "\r" in line.strip():
            raise InputError(f"{self.table.source} ends its lines with CR alone. Convert to LF.")
        if _CLICKTURE_LINE.fullmatch(line):  # It has no header, so it is given one.
            self.table.line("\t".join(column.heading for column in self.table.columns[:3]))

    def _json_click(self, line: str) -> Click | None:
        record = _ubi_record(line)
        if "action_name" in record:
            click = ubi_click(record, lambda key: self._recent.get(key) or self._query_of(key))
            if not click and is_click(record):
                raise ValueError("the click has no object_id, or its query is not in the log")
            return click
        if row := self.table.record(record):
            return _click(row)
        if "event_attributes" in record:
            raise ValueError("the event has no action_name")
        if query := ubi_query(record):
            self._recent[query[0]] = query[1]
            if len(self._recent) > RECENT_QUERIES:
                self._recent.popitem(last=False)
        elif "query_id" not in record and record.keys() not in _BULK_ACTIONS:
            raise ValueError("it lacks {} or {}".format(*self.table.needed))
        return None


def _click(row: list[Any] | None) -> Click | None:
    if row is None:
        return None
    image, query, count, user = row
    if not (image and query and isinstance(image, str) and isinstance(query, str)):
        raise ValueError("its image or query is empty, or is not text")
    if "\ufffd" in query:
        raise ValueError("it is not in the expected encoding; give --encoding")
    clicks = 1 if count is None else _count(str(count))
    return Click(image, clean(query), clicks, str(user or "") or None) if clicks else None


@lru_cache(maxsize=4096)
def _count(cell: str) -> int:
    text = cell.strip().lower()
    if text in ("true", "false"):
        return int(text == "true")
    if _EXPONENT.fullmatch(text):
        return round(float(text))
    if not (found := _WHOLE_NUMBER.fullmatch(text)) or len(text) > 15:
        raise ValueError("its click count is not a plain whole number, such as 1234")
    return int(re.sub(r"\D", "", found[1]))


def _ubi_record(line: str) -> dict[str, Any]:
    """A line's record, out of the search hit that a dump of an index wraps it in."""
    record = parse_record(line)
    return source if isinstance(source := record.get("_source"), dict) else record


def _ubi_queries(path: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    for line in read_lines(path, encoding, errors="replace"):
        with suppress(ValueError):  # The clicks that needed this query are counted as unreadable.
            if "user_query" in line and (query := ubi_query(_ubi_record(line))):
                yield query
