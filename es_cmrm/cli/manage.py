"""`es-cmrm status`, `create-index`, `delete-index` and `rollback`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import es_cmrm
from es_cmrm.choices import DEFAULT_INDEX
from es_cmrm.cli import options, quality
from es_cmrm.cli.index import unseen_text
from es_cmrm.cli.output import FAILED, print_json, print_table

if TYPE_CHECKING:
    from es_cmrm.engine.words import Word

_WORDS_SHOWN = 8
_GOOD = 0.5


def status(
    url: options.Connection,
    name: options.Index = DEFAULT_INDEX,
    check: Annotated[
        bool, Option("--check", help="Prove mappings, templates and scores in a scratch index.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Show what an index holds, and which words its model is good and bad at."""
    if check:
        _check(url, as_json)
        return
    found = es_cmrm.status(name, url)
    record = found.generation.record
    about = {
        "index": name,
        "url": found.url,
        "engine": found.engine,
        "generation": found.generation.pictures,
        "previous": record.previous,
        "model": record.model,
        "fingerprint": record.fingerprint,
        "pictures": sum(found.stores.values()),
    }
    unseen = found.unseen and found.unseen._asdict()
    if as_json:
        words = [each._asdict() for each in found.words]
        print_json(
            about
            | {"stores": found.stores, "templates": found.templates, "words": words}
            | {"unfinished": record.unfinished, "unseen": unseen}
            | {"general_words": found.general_words, "validation": found.quality}
        )
        return
    is_outgrown = record.is_outgrown(sum(found.stores.values()))
    weaker = [
        w for w in found.judged if w.new_quality is not None and w.new_quality < _GOOD <= w.quality
    ]
    print_table(
        [
            *((key, value) for key, value in about.items() if value is not None),
            *(("store", f"{store} ({count})") for store, count in found.stores.items()),
            *(("unfinished", f"{store}: run `index` to go on") for store in record.unfinished),
            ("not learned from", unseen_text(found.unseen)),
            *[("outgrown", "the index has grown tenfold; run `index --retrain`")] * is_outgrown,
            ("templates", ", ".join(found.templates) or "none stored; send them inline"),
            ("words", len(found.words)),
            *([("general words", found.general_words)] if found.general_words else []),
            *quality.rows(found.quality),
            ("good at", _listed([each for each in found.judged if each.quality >= _GOOD])),
            ("bad at", _listed([each for each in found.judged[::-1] if each.quality < _GOOD])),
            *(
                [("weaker on new shoots", _listed(weaker, "{0.word} {0.new_quality:.2f}"))]
                if weaker
                else []
            ),
            ("more examples needed", _listed(found.scarce, "{0.word} ({0.examples})")),
        ]
    )


def _listed(words: list[Word], form: str = "{0.word} {0.quality:.2f}") -> str:
    more = f", and {len(words) - _WORDS_SHOWN} more" if len(words) > _WORDS_SHOWN else ""
    return ", ".join(map(form.format, words[:_WORDS_SHOWN])) + more or "none"


def _check(url: options.Connection, as_json: bool) -> None:

    checks = es_cmrm.check(url)
    if as_json:
        print_json([each._asdict() for each in checks])
    else:
        print_table(
            ("FAILED" if each.problem else "ok", each.name, each.problem or "") for each in checks
        )
    if any(each.problem for each in checks):
        raise typer.Exit(FAILED)


def create_index(
    url: options.Connection,
    name: options.Index = DEFAULT_INDEX,
    model: Annotated[Path | None, Option(help="The model that the index will use.")] = None,
    shards: options.Shards = None,
    replicas: options.Replicas = None,
) -> None:
    """Make an empty index, and store the search templates."""
    created = es_cmrm.create_index(name, url, model=model, shards=shards, replicas=replicas)
    print(f"Created index {name}." if created else f"Index {name} exists already.")


def delete_index(
    url: options.Connection,
    name: options.Index = DEFAULT_INDEX,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask at a terminal.")] = False,
) -> None:
    """Delete an index with its generations; take our fields out of an enriched one."""
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Delete what es-cmrm holds for index {name}?", abort=True, err=True)
    print(f"Deleted {', '.join(es_cmrm.delete_index(name, url))}.")


def rollback(url: options.Connection, name: options.Index = DEFAULT_INDEX) -> None:
    """Serve an index's previous model again, on today's pictures and keywords."""
    print(f"Index {name} now serves {es_cmrm.rollback(name, url).pictures}.")
