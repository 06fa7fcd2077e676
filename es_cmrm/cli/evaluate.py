"""`es-cmrm evaluate`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

import es_cmrm
from es_cmrm.choices import DEFAULT_INDEX, Method
from es_cmrm.cli import options
from es_cmrm.cli.output import plain, print_json, print_table, say
from es_cmrm.errors import UsageError
from es_cmrm.text.display import first_few

if TYPE_CHECKING:
    from es_cmrm.evaluation.results import Evaluation


def evaluate(
    table: options.Table,
    url: options.Connection,
    labels: Annotated[Path | None, Option(help="A table of image,keywords: the truth.")] = None,
    topics: Annotated[Path | None, Option(help="TREC topics: your own queries.")] = None,
    qrels: Annotated[Path | None, Option(help="TREC judgments for the topics.")] = None,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", dir_okay=False, help="Write a report.")
    ] = None,
    runs: Annotated[
        Path | None, Option(metavar="FOLDER", file_okay=False, help="Write TREC runs here.")
    ] = None,
    name: options.Index = DEFAULT_INDEX,
    method: Annotated[list[Method] | None, Option(help="Only this method. Repeatable.")] = None,
    store: Annotated[str | None, Option(help="The judged store, as `status` names it.")] = None,
    caption_length: Annotated[int, Option(help="Judge this many words of each caption.")] = 5,
    exact: Annotated[
        bool, Option("--exact", help="Take DRCMRM's queries from the model file.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Score an index against true labels or TREC judgments, through real engine queries."""
    if topics and not (qrels or runs):
        raise UsageError("Add --qrels FILE to score the topics, or --runs FOLDER to answer them.")
    if report and report.resolve() in {each.resolve() for each in (labels, topics, qrels) if each}:
        raise UsageError(f"--report would overwrite {report}. Name another file.")
    found = es_cmrm.evaluate(
        labels,
        method or list(Method),
        topics=topics,
        qrels=qrels,
        index=name,
        url=url,
        store=store,
        table=table,
        caption_length=caption_length,
        exact=exact,
    )
    (_print_json if as_json else _print_text)(found)
    if runs:
        es_cmrm.write_runs(found, runs)
        say(f"Wrote the runs to {runs}.")
    if report:
        es_cmrm.write_report(found, report)
        say(f"Wrote {report}.")


def _print_json(found: Evaluation) -> None:
    def by_length(evaluation: Evaluation) -> object:
        rows = evaluation.retrieval.items()
        return {method: {n: asdict(each) for n, each in row.items()} for method, row in rows}

    annotation = asdict(found.annotation.summary())
    print_json(
        {
            "annotation": annotation if found.annotation.words else dict.fromkeys(annotation),
            "retrieval": by_length(found),
            "taught_retrieval": by_length(found.taught),
            "untaught_words": list(found.untaught_words),
        }
    )


def _print_text(found: Evaluation) -> None:
    annotations = {"Confident keywords": found.confident}
    if found.captions_are_telling:
        annotations["Annotation"] = found.annotation
    for name, figures in annotations.items():
        if words := len(figures.words):
            mean = figures.summary()
            print(
                f"{name}: precision {mean.precision:.3f}, recall {mean.recall:.3f}, "
                f"F1 {mean.f1:.3f}, {mean.words_recalled} of {words} words recalled.\n"
            )
    retrieval = found.taught.retrieval
    if first := next(iter(retrieval.values())):
        rows = ((m, *(f"{each.map:.3f}" for each in row.values())) for m, row in retrieval.items())
        counts = ("queries", *(each.queries for each in first.values()))
        print_table([("mAP by query length", *first), counts, *rows])
    if untaught := found.untaught_words:
        named = plain(first_few(untaught, 10))
        print(f"\nUntaught words, left out with their queries: {len(untaught)} ({named}).")
