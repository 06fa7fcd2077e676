"""Terms in a stream that too few people have used so far."""

import secrets
from collections import OrderedDict
from dataclasses import dataclass, field
from hashlib import blake2b

MOST_TERMS = 50_000
_MOST_CLICKS = 16

type Held = tuple[str, int, int, float]
"""A picture, its user's number, the clicks, and this term's share of them."""


@dataclass
class Pending:
    """Holds a term's clicks, under a salted hash, until it has earned its place as a concept.

    When there are too many terms, the one that has gone unused for longest is forgotten.
    """

    min_users: int
    salt: str = field(default_factory=lambda: secrets.token_hex(16))
    names_users: bool = False
    held: OrderedDict[str, list[Held]] = field(default_factory=OrderedDict)

    def add(self, key: str, click: Held) -> list[Held]:
        """All of a term's clicks if this one has earned it its place, and otherwise none."""
        digest = blake2b(key.encode(), digest_size=8, key=self.salt.encode()).hexdigest()
        held = self.held.pop(digest, [])
        witnesses = self._witnesses([*held, click])
        if witnesses >= self.min_users:
            return [*held, click]
        if len(held) < _MOST_CLICKS or witnesses > self._witnesses(held):
            held.append(click)
        self.held[digest] = held
        if len(self.held) > MOST_TERMS:
            self.held.popitem(last=False)
        return []

    def _witnesses(self, clicks: list[Held]) -> int:
        if self.names_users:
            return len({user for _, user, _, _ in clicks if user})
        return len({picture for picture, _, _, _ in clicks})
