"""The es-cmrm command. Each subcommand imports what it needs when it runs, so `--help` is quick."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from es_cmrm.cli import (
    add,
    annotate,
    audit,
    demo,
    duplicates,
    evaluate,
    export,
    index,
    learn,
    manage,
    node,
    search,
    serve,
    train,
)
from es_cmrm.cli.groups import with_groups
from es_cmrm.cli.output import reporting

app = typer.Typer(
    help="Make untagged photos searchable in Elasticsearch and OpenSearch, in your own words.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    train.train,
    index.index,
    add.add,
    add.remove,
    search.search,
    duplicates.duplicates,
    annotate.annotate,
    learn.learn,
    evaluate.evaluate,
    audit.audit,
    serve.serve,
    serve.token,
    export.export,
    manage.status,
    manage.create_index,
    manage.delete_index,
    manage.rollback,
):
    settings = search.SETTINGS if command is search.search else None
    app.command(context_settings=settings)(reporting(with_groups(command)))
app.add_typer(node.app, name="node")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("es-cmrm", version("es-cmrm"))
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """The console script."""
    # NumPy's threads would spin for 2²⁸ cycles after each product, on cores that the encoder needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # Searching fresh modules for garbage, as they load and at exit, is much of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    app(prog_name="es-cmrm")
