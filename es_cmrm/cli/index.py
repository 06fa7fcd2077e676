"""`es-cmrm index`."""

import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

import es_cmrm
from es_cmrm.choices import DEFAULT_INDEX, DEFAULT_NAMESPACE
from es_cmrm.cli import options
from es_cmrm.cli.groups import Group
from es_cmrm.cli.output import finish, print_json, say
from es_cmrm.cli.quality import summary
from es_cmrm.errors import UsageError
from es_cmrm.text.display import counted

if TYPE_CHECKING:
    from es_cmrm.indexing.reports import Unseen


def layout(
    shards: options.Shards = None,
    replicas: options.Replicas = None,
    enrich: Annotated[
        bool, Option("--enrich", help="Add our fields to the documents of your own --index.")
    ] = False,
    namespace: Annotated[
        str, Option(help="The object that holds our fields there.")
    ] = DEFAULT_NAMESPACE,
    path_field: options.PathField = None,
) -> "es_cmrm.Layout":
    return es_cmrm.Layout(shards, replicas, enrich, namespace, path_field)


def index(
    store: options.Store,
    sources: options.Sources,
    training: options.Training,
    layout: Annotated["es_cmrm.Layout", Group(layout)],
    url: options.Connection,
    compute: options.Compute,
    name: options.Index = DEFAULT_INDEX,
    model: Annotated[Path | None, Option(help="Use this model, not the index's own.")] = None,
    retrain: Annotated[bool, Option("--retrain", help="Train a new model first.")] = False,
    prune: Annotated[
        bool, Option("--prune", help="Remove this store's vanished pictures.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Go on although much input has vanished.")
    ] = False,
    limit: Annotated[
        int | None, Option(min=0, help="Index only the first so many pictures.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Count, and change nothing.")] = False,
    fields: Annotated[
        list[str] | None, Option(metavar="A,B", help="Other columns of --labels to index.")
    ] = None,
    forget_labels: Annotated[
        bool, Option("--forget-labels", help="Drop the label sources of this store's last run.")
    ] = False,
    exclude: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="Leave these files out, from now on. Repeatable."),
    ] = None,
    gps: Annotated[
        bool | None, Option(help="Index where pictures were taken, from now on. Off at first.")
    ] = None,
    watch: Annotated[
        bool, Option("--watch", help="Then follow the store, pruning too, until stopped.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Make a store searchable, training first if the index has no model."""
    if watch and (dry_run or limit is not None):
        raise UsageError(
            "--watch follows a whole store, so it cannot go with --dry-run or --limit."
        )
    columns = [column.strip() for each in fields or () for column in each.split(",")]
    report = es_cmrm.index(
        store,
        replace(sources, fields=columns, forget=forget_labels, exclude=exclude or None, gps=gps),
        training,
        model=model,
        retrain=retrain,
        index=name,
        url=url,
        layout=layout,
        prune=prune,
        force=force,
        limit=limit,
        dry_run=dry_run,
        compute=compute,
    )
    if report.trained:
        say(summary(report.trained))
    print_report(report, f"Index {name}{' would have' if dry_run else ''}", as_json)
    if not watch:
        finish(report.failed)
        return
    say_failures(report.failed)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), es_cmrm.Collection(store, name, url, compute) as collection:
        say(f"Watching {collection.store}.")
        for change in es_cmrm.watch(collection):
            print_report(change, f"Index {name}", as_json)
            say_failures(change.failed)


def print_report(report: es_cmrm.IndexReport, heading: str, as_json: bool) -> None:
    """The counts, on one line."""
    counts = {"indexed": report.indexed, "unchanged": report.unchanged, "deleted": report.deleted}
    if report.taken_down:
        say(f"Left out {counted(report.taken_down, 'removed picture')}. `add` puts one back.")
    if report.unseen and any(report.unseen):
        say(f"The model has not learned from {unseen_text(report.unseen)}.")
    if as_json:
        more = {"skipped": report.skipped, "taken_down": report.taken_down}
        failed = [each._asdict() for each in report.failed]
        print_json(counts | {"failed": failed} | {k: value for k, value in more.items() if value})
    else:
        counts["failed"] = len(report.failed)
        print(f"{heading}: {', '.join(f'{count} {what}' for what, count in counts.items())}.")
    sys.stdout.flush()


def say_failures(failed: Sequence[tuple[str, str]]) -> None:
    """Name the files that could not be used, and go on."""
    with suppress(Exit):
        finish(failed)


def unseen_text(unseen: Unseen | None) -> str:
    """What a model has not learned from, and the remedy."""
    if unseen is None:
        return "unknown, as the model's file is not here"
    if not any(unseen):
        return "nothing"
    counts = counted(unseen.pictures, "tagged picture"), counted(unseen.decisions, "decision")
    return f"{' and '.join(counts)}; `index --retrain` teaches it"
