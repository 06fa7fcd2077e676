"""What the click benchmarks share: Corel's 40 concepts, and nDCG@100 on its test pictures."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

from benchmarks.setting import COREL, engine_url, scratch_index, timed
from es_cmrm import Preset, Searcher
from es_cmrm.arrays import Floats
from es_cmrm.errors import QueryError
from es_cmrm.evaluation.retrieval import ScoresByTopic, Topic, measured
from es_cmrm.features.library import open_library
from es_cmrm.features.presets import describing
from es_cmrm.models.codebook import Codebook
from es_cmrm.models.pictures import Pictures
from es_cmrm.sources.tables.labels import read_labels
from es_cmrm.text.vocabulary import Vocabulary

LOG = COREL / "clicks-simulated.tsv"
BALANCED = "--preset", "balanced"


@cache
def topics() -> list[Topic]:
    """The 40 words that are most frequent in the test labels."""
    labels = read_labels(COREL / "test.csv")
    counts = Counter(word for label in labels.values() for word in label.keywords)
    return [
        Topic(word, (word,), {path: 1 for path in labels if word in labels[path].keywords})
        for word in sorted(counts, key=lambda word: (-counts[word], word))[:40]
    ]


def ndcg(run: ScoresByTopic) -> float:
    """The mean over the concepts. One that a model does not know counts as 0."""
    return fmean(measured("nDCG@100", topics(), run).values())


def engine_ndcg(model: Path) -> float:
    """Index the test pictures with a model, and search for each concept."""
    run: ScoresByTopic = {}
    with scratch_index() as name:
        timed("index", COREL / "test", "--model", model, "--index", name)
        searcher = Searcher(name, engine_url())
        for topic in topics():
            try:
                hits, _ = searcher.send(searcher.query(topic.id, size=100))
            except QueryError:
                continue
            run[topic.id] = {hit.path: hit.score for hit in hits}
    return ndcg(run)


def concept_columns(words: Sequence[str]) -> dict[str, int]:
    """Where each concept is among some words, as a search would find it."""
    vocabulary = Vocabulary(words)
    return {each.id: words.index(word) for each in topics() if (word := vocabulary.find(each.id))}


def detector_ndcg(scores: Floats, paths: Sequence[str], words: Sequence[str]) -> float:
    """Rank the test pictures by (pictures, words) detector outputs alone."""
    return ndcg(
        {
            concept: dict(zip(paths, scores[:, column].tolist(), strict=True))
            for concept, column in concept_columns(words).items()
        }
    )


def pictures_of(split: str, codebook: Codebook) -> tuple[list[str], Pictures]:
    """A split's paths and pictures, in the `balanced` preset."""
    with open_library(COREL / split) as library:
        found = library.described(describing(Preset.BALANCED), sorted(library.listing.files))
    return list(found), codebook.pictures([each.features for each in found.values()])
