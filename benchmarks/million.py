"""Size, query time and exactness at a million synthetic `open` documents: `[DOCUMENTS]`.

There are 50,000 distinct ones, each a Corel or Flickr picture moved towards another and annotated
by Corel's model. `fields.caption` holds a document's keywords as the BM25 text to compare with.
"""

import hashlib
import sys
import time
from collections.abc import Callable, Iterator
from statistics import median
from urllib.parse import urlencode

import numpy as np

from benchmarks import endpoints
from benchmarks.arrays import descriptions
from benchmarks.reference import float_text_encoder
from benchmarks.server import client, server
from benchmarks.setting import (
    COREL,
    FLICKR,
    bytes_a_picture,
    corel_model,
    engine_url,
    scratch_index,
)
from es_cmrm import Method, Preset, Searcher, create_index, load_model
from es_cmrm.arrays import unit
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.pictures.documents import documents, rounded
from es_cmrm.engine.pictures.facts import Facts
from es_cmrm.engine.pictures.writers import OwnWriter, check_written
from es_cmrm.evaluation.retrieval import keyword_topics
from es_cmrm.models.annotations import Annotations
from es_cmrm.models.direct import QUERY_BLOBS, combined
from es_cmrm.models.file import TrainedModel
from es_cmrm.models.model import Model
from es_cmrm.models.pictures import Pictures
from es_cmrm.sources.tables.labels import read_captions, read_labels

DISTINCT, BATCH, QUERIES, ROUNDS, SENTENCES = 50_000, 1000, 40, 8, 400
STORE = "/mnt/archive/photos"

type Keywords = tuple[str, ...]


def synthetic(trained: TrainedModel) -> tuple[Pictures, list[str]]:
    """The distinct pictures, and their sketches."""
    folders = (data / split for data in (COREL, FLICKR) for split in ("train", "test"))
    described = [e for folder in folders for e in descriptions(folder, Preset.OPEN).values()]
    real = trained.pictures([each.features for each in described])
    rows, others = np.random.default_rng(0).integers(len(real), size=(2, DISTINCT))
    vectors = unit(real.vectors[rows] + 0.3 * real.vectors[others])
    return Pictures(vectors, real.blobs[rows]), [described[row].sketch for row in rows]


def annotations(model: Model, pictures: Pictures) -> Iterator[Annotations]:
    return (model.annotate(pictures[row : row + BATCH]) for row in range(0, DISTINCT, BATCH))


def originals(model: Model, pictures: Pictures, sketches: list[str]) -> list[Json]:
    facts = (Facts(STORE, "", "", 0, 6000, 4000, sketch=sketch) for sketch in sketches)
    return [
        document
        for batch in annotations(model, pictures)
        for document in documents([next(facts) for _ in range(BATCH)], batch)
    ]


def fill(searcher: Searcher, distinct: list[Json], count: int, *, captions: bool) -> None:
    def made() -> Iterator[Json]:
        for number in range(count):
            folder, row = divmod(number, DISTINCT)
            path = f"{2000 + folder}/{row // 200}/IMG_{row:05}.jpg"
            digest, each = hashlib.sha256(path.encode()).hexdigest()[:32], distinct[row]
            own = {"path": path, "content_hash": digest, "stamp": int(digest[-10:], 16)}
            text = {"fields": {"caption": " ".join(each["keywords"])}} if captions else {}
            yield each | own | text

    engine, index = searcher.engine, searcher.served().generation.pictures
    check_written(OwnWriter(engine, index, STORE).put(made()))
    engine.refresh(index)
    while engine.request("GET", f"/{index}/_stats/merge")["_all"]["total"]["merges"]["current"]:
        time.sleep(1)


def keyword_queries(model: Model) -> dict[int, list[Keywords]]:
    """Some of Corel's test queries, by their length."""
    truth = {image: each.keywords for image, each in read_labels(COREL / "test.csv").items()}
    known = [t.words for t in keyword_topics(truth) if set(t.words) <= set(model.own_words)]
    np.random.default_rng(0).shuffle(known)
    return {n: [words for words in known if len(words) == n][:QUERIES] for n in (1, 2, 3)}


def latency(searcher: Searcher, queries: dict[int, list[Keywords]]) -> None:
    """Medians at the client, with the kinds of query taking turns. The first half warms up."""
    kinds: dict[str, Callable[[str], Json]] = {
        "BM25": lambda text: {"query": {"match": {"fields.caption": text}}},
        "match": lambda text: {"query": {"match": {"words": text}}},
        "word_weights": lambda text: searcher.query(text, Method.PACMRM).body,
        "rescore": lambda text: searcher.query(text, Method.RESCORE).body,
    }
    same = {"size": 10, "_source": ["path"], "track_total_hits": False}
    for length, some in queries.items():
        bodies = [(kind, body(", ".join(q)) | same) for q in some for kind, body in kinds.items()]
        times: dict[str, list[float]] = {kind: [] for kind in kinds}
        for kind, body in bodies * ROUNDS:
            start = time.perf_counter()
            searcher.engine.request("POST", f"/{searcher.index}/_search", body)
            times[kind].append(1000 * (time.perf_counter() - start))
        medians = {kind: median(each[len(each) // 2 :]) for kind, each in times.items()}
        figures = (
            f"{kind} {ms:.1f} ms ({ms / medians['BM25']:.2f}×)" for kind, ms in medians.items()
        )
        print(f"{length} words:", ", ".join(figures))


def exactness(
    searcher: Searcher, model: Model, pictures: Pictures, copies: int, queries: list[Keywords]
) -> None:
    """The worst gaps between the engine's top 100 scores and NumPy's, for each word of a query."""
    asked = sorted({model.words.index(word) for query in queries for word in query})
    parts = [
        (np.log1p(rounded(each.probabilities / each.floors)) * each.stored)[:, asked]
        for each in annotations(model, pictures)
    ]
    terms, direct = dict(zip(asked, np.vstack(parts).T, strict=True)), model.lexicons[0].direct
    gaps = []
    for query in queries:
        text, columns = ", ".join(query), [model.words.index(word) for word in query]
        pacmrm = sum(terms[column] for column in columns)
        hits, _ = searcher.send(searcher.query(text, Method.PACMRM, size=100))
        best = np.sort(pacmrm)[:-101:-1].repeat(copies)[: len(hits)]
        top = np.abs(best - [hit.score for hit in hits]).max()
        hits, _ = searcher.send(searcher.query(text, Method.RESCORE, size=100))
        rows = np.array([int(hit.path[-9:-4]) for hit in hits])
        models = direct.query_models([[column] for column in columns], QUERY_BLOBS)
        drcmrm = model.settings.rescore_weight * combined(direct.scores(models, pictures[rows]), 0)
        rescored = np.abs(pacmrm[rows] + drcmrm - [hit.score for hit in hits]).max()
        gaps.append(np.array([top, rescored]) / len(query))
    worst = np.max(gaps, axis=0).round(4)
    print(f"Worst gaps over {len(queries)} queries, PACMRM and rescored: {worst};")
    print(f"  the field's nine bits allow {np.log1p(2**-8):.4f}.")


def through_the_server(name: str, queries: dict[int, list[Keywords]]) -> None:
    """Texts that the server has not seen, taking turns with the float32 text encoder alone."""
    captions = [first for first, *_ in read_captions(FLICKR / "test.csv").values()][:SENTENCES]
    words = [" ".join(each) for each in queries[1]]
    encode = float_text_encoder()
    with server(name) as address:
        fetch = client(address)
        for kind, texts in (("sentence", captions), ("word", words)):
            times = []
            for text in texts:
                start = time.perf_counter()
                encode()
                alone = 1000 * (time.perf_counter() - start)
                times.append((fetch(f"/api/search?{urlencode({'q': text})}"), alone))
            ours, alone = np.median(times[len(times) // 2 :], axis=0)
            print(f"A {kind} through serve: {ours:.1f} ms, {ours / alone:.2f}× {alone:.1f} ms")


def main(count: str = "1000000") -> None:
    with corel_model("open") as path, scratch_index() as small, scratch_index() as large:
        trained, url = load_model(path), engine_url()
        model, (pictures, sketches) = trained.model, synthetic(trained)
        distinct, queries = originals(model, pictures, sketches), keyword_queries(model)
        create_index(small, url, model=path)
        fill(Searcher(small, url), distinct, DISTINCT, captions=False)
        words = np.mean([len(each["word_weights"]) for each in distinct])
        print(f"{bytes_a_picture(small):.0f} bytes a picture, with {words:.0f} words each.")

        create_index(large, url, model=path)
        fill(searcher := Searcher(large, url), distinct, int(count), captions=True)
        latency(searcher, queries)
        through_the_server(large, queries)
        endpoints.main(large)
        some = [query for each in queries.values() for query in each[:20]]
        exactness(searcher, model, pictures, int(count) // DISTINCT, some)


if __name__ == "__main__":
    main(*sys.argv[1:])
