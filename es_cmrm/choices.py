"""What users choose by name. This imports next to nothing, so that `--help` is quick."""

from enum import StrEnum

DEFAULT_INDEX = "images"
NODE_NAMES = "es-cmrm", "embedded"
"""The embedded node's cluster, and its own name."""
DEFAULT_LANGUAGE = "english"
DEFAULT_NAMESPACE = "cmrm"
CONFIDENT = 0.5
FEW_SHOOTS = 5
MIN_USERS = 5
MOST_CONCEPTS = 3000


class Preset(StrEnum):
    """Which encoder describes the pictures."""

    OPEN = "open"
    FAST = "fast"
    BALANCED = "balanced"
    ACCURATE = "accurate"
    PAPER = "paper"


class AnnotatorKind(StrEnum):
    """What gives a picture its word scores."""

    COMBINED = "combined"
    CONTINUOUS = "continuous"
    BLOBS = "blobs"
    COOCCURRENCE = "cooccurrence"
    TRANSLATION = "translation"

    @property
    def uses_vectors(self) -> bool:
        """Whether it needs more of a picture than its blobs."""
        return self in (AnnotatorKind.COMBINED, AnnotatorKind.CONTINUOUS)


class Method(StrEnum):
    """How to rank. The best is by words and then a vector where an index can, or else PACMRM."""

    PACMRM = "pacmrm"
    DRCMRM = "drcmrm"
    RESCORE = "rescore"
    FACMRM = "facmrm"
    MATCH = "match"
    BEST = "best"

    @property
    def uses_blobs(self) -> bool:
        """Whether the method needs the query's blob distribution."""
        return self in (Method.DRCMRM, Method.RESCORE)


class Scorer(StrEnum):
    """How well a picture's queries match a concept."""

    CLICKS = "clicks"
    LOG = "log"
    VSM = "vsm"
    LM = "lm"
    BM25 = "bm25"

    @property
    def shares_clicks(self) -> bool:
        """Whether a click is divided among its query's terms, rather than counted for each."""
        return self in (Scorer.CLICKS, Scorer.LOG)


class Detector(StrEnum):
    """The problem that each word's detector solves."""

    RIDGE = "ridge"
    SVM = "svm"
    FSVM = "fsvm"
    BFSVM = "bfsvm"
    PSVM = "psvm"
