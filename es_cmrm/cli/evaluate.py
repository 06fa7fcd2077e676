"""`es-cmrm evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from es_cmrm.choices import DEFAULT_INDEX, Method
from es_cmrm.cli import options
from es_cmrm.cli.groups import with_options
from es_cmrm.cli.output import print_json, print_table

if TYPE_CHECKING:
    from es_cmrm import Connection, TableOptions


@with_options(table=options.table, url=options.connection)
def evaluate(
    labels: Annotated[Path, Option(help="A table of image,keywords: the truth.")],
    table: "TableOptions",
    url: "Connection",
    name: options.Index = DEFAULT_INDEX,
    method: Annotated[list[Method] | None, Option(help="Only this method. Repeatable.")] = None,
    store: Annotated[str | None, Option(help="The judged store, as `status` names it.")] = None,
    exact: Annotated[
        bool, Option("--exact", help="Take DRCMRM's queries from the model file.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Score an index against true labels, through real engine queries."""
    from es_cmrm.workflows.evaluate import evaluate

    found = evaluate(
        labels, method or list(Method), index=name, url=url, store=store, table=table, exact=exact
    )
    annotation, retrieval = found.annotation.summary(), found.retrieval
    if as_json:
        figures = {m: {n: asdict(each) for n, each in row.items()} for m, row in retrieval.items()}
        print_json({"annotation": asdict(annotation), "retrieval": figures})
        return
    print(
        f"Annotation: precision {annotation.precision:.3f}, recall {annotation.recall:.3f}, "
        f"F1 {annotation.f1:.3f}, {annotation.words_recalled} words recalled.\n"
    )
    first = next(iter(retrieval.values()))
    print_table(
        [
            ("mAP by query length", *first),
            ("queries", *(each.queries for each in first.values())),
            *((m, *(f"{each.map:.3f}" for each in row.values())) for m, row in retrieval.items()),
        ]
    )
