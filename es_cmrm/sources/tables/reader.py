"""The one reader of tables: CSV, TSV, JSON Lines and xlsx."""

import csv
import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from io import BufferedReader, TextIOWrapper
from itertools import chain, islice
from operator import itemgetter
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import orjson

from es_cmrm.errors import InputError, UsageError
from es_cmrm.sources.encodings import SAMPLE_BYTES, encoding_of
from es_cmrm.sources.tables.columns import Column
from es_cmrm.sources.tables.documents import is_document, records_in

MAX_TITLE_LINES = 50

_JSON = re.compile(r"\s*(\{|\[\s*(\{|\]|$))")

type Row = list[Any]
"""A cell for each column asked for: None if the table lacks it, and a list if it repeats."""
_Unread = tuple[str, Callable[[], Row | None]]
"""A place in a file, and the call that reads the row there."""


@dataclass(frozen=True)
class TableOptions:
    """What settles an ambiguous file. `keyword_column` names captions or queries too."""

    image_column: str | None = None
    keyword_column: str | None = None
    keyword_separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise UsageError(f"Unknown --encoding {self.encoding}. Try cp1250 or cp1251.") from None


DEFAULTS = TableOptions()


class NoHeaderError(InputError):
    """None of a file's first lines names the columns that are needed."""


class Table:
    """Turns one file's lines into rows. A line that cannot be read is a ValueError.

    The first of the `needed` columns is the row's key, and the second is text about it.
    """

    def __init__(self, source: object, needed: Sequence[Column], *optional: Column) -> None:
        self.source, self.needed, self.columns = source, needed, [*needed, *optional]
        self.header: Sequence[str] = ()
        self.delimiter = ""
        self._json = False
        self._key = self._after_text = 0
        self._pickers: list[Callable[[list[Any]], Any]] = []
        self.titles = 0

    def is_json(self, line: str) -> bool:
        """Whether the file is JSON, as this line or an earlier one shows."""
        if not (self.header or self._json) and _JSON.match(line):
            self._json, self.titles = True, 0
        return self._json

    def line(self, line: str, more: Iterable[str] = ()) -> Row | None:
        """The row on a line of delimited text. A quoted cell may run on into `more` lines."""
        if self.header:
            cells, last = split_cells(line, self.delimiter, more), len(self.header) - 1
            if len(cells) > last + 1 and self._after_text > last and any(cells[last + 1 :]):
                # Typed by hand, the last cell holds the delimiter without quotes around it.
                cells[last:] = [self.delimiter.join(cells[last:])]
            return self._row([*map(str.strip, cells)])
        for self.delimiter in "\t,;|":
            with suppress(ValueError):
                if self.adopt(split_cells(line, self.delimiter)):
                    return None
        self.titles += bool(line.strip())
        if self.titles > MAX_TITLE_LINES:
            self.finish()
        return None

    def record(self, record: dict[str, Any]) -> Row | None:
        """The row in a JSON object, if it has the needed keys."""
        if not (header := tuple(record)):
            return None
        return (
            self.cells([*record.values()]) if header == self.header or self.adopt(header) else None
        )

    def adopt(self, header: Sequence[str]) -> bool:
        """Take these headings for the rows that follow, if they name every needed column."""
        places = [column.find(header) for column in self.columns]
        if len({found[0] for found in places[: len(self.needed)] if found}) < len(self.needed):
            return False
        for column, at in zip(self.columns, places, strict=True):
            if column.has_rivals(found := [header[n] for n in at]):
                rivals = f"{' and '.join(map(repr, found))} could each be {column}"
                raise InputError(f"{self.source}: {rivals}. Choose with {column.option}.")
        self.header, self._key, self._after_text = header, places[0][0], places[1][-1] + 1
        self._pickers = [*map(_picker, self.columns, places, strict=True)]
        return True

    def cells(self, values: Sequence[Any]) -> Row | None:
        """The row in a sheet's cells or a record's values."""
        return self._row([v if isinstance(v, list | dict) else cell_text(v) for v in values])

    def _row(self, cells: list[Any]) -> Row | None:
        """The wanted cells, unless the row is blank or repeats the header."""
        header, after = self.header, self._after_text
        if len(cells) != len(header):
            if any(cells[len(header) :]):
                raise ValueError("it has more cells than the header")
            cells += [""] * (len(header) - len(cells))
        if cells[self._key] == header[self._key].strip() or not any(cells):
            return None
        if after < len(header) and cells[after] and not header[after].strip():
            raise ValueError(f"the column after {self.needed[1]} has text but no heading")
        return [pick(cells) for pick in self._pickers]

    def finish(self) -> None:
        """Refuse a file whose header never showed."""
        if not self.header:
            key, text, *_ = self.needed
            raise NoHeaderError(
                f"{self.source} has no header with the columns {key} and {text}. Add one, name "
                f"yours with {key.option} and {text.option}, or give the file's --encoding."
            )


def _picker(column: Column, places: list[int]) -> Callable[[list[Any]], Any]:
    """What takes a column's part of a row out of a line's cells."""
    if column.repeats:
        return lambda cells: [cells[n] for n in places if cells[n]]
    return itemgetter(places[0]) if places else lambda _: None


def read_rows(
    path: Path, encoding: str | None, needed: Sequence[Column], *optional: Column
) -> Iterator[tuple[str, Row]]:
    """Each row of a file, after its place for a message. The first bad row is an InputError."""
    table = Table(path, needed, *optional)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"Cannot read {path}. Save it as .xlsx or .csv.")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    for place, read in _sheet_rows(path, table) if is_workbook else _lines(path, encoding, table):
        try:
            if row := read():
                yield f"{path}, {place}", row
        except ValueError as error:
            raise InputError(f"{path}, {place}: {error}.") from None
    table.finish()


def _lines(path: Path, encoding: str | None, table: Table) -> Iterator[_Unread]:
    lines = enumerate(read_lines(path, encoding), 1)
    more = (line for _, line in lines)
    for number, line in lines:
        if not table.is_json(line):
            yield f"line {number}", partial(table.line, line, more)
        elif not table.header and _opens_document(line):
            try:
                records = records_in(orjson.loads("".join([line, *more])))
            except ValueError as error:
                raise InputError(f"{path} cannot be read as JSON: {error}.") from None
            for count, record in enumerate(records, 1):
                yield f"record {count}", partial(_record_row, table, record)
        elif line.strip():
            yield f"line {number}", partial(_record_row, table, line)


def _opens_document(line: str) -> bool:
    """Whether a line of JSON is the start of one document, and not one record among lines."""
    with suppress(ValueError):
        return not line.isspace() and is_document(parse_record(line))
    return True


def _record_row(table: Table, record: dict[str, Any] | str) -> Row | None:
    record = parse_record(record) if isinstance(record, str) else record
    row = table.record(record)
    if not row and table.header and table.needed[1].find([*record]) and any(record.values()):
        raise ValueError(f"it has no {table.needed[0]}")
    return row


def _sheet_rows(path: Path, table: Table) -> Iterator[_Unread]:
    for sheet in _sheets(path):
        rows = enumerate(sheet, 1)
        if any(table.adopt([*map(cell_text, row)]) for _, row in islice(rows, MAX_TITLE_LINES)):
            yield from ((f"row {number}", partial(table.cells, row)) for number, row in rows)


def read_lines(path: Path, encoding: str | None, errors: str = "strict") -> Iterator[str]:
    """The lines of a text file, gzipped or not, without byte-order marks."""
    try:
        with path.open("rb") as file:
            zipped = file.peek(2).startswith(b"\x1f\x8b")
            stream = BufferedReader(gzip.GzipFile(fileobj=file) if zipped else file, SAMPLE_BYTES)
            with TextIOWrapper(stream, encoding or encoding_of(stream.peek()), errors) as lines:
                yield from (line.lstrip("\ufeff") for line in lines)
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding or 'UTF-8, UTF-16 or western European'} text. Save it as "
            "UTF-8, or give its --encoding, such as cp1250, cp1251, mac_roman or shift_jis."
        ) from None
    except (EOFError, OSError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', 0) or error}.") from None


def split_cells(line: str, delimiter: str, more: Iterable[str] = ()) -> list[str]:
    """A line's cells. A quoted cell may run on into `more` lines."""
    if '"' in line:
        lines = (text.rstrip(" \r\n") + "\n" for text in chain([line], more))
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            return next(reader)
        except csv.Error:
            # Spreadsheets quote in TSV files but logs do not, so there a stray quote is text.
            if delimiter != "\t" or reader.line_num > 1:
                raise ValueError(
                    "a quote is not closed where its cell ends, or the cell is over "
                    f"{csv.field_size_limit():,} characters"
                ) from None
    return line.rstrip("\r\n").split(delimiter)


def parse_record(line: str) -> dict[str, Any]:
    """One line of JSON Lines, or a ValueError that does not quote it."""
    with suppress(orjson.JSONDecodeError):
        if isinstance(record := orjson.loads(line), dict):
            return record
    raise ValueError("it is not one whole JSON object, as JSON Lines needs")


def cell_text(value: object) -> str:
    """A cell as its author saw it: the number 1000.0 is 1000."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


def _sheets(path: Path) -> Iterator[Iterable[Sequence[object]]]:
    from openpyxl import load_workbook

    try:
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in book.worksheets:
                if sheet.sheet_state == "visible":
                    sheet.reset_dimensions()  # Some writers state too small a range.
                    yield list(sheet.values)
    except (BadZipFile, KeyError, OSError, SyntaxError, zlib.error) as error:
        raise InputError(f"Cannot read {path} as a workbook: {error}.") from None
