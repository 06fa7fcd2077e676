"""All that one evaluation found."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

from es_cmrm.choices import Method
from es_cmrm.evaluation.annotation import WordFigures
from es_cmrm.evaluation.retrieval import (
    ScoresByTopic,
    Summary,
    Topic,
    by_length,
    measured,
    summarised,
    wilcoxon,
)

_LEAST_CAPTION_WORDS = 50


@dataclass(frozen=True)
class Evaluation:
    """The captions' figures, which have no words without labels, and each method's answers.

    document_ids: what a qrels file calls each picture that it names, by the picture's path.
    examples: each of the model's words, with its number of training pictures.
    truth, confident_words: by path, the labels, and the words that the index is confident of.
    warnings: what the run said of its input.
    """

    index: str
    store: str
    annotation: WordFigures
    topics: list[Topic]
    runs: dict[Method, ScoresByTopic]
    document_ids: dict[str, str] = field(default_factory=dict)
    examples: dict[str, int] = field(default_factory=dict)
    truth: dict[str, set[str]] = field(default_factory=dict)
    confident_words: dict[str, list[str]] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def judged(self) -> list[Topic]:
        """The topics that count. As in trec_eval, they are those with a relevant picture."""
        return [topic for topic in self.topics if topic.relevant]

    @cached_property
    def taught(self) -> Evaluation:
        """The same, with only the queries that have no untaught word."""
        kept = [t for t in self.topics if (t.words or t.unknown) and not self._untaught(t)]
        return replace(self, topics=kept)

    @property
    def untaught_words(self) -> dict[str, int]:
        """The judged words that the model does not know, with their pictures, commonest first."""
        counts = Counter(w for words in self.truth.values() for w in words - self.examples.keys())
        for topic in self.judged:
            counts |= Counter(dict.fromkeys(self._untaught(topic), len(topic.relevant)))
        return dict(sorted(counts.items(), key=lambda each: (-each[1], each[0])))

    def _untaught(self, topic: Topic) -> list[str]:
        return [word for word in (*topic.words, *topic.unknown) if word not in self.examples]

    @cached_property
    def confident(self) -> WordFigures:
        """The figures of the words that are given with confidence, however many a picture gets."""
        return WordFigures.of(self.confident_words, self.truth, self.examples)

    @property
    def captions_are_telling(self) -> bool:
        """Whether there are words enough for captions of a fixed length to be mostly right."""
        return len(self.examples) >= _LEAST_CAPTION_WORDS and bool(self.annotation.words)

    @cached_property
    def average_precision(self) -> dict[Method, dict[str, float]]:
        """Each method's AP for each judged topic's id."""
        return {method: measured("AP", self.judged, run) for method, run in self.runs.items()}

    @property
    def retrieval(self) -> dict[Method, dict[int, Summary]]:
        """Each method's mAP by query length."""
        return {m: summarised(self.judged, each) for m, each in self.average_precision.items()}

    def p_values(self, first: Method, second: Method) -> dict[int, float]:
        """For each query length, Wilcoxon's test of whether two methods differ."""
        ones, others = (by_length(self.judged, self.average_precision[m]) for m in (first, second))
        return {length: wilcoxon(ones[length], others[length]) for length in ones}
