"""What `serve` adds to a search, and what its thumbnail cache saves.

    python -m benchmarks.server [STORE LABELS]

By default this indexes the demo's scenes. Each query goes to the server, and its ready-made body to
the engine, in turn over kept-alive connections. Both replies are parsed.
"""

import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlencode, urlsplit

import urllib3

from benchmarks.setting import COMMAND, engine_url, scratch_folder, scratch_index
from es_cmrm import Method, Searcher, Sources, Training, index
from es_cmrm.evaluation.samples import compose
from es_cmrm.review.gallery import STORED
from es_cmrm.web.access import server_token

ROUNDS, WARM_UP = 150, 30
CASES = [(Method.PACMRM, 10), (Method.PACMRM, 48), (Method.RESCORE, 48), (Method.DRCMRM, 48)]

type Fetch = Callable[..., float]


def client(url: str) -> Fetch:
    """A function that times one request, in milliseconds."""
    parts = urlsplit(url)
    connection, credentials = http.client.HTTPConnection(parts.hostname, parts.port), {}
    if parts.query:
        credentials["authorization"] = f"Bearer {server_token()}"
    elif parts.password:
        credentials = urllib3.make_headers(basic_auth=f"{parts.username}:{parts.password}")

    def fetch(target: str, body: bytes | None = None) -> float:
        start, headers = time.perf_counter(), {"content-type": "application/json", **credentials}
        connection.request("POST" if body else "GET", target, body, headers)
        reply = connection.getresponse()
        data = reply.read()
        assert reply.status == 200, data
        if "json" in reply.headers["content-type"]:
            json.loads(data)
        return (time.perf_counter() - start) * 1000

    return fetch


@contextmanager
def server(name: str) -> Iterator[str]:
    """The address of `es-cmrm serve`."""
    command = [COMMAND, "serve", "--port", "0", "--index", name, "--url", engine_url()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield re.findall(r"http\S+", process.stderr.readline())[0]
        finally:
            process.terminate()


def searches(searcher: Searcher, through: Fetch) -> None:
    straight, index = client(engine_url()), searcher.served()
    words = searcher.vocabulary(index)[0]
    print(
        "| Method | Hits | Straight, ms | Through the server, ms | Allowed, ms |\n"
        + "|---" * 5
        + "|"
    )
    for method, size in CASES:
        times = []
        for n in range(WARM_UP + ROUNDS):
            text = ", ".join(words[(n * 7 + k) % len(words)] for k in range(n % 3 + 1))
            body = searcher.query(text, method, size=size).body
            body |= index.queries.source([*STORED, "confidence"])
            asked = urlencode({"q": text, "method": method, "size": size})
            direct = straight(f"/{index.generation.pictures}/_search", json.dumps(body).encode())
            times.append((direct, through(f"/api/search?{asked}")))
        direct, served = map(median, zip(*times[WARM_UP:], strict=True))
        allowed = max(3 * direct, direct + 10)
        print(f"| {method} | {size} | {direct:.1f} | {served:.1f} | {allowed:.1f} |")


def thumbnails(searcher: Searcher, through: Fetch) -> None:
    word = searcher.vocabulary(searcher.served())[0][0]
    hits, _ = searcher.send(searcher.query(word, size=48))
    targets = [f"/api/thumbnail?{urlencode({'id': hit.id})}" for hit in hits]
    first, again = (median(map(through, targets)) for _ in range(2))
    print(f"\nA thumbnail takes {first:.1f} ms the first time, and {again:.1f} ms from the cache.")


def main(*given: str) -> None:
    with scratch_folder() as folder, scratch_index() as name:
        store, labels = map(Path, given) if given else (folder / "photos", compose(folder))
        report = index(store, Sources(labels), Training("fast"), index=name, url=engine_url())
        print(f"{report.indexed} pictures; medians of {ROUNDS} queries of one to three words.\n")
        with server(name) as address:
            searcher, through = Searcher(name, engine_url()), client(address)
            searches(searcher, through)
            thumbnails(searcher, through)


if __name__ == "__main__":
    main(*sys.argv[1:])
