"""Where clicks come from, and how they become evidence."""

from dataclasses import dataclass
from pathlib import Path

from es_cmrm.errors import UsageError
from es_cmrm.models.choices import MIN_USERS, MOST_CONCEPTS, Scorer


@dataclass(frozen=True)
class Clicks:
    """True if it names a log or a UBI index.

    log: a click log. ubi_queries: the file of queries that its UBI events point to.
    ubi_index, ubi_queries_index: UBI events and their queries, in the cluster.
    concepts: a file of the concepts to learn. Without it they are mined from the log.
    threshold: a picture under this share of a concept's best score is no example of it.
    min_users: how many users must have used a term; in a log with no users, how many pictures.
    """

    log: Path | None = None
    ubi_queries: Path | None = None
    ubi_index: str | None = None
    ubi_queries_index: str = "ubi_queries"
    concepts: Path | None = None
    scorer: Scorer = Scorer.CLICKS
    threshold: float = 0.0
    min_users: int = MIN_USERS
    max_concepts: int = MOST_CONCEPTS

    def __post_init__(self) -> None:
        if not 0 <= self.threshold <= 1:
            raise UsageError("--threshold is a share of the best score, from 0 to 1.")
        if min(self.min_users, self.max_concepts) < 1:
            raise UsageError("--min-users and --max-concepts must be at least 1.")
        if self.ubi_queries and not self.log:
            raise UsageError("--ubi-queries needs the file of events too. Give it with --clicks.")

    def __bool__(self) -> bool:
        return bool(self.log or self.ubi_index)
