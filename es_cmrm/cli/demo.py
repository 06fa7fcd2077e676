"""`es-cmrm demo`."""

import os
from typing import Annotated

from typer import Option

import es_cmrm
from es_cmrm.choices import Method
from es_cmrm.cli import options
from es_cmrm.cli.output import say
from es_cmrm.cli.quality import summary
from es_cmrm.cli.search import print_hits

_WORD, _GENERAL_WORD, _SENTENCE = "cat", "espresso", "a cup of coffee next to a motorbike"


def demo(
    url: options.Connection,
    name: Annotated[str, Option("--index", metavar="NAME", help="The index's name.")] = "demo",
) -> None:
    """Make a sample collection, then train, index and search it."""
    import json
    import shlex

    from es_cmrm.api.demo import demo

    report = demo(name, url)
    if report.trained:
        say(summary(report.trained))
    searcher = es_cmrm.Searcher(name, url)
    untagged = searcher.served().queries.untagged()
    for title, text, method in (
        ("A keyword, among the pictures that nobody tagged", _WORD, Method.MATCH),
        ("A word that nobody has used", _GENERAL_WORD, Method.MATCH),
        ("A sentence", _SENTENCE, Method.BEST),
    ):
        query = searcher.query(text, method, size=3, filters=[untagged])
        print(f"\n{title}: {text!r}\n")
        print_hits(searcher.send(query)[0], split=bool(query.sure))
    request = {"query": {"match": {"words": _GENERAL_WORD}}, "size": 3, "_source": ["path"]}
    address, where = shlex.quote(searcher.engine.url), f"--index {name}"
    if url.embedded:
        address = '"$(es-cmrm node url)"'
    elif url.url == os.getenv("ES_CMRM_URL"):
        address = '"$ES_CMRM_URL"'
    else:
        where += f" --url {address}"
    print(
        f"\nWords need no model, so any client can search:\n\n"
        f"  curl -s {address}'/{name}/_search?pretty' \\\n"
        f"    -H 'Content-Type: application/json' \\\n"
        f"    -d {shlex.quote(json.dumps(request))}\n\n"
        f"Try another:           es-cmrm search eine Katze im Gras {where}\n"
        f"Look at the pictures:  es-cmrm serve {where}"
    )
