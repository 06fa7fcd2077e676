"""`es-cmrm search`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import es_cmrm
from es_cmrm.choices import CONFIDENT, DEFAULT_INDEX, Method
from es_cmrm.cli import options
from es_cmrm.cli.output import print_json, print_table, say
from es_cmrm.errors import UsageError

SETTINGS = {"ignore_unknown_options": True}
"""So that `-water` is a word to exclude, and no option."""


def search(
    url: options.Connection,
    words: Annotated[
        list[str] | None,
        Argument(metavar="TEXT", help='Words or a sentence. It may have -word, OR and "quotes".'),
    ] = None,
    like: Annotated[
        Path | None, Option(metavar="FILE", help="Find pictures like this one instead.")
    ] = None,
    name: options.Index = DEFAULT_INDEX,
    method: Annotated[Method, Option(help="How to rank.")] = Method.BEST,
    size: Annotated[int, Option(min=0, help="How many pictures to show.")] = 10,
    min_confidence: Annotated[
        float, Option(min=0, max=1, help="Drop pictures where a word is less likely than this.")
    ] = 0,
    exact: Annotated[
        bool, Option("--exact", help="Take DRCMRM's query from the model file.")
    ] = False,
    print_query: Annotated[
        bool, Option("--print-query", help="Print the request body instead of searching.")
    ] = False,
    as_json: options.AsJson = False,
) -> None:
    """Find pictures by words, by a sentence or by an example."""
    from es_cmrm.searching.requests import describe_unknown

    if option := next((word for word in words or () if word.startswith("--")), None):
        raise UsageError(f"There is no option {option}. See `es-cmrm search --help`.")
    if bool(words) == bool(like):
        raise UsageError("Give either some words or --like FILE.")
    searcher = es_cmrm.Searcher(name, url)
    if like:
        query = searcher.like(like, size=size)
    else:
        text = " ".join(words or ())
        query = searcher.query(text, method, size=size, min_confidence=min_confidence, exact=exact)
    if query.unknown:
        say(describe_unknown(query.unknown))
    if print_query:
        print_json(query.body)
        return
    query.index.warn_of_stripped()
    hits = [hit for hit in searcher.send(query)[0] if not like or hit.confidence >= min_confidence]
    if as_json:
        print_json([hit.as_json() for hit in hits])
    else:
        print_hits(hits, split=bool(query.sure))


def print_hits(hits: list[es_cmrm.Hit], *, split: bool) -> None:
    """The hits in rank order. `split` shows their confidence, and lists the doubtful ones last."""
    if not hits:
        say("No picture matches.")
        return
    rows = [("score", "confidence", "path", "keywords")]
    for confident in (True, False):
        some = [hit for hit in hits if (hit.confidence >= CONFIDENT or not split) == confident]
        if some and not confident:
            rows.append(("", "doubtful:", "", ""))
        rows += [
            (
                f"{hit.score:.3f}",
                f"{hit.confidence:.0%}" if hit.confidence else "< 10%",
                hit.path if hit.moment is None else f"{hit.path} at {hit.moment:.0f} s",
                ", ".join(hit.manual_keywords or hit.keywords),
            )
            for hit in some
        ]
    print_table(rows if split else [(score, *rest) for score, _, *rest in rows])
