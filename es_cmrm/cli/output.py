"""Results go to standard output; messages, progress and failures go to standard error."""

import errno
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import Any, TextIO

import typer

from es_cmrm.errors import EsCmrmError, UsageError

FAILED, WRONG_USAGE, SOME_UNREAD, INTERRUPTED = 1, 2, 3, 130
_MOST_FAILURES_SHOWN = 50
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Text that cannot drive the terminal, whatever a file name or keyword holds."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(message: object) -> None:
    """One line on standard error."""
    print(plain(message), file=sys.stderr)


def print_json(value: object) -> None:
    """A result for scripts."""
    import json

    print(json.dumps(value))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """A table for spreadsheets, which would run a cell that starts like a formula."""
    from es_cmrm.sources.tables.writer import csv_lines

    file.writelines(csv_lines(rows))


def finish(failed: Sequence[tuple[str, str]]) -> None:
    """Name the files that could not be used, and exit with 3 if there are any."""
    for path, reason in failed[:_MOST_FAILURES_SHOWN]:
        say(f"Skipped {path}: {reason}")
    if (more := len(failed) - _MOST_FAILURES_SHOWN) > 0:
        say(f"Skipped {more} more. `index --json` lists them all.")
    if failed:
        raise typer.Exit(SOME_UNREAD)


def reporting[**Arguments](command: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Show a command's messages and progress, and turn its expected failures into one line."""

    @wraps(command)
    def reported(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        try:
            with _messages():
                command(*args, **kwargs)
        except EsCmrmError as error:
            say(f"Error: {error}")
            raise typer.Exit(WRONG_USAGE if isinstance(error, UsageError) else FAILED) from None
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            remedy = " Free some space and run again." if error.errno == errno.ENOSPC else ""
            place = f"{error.filename}: " if error.filename else ""
            say(f"Error: {place}{error.strerror or error}.{remedy}")
            raise typer.Exit(FAILED) from None
        except KeyboardInterrupt:
            say("Interrupted. Run the command again to go on from here.")
            raise typer.Exit(INTERRUPTED) from None

    return reported


@contextmanager
def _messages() -> Iterator[None]:
    import logging

    from es_cmrm.progress import listening

    class Saying(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            say(record.getMessage())

    log, handler = logging.getLogger("es_cmrm"), Saying()
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        with listening(_bar if sys.stderr.isatty() else lambda items, *_: items):
            yield
    finally:
        log.removeHandler(handler)


def _bar(items: Iterable[Any], stage: str, total: int | None) -> Iterator[Any]:
    from rich import progress
    from rich.console import Console

    columns = (*progress.Progress.get_default_columns(), progress.MofNCompleteColumn())
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(stage, total=total)
        for item in items:
            yield item
            bar.advance(task)
