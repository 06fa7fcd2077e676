"""The `open` preset's accuracy through the engine, with default options: `[PART...]`."""

import csv
import random
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from statistics import fmean

import numpy as np
from PIL import Image

import es_cmrm
from benchmarks.setting import COREL, FLICKR, engine_url, scratch_folder, scratch_index, timed
from es_cmrm import Searcher, Sources
from es_cmrm.errors import QueryError
from es_cmrm.evaluation.retrieval import Topic, measured
from es_cmrm.sources.tables.labels import read_captions, read_labels

type Keywords = dict[Path, tuple[str, ...]]


def corel(*splits: str) -> Keywords:
    return {
        COREL / split / name: label.keywords
        for split in splits
        for name, label in read_labels(COREL / f"{split}.csv").items()
    }


def shoot(path: Path | str) -> int:
    return int(Path(path).stem) // 1000


def linked(folder: Path, pictures: Iterable[Path]) -> Path:
    """A store of links to some pictures."""
    folder.mkdir()
    for picture in pictures:
        (folder / picture.name).symlink_to(picture)
    return folder


def taught_by(folder: Path, keywords: Keywords, vocabulary: Iterable[str]) -> Sources:
    """A label file, and a word list that also lets in Corel's few place and ethnic words."""
    with (folder / "labels.csv").open("w", newline="") as file:
        rows = [(path.name, ";".join(words)) for path, words in keywords.items()]
        csv.writer(file).writerows([("image", "keywords"), *rows])
    (folder / "words.txt").write_text("\n".join(sorted(set(vocabulary))))
    return Sources(folder / "labels.csv", vocabulary=folder / "words.txt")


@contextmanager
def indexed(store: Path, training: Path | None = None, *options: object) -> Iterator[Searcher]:
    """A store's index, with a model of another store or else of its own untagged pictures."""
    with scratch_folder() as folder, scratch_index() as name:
        model = training and folder / "model.cmrm"
        if model:
            es_cmrm.train(training, model, *options)
        es_cmrm.index(store, model=model, index=name, url=engine_url())
        yield Searcher(name, engine_url())


def found(searcher: Searcher, text: str, method: str, size: int) -> dict[str, float]:
    """Paths and scores, best first. `match` is sent as any other client would send it."""
    if method == "match":
        body = {"query": {"match": {"words": text}}, "size": size, "_source": ["path"]}
        hits = searcher.served().search(body)["hits"]["hits"]
        return {hit["_source"]["path"]: hit["_score"] for hit in hits}
    try:
        return {h.path: h.score for h in searcher.send(searcher.query(text, method, size=size))[0]}
    except QueryError:
        return {}


def precisions(searcher: Searcher, truth: Keywords, method: str, least: int) -> dict[str, float]:
    """Average precision for each word that so many pictures carry."""
    counts = Counter(word for words in truth.values() for word in words)
    topics = [
        Topic(word, (word,), {path.name: 1 for path in truth if word in truth[path]})
        for word in counts
        if counts[word] >= least
    ]
    return measured("AP", topics, {t.id: found(searcher, t.id, method, 1000) for t in topics})


def usual_split(title: str, tagged: int = 4500, methods=("match",), coded: bool = False) -> None:
    train, test = corel("train"), corel("test")
    words = sorted({word for each in train.values() for word in each})
    if coded:
        chance = random.Random(0)
        code = {
            w: "".join(chance.choices("bcdfgkmqvxz", k=4)) + str(n) for n, w in enumerate(words)
        }
        train, test = (
            {p: [code.get(w, w) for w in k] for p, k in e.items()} for e in (train, test)
        )
        words = code.values()
    some = dict(random.Random(0).sample(sorted(train.items()), tagged))
    with (
        scratch_folder() as folder,
        indexed(COREL / "test", COREL / "train", taught_by(folder, some, words)) as searcher,
    ):
        labels = {path.name: each for path, each in test.items()}
        result = es_cmrm.evaluate(labels, methods, index=searcher.index, url=engine_url())
    print(f"{title}: F1 {result.annotation.summary().f1:.3f}")
    for method, lengths in result.retrieval.items():
        print(f"  {method:8}", *(f"{each.map:.4f}" for each in lengths.values()), flush=True)


def keywords() -> None:
    usual_split("Usual split", methods=("match", "pacmrm", "rescore", "drcmrm", "best"))


def few() -> None:
    for tagged in (450, 45):
        usual_split(f"{tagged} tagged pictures", tagged)


def codes() -> None:
    usual_split("Meaningless codes", coded=True)


def unseen(half: int = 0, preset: str = "open") -> None:
    every = corel("train", "test")
    seen = set(sorted(set(map(shoot, every)))[half::2])
    train, test = (
        {p: k for p, k in every.items() if (shoot(p) in seen) == s} for s in (True, False)
    )
    examples = Counter(word for words in train.values() for word in words)
    with scratch_folder() as folder:
        stores = linked(folder / "test", test), linked(folder / "train", train)
        sources = taught_by(folder, train, (word for each in every.values() for word in each))
        with indexed(*stores, sources, es_cmrm.Training(preset)) as searcher:
            each = precisions(searcher, test, "best", 5)
            sure = list(es_cmrm.predictions(0.8, index=searcher.index, url=engine_url()))
    truth = {path.name: words for path, words in test.items()}
    right = [e.keyword in truth[e.path] for e in sure if examples[e.keyword] >= 5]
    print(
        f"Unseen shoots, half {half}, {preset}: all words {fmean(each.values()):.3f}, taught words "
        f"{fmean(each[word] for word in each if examples[word] >= 5):.3f}; {len(right)} keywords "
        f"at 0.8 or more, {fmean(right or [1]):.1%} right",
        flush=True,
    )


def other_half() -> None:
    unseen(1)


def untagged() -> None:
    test = corel("test")
    commonest = Counter(word for words in test.values() for word in words).most_common(10)
    with indexed(COREL / "test") as searcher:
        for method in ("match", "best"):
            each = precisions(searcher, test, method, 2)
            top = fmean(each[word] for word, _ in commonest)
            print(f"No tags, {method}: {fmean(each.values()):.3f}; the ten commonest {top:.3f}")


def _recall(title: str, searcher: Searcher, method: str) -> None:
    captions = read_captions(FLICKR / "test.csv")
    hits = {
        path: list(found(searcher, first, method, 10)) for path, (first, *_) in captions.items()
    }
    recall = (fmean(path in best[:depth] for path, best in hits.items()) for depth in (1, 10))
    print(f"{title}, {method}: recall at 1 and 10", *(f"{each:.3f}" for each in recall), flush=True)


def sentences() -> None:
    with indexed(FLICKR / "test") as searcher:
        for method in ("match", "best"):
            _recall("Sentences with no tags", searcher, method)


def captions() -> None:
    with indexed(FLICKR / "test", FLICKR / "train", Sources(captions=FLICKR / "train.csv")) as each:
        _recall("Sentences with captions", each, "best")


def candidates() -> None:
    """How much of an exhaustive top ten is found by rescoring 500 of all the pictures."""
    pictures = [p for folder in (COREL, FLICKR) for p in sorted(folder.glob("t*/*"))]
    texts = [first for first, *_ in read_captions(FLICKR / "test.csv").values()][:150]
    with scratch_folder() as folder, indexed(linked(folder / "all", pictures)) as searcher:
        shares = []
        for text in texts:
            query = searcher.query(text)
            ours = {hit.id for hit in searcher.send(query)[0]}
            query.body["rescore"]["window_size"] = len(pictures)
            shares.append(len(ours & {hit.id for hit in searcher.send(query)[0]}) / 10)
    print(f"Share of an exhaustive top ten among {len(pictures)}: {fmean(shares):.3f}", flush=True)


def altered(path: Path, how: int) -> bytes:
    """A picture halved, recompressed, or with a twentieth cut from each side."""
    image = Image.open(path).convert("RGB")
    box = tuple(np.rint(np.tile(image.size, 2) * [0.05, 0.05, 0.95, 0.95]).tolist())
    image = [image.reduce(2), image, image.crop(box)][how]
    image.save(file := BytesIO(), "JPEG", quality=40 if how == 1 else 90)
    return file.getvalue()


def examples(preset: str = "open") -> None:
    train = corel("train")
    sample = random.Random(0).sample(sorted(train), 300)
    with scratch_folder() as folder:
        sources = taught_by(folder, {} if preset == "open" else train, ["sky"])
        options = Sources() if preset == "open" else sources, es_cmrm.Training(preset)
        with indexed(COREL / "train", COREL / "train", *options) as searcher:
            index = searcher.served()
            every = index.find(index.queries.every(), ["path"], len(train) + 1)
            own = [
                shoot(hit.path) == shoot(every[id]["path"])
                for id in random.Random(0).sample(
                    sorted(every, key=lambda i: every[i]["path"]), 600
                )
                for hit in searcher.send(searcher.similar(id, size=8))[0]
            ]
            first = [
                searcher.send(searcher.like(altered(path, n % 3), size=1))[0][0].path == path.name
                for n, path in enumerate(sample)
            ]
    kinds = ", ".join(f"{fmean(first[n::3]):.2f}" for n in range(3))
    print(f"{preset}: {fmean(own):.3f} of the eight most similar are from the picture's own shoot")
    print(f"A halved, recompressed or cropped copy finds its original first: {kinds}", flush=True)


def first_index() -> None:
    """All that a first run does apart from encoding, which an earlier run has left in the cache."""
    pictures = sorted(corel("train"))[::22][:201]
    with scratch_folder() as folder, scratch_index() as warm, scratch_index() as name:
        timed("index", linked(folder / "warm", pictures), "--index", warm, home=folder)
        run = timed("index", linked(folder / "new", pictures[1:]), "--index", name, home=folder)
    print(f"A first index of {run.output['indexed']} encoded pictures: {run.seconds:.1f} s")


def other_presets() -> None:
    for preset in ("fast", "balanced", "accurate"):
        unseen(0, preset)


PARTS = (
    keywords,
    few,
    codes,
    unseen,
    other_half,
    untagged,
    sentences,
    captions,
    candidates,
    examples,
    first_index,
    other_presets,
)


def main(*names: str) -> None:
    for part in PARTS:
        if not names or part.__name__ in names:
            part()


if __name__ == "__main__":
    main(*sys.argv[1:])
