"""What a user may choose about learning from clicks. The command line reads it, so no NumPy."""

from enum import StrEnum

MIN_USERS = 5
MOST_CONCEPTS = 3000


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
