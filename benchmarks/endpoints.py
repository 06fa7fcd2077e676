"""How long each endpoint of `serve` that only reads takes on an index: `INDEX`."""

import sys
from statistics import median
from urllib.parse import urlencode

from benchmarks.server import client, server
from benchmarks.setting import engine_url
from es_cmrm import Hit, search

# A new text each time, since the server remembers their vectors.
WORDS = "tiger water people church bird flowers snow boats horses sunset street".split()  # noqa: SIM905


def targets(word: str, hit: Hit) -> dict[str, tuple[str, dict[str, object]]]:
    page = {"size": 48, "sure_first": True}
    return {
        "The newest pictures": ("search", page),
        "A word": ("search", {"q": word}),
        "The page's 48 hits for it, counted": ("search", {"q": word, **page}),
        "Its facets": ("facets", {"q": word}),
        "Its folders": ("folders", {"q": word}),
        "A word by pacmrm": ("search", {"q": word, "method": "pacmrm"}),
        "A sentence": ("search", {"q": f"a picture taken at night of {word} far away"}),
        "The page's 48 hits for that": ("search", {"q": f"some {word} in the evening", **page}),
        "An exclusion": ("search", {"q": f"{word} -sky"}),
        "A file's name": ("search", {"q": hit.path.rpartition("/")[2]}),
        "Similar pictures": ("search", {"like": hit.id}),
        "A picture's details": ("picture", {"id": hit.id}),
        "Facets of everything": ("facets", {}),
        "Folders of everything": ("folders", {}),
        "The keyword list": ("keywords", {}),
        "About": ("about", {}),
    }


def main(name: str) -> None:
    times: dict[str, list[float]] = {}
    with server(name) as address:
        fetch = client(address)
        for word in WORDS:
            (hit,) = search(word, "pacmrm", size=1, index=name, url=engine_url())
            for title, (path, query) in targets(word, hit).items():
                times.setdefault(title, []).append(fetch(f"/api/{path}?{urlencode(query)}"))
    for title, (first, *rest) in times.items():
        print(f"{title}: {median(rest):.0f} ms, and {first:.0f} ms the first time")


if __name__ == "__main__":
    main(*sys.argv[1:])
