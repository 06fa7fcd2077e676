"""Queries and sentences about pictures, and the settings that turn them into weights."""

from dataclasses import dataclass
from zlib import crc32

from es_cmrm.choices import MIN_USERS, MOST_CONCEPTS, Scorer

type Mention = tuple[str, str, int, str | None]
"""A picture, a query or a sentence, how many times it occurred, and by whom if that is known."""


@dataclass(frozen=True)
class Weighting:
    """How texts become weights. See `Clicks` for what each setting means."""

    scorer: Scorer = Scorer.CLICKS
    threshold: float = 0.0
    min_users: int = MIN_USERS
    max_concepts: int = MOST_CONCEPTS


def user_number(user: str | None) -> int:
    """Enough of a user to tell them from a few others. One with no name is 0."""
    return crc32(user.encode(errors="replace")) if user else 0
