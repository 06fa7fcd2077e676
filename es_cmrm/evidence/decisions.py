"""A journal read as a whole: the pictures that people decided on, and what they decided."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from es_cmrm.errors import InputError
from es_cmrm.evidence.journal import Changes, Journal
from es_cmrm.evidence.looks import Look, Portrait
from es_cmrm.sources.metadata.keywords import clean
from es_cmrm.text.spelling import fold

LONGEST_KEYWORD = 100

Verdicts = Mapping[str, Mapping[str, bool | None]]
"""By path and keyword: True accepts, False rejects, and None withdraws an earlier decision."""


class Decision(NamedTuple):
    """`together` says that one keystroke decided it for several pictures."""

    keyword: str
    accepted: bool | None
    together: bool = False


class Identity(NamedTuple):
    """One picture through its moves, copies and edits. Its id is the first of its hashes.

    hashes: the content that its files have had. paths: where they were last seen.
    """

    hashes: list[str]
    paths: list[str]


class Row(NamedTuple):
    """Where the picture that a label file names has gone, or None if another took its place.

    digest: of the row's keywords. A row that has changed since is taken at its word.
    """

    digest: str
    content_hash: str
    path: str | None


class Decisions:
    """A store's journal as it stood at one moment. Takedowns are those of the journal's index."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.checksum, index = journal.checksum(), journal.index
        self.pictures = {id: Identity(*each) for id, each in journal.values("picture").items()}
        self.rows = {path: Row(*each) for path, each in journal.values("row").items() if each}
        self.blocked: list[str] = list(filter(None, journal.values("block").values()))
        self._at: dict[str, list[str]] = defaultdict(list)
        self._with: dict[str, list[str]] = defaultdict(list)
        for id, picture in self.pictures.items():
            for path in picture.paths:
                self._at[path].append(id)
            for content_hash in picture.hashes:
                self._with[content_hash].append(id)
        self._made: dict[str, dict[str, Decision]] = defaultdict(dict)
        for key, decision in journal.values("decision").items():
            id, _, folded = key.partition("/")
            for path in self.pictures[id].paths if id in self.pictures else ():
                self._made[path][folded] = Decision(*decision)
        takedowns = journal.values("takedown")
        self.has_takedowns = bool(takedowns)
        self.taken_down = {
            path
            for key, only in takedowns.items()
            if only is not None and (id := key.removeprefix(f"{index}/")) in self.pictures
            for path in self.pictures[id].paths
            if not only or path in only
        }

    @cached_property
    def portraits(self) -> dict[str, Portrait]:
        """How each picture looks, by its id."""
        found = self._journal.values("portrait").items()
        return {id: Portrait(Look(*look), size, pixels) for id, (look, size, pixels) in found}

    def __bool__(self) -> bool:
        return any(map(self.made, self._made))

    def made(self, path: str) -> list[Decision]:
        """The decisions that stand for a picture."""
        found = self._made.get(path)
        return [each for each in found.values() if each.accepted is not None] if found else []

    def on(self, path: str) -> dict[str, bool]:
        """Whether each keyword that was decided for a picture is accepted."""
        return {each.keyword: bool(each.accepted) for each in self.made(path)}

    def all(self) -> dict[str, dict[str, bool]]:
        """The same for every picture that has any, by path."""
        return {path: found for path in self._made if (found := self.on(path))}

    def denials(self) -> list[tuple[str, str]]:
        """The path and keyword of each rejection and each withdrawal."""
        made = self._made.items()
        return [(path, e.keyword) for path, each in made for e in each.values() if not e.accepted]

    def is_taken_down(self, path: str) -> bool:
        """Whether a picture must stay out of the index, although its file may be there."""
        return path in self.taken_down

    def ids_at(self, path: str) -> list[str]:
        """The pictures that were last seen at a path."""
        return self._at.get(path, [])

    def ids_with(self, content_hash: str) -> list[str]:
        """The pictures that have had some content."""
        return self._with.get(content_hash, [])

    def differing(self, other: Decisions) -> set[str]:
        """The paths whose documents would not be the same under other decisions."""
        paths = self._made.keys() | other._made.keys()
        changed = {path for path in paths if self.on(path) != other.on(path)}
        return changed | (self.taken_down ^ other.taken_down)

    def identifying(self, hashes: Mapping[str, str]) -> tuple[dict[str, list[str]], Changes]:
        """The ids of some pictures, given by path and content hash, and the entries they need."""
        ids = {path: self.ids_with(digest) or [digest] for path, digest in hashes.items()}
        pictures: dict[str, Identity] = {}
        for path, id in ((at, each) for at in ids for each in ids[at]):
            known = pictures.get(id) or self.pictures.get(id) or Identity([id], [])
            if path not in known.paths:
                pictures[id] = known._replace(paths=[*known.paths, path])
        return ids, {("picture", id): each for id, each in pictures.items()}

    def undoing(self, verdicts: Verdicts) -> dict[str, dict[str, bool | None]]:
        """The verdicts that would bring back these decisions after some others."""
        undo = {}
        for path, given in verdicts.items():
            stood = {fold(each.keyword): each for each in self.made(path)}
            undo[path] = dict(stood.get(fold(clean(k)), Decision(k, None))[:2] for k in given)
        return undo


def deciding(ids: Mapping[str, list[str]], verdicts: Verdicts, *, together: bool) -> Changes:
    """The entries for some verdicts. `ids` are each path's pictures."""
    return {
        ("decision", f"{id}/{fold(keyword)}"): Decision(keyword, accepted, together)
        for path, given in verdicts.items()
        for keyword, accepted in zip(map(checked_keyword, given), given.values(), strict=True)
        for id in ids[path]
    }


def checked_keyword(typed: str) -> str:
    """A keyword as it is kept."""
    if not 0 < len(keyword := clean(typed)) <= LONGEST_KEYWORD:
        raise InputError(f"A keyword must have 1 to {LONGEST_KEYWORD} characters.")
    return keyword
