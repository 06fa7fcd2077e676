"""Which column of a table is which."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from es_cmrm.text.spelling import fold

_NOT_NAME = re.compile(r"^(?:xmp|iptc|exif|ifd0|dc|lr)[\w-]*:|\(.*?\)|[\W_]")


@dataclass(frozen=True)
class Column:
    """The headings that a column goes by, in groups, the most telling group first.

    option: the command-line option that names another heading, which is then `chosen`.
    repeats: whether it may be several columns, as Tag 1 and Tag 2 are.
    """

    headings: tuple[str, ...] = ()
    option: str = ""
    chosen: str | None = None
    repeats: bool = False

    def named(self, chosen: str | None) -> Column:
        """This column, under the heading that the user gave, if any."""
        return replace(self, chosen=chosen)

    def find(self, header: Sequence[str]) -> list[int]:
        """The column's positions in a header."""
        if self.chosen:
            return [n for n, heading in enumerate(header) if _key(heading) == _key(self.chosen)]
        keys = [*map(self._kind, header)]
        groups = ([n for n, key in enumerate(keys) if key in g.split()] for g in self.headings)
        return next(filter(None, groups), [])

    def has_rivals(self, found: Sequence[str]) -> bool:
        """Whether several of these headings could each be this column, so the user must choose."""
        return bool(self.option) and len({*map(self._kind, found)} if self.repeats else found) > 1

    def _kind(self, heading: str) -> str:
        return _key(heading).rstrip("0123456789") if self.repeats else _key(heading)

    @property
    def heading(self) -> str:
        """The usual heading, or the one that the user gave."""
        return self.chosen or self.headings[0].split()[0]

    def __str__(self) -> str:
        return repr(self.heading)


IMAGE = Column(
    (
        "image",
        "path imagepath filepath relativepath sourcefile photopath",
        "filename file imagefile imagefilename imagename picture photo img images files",
        "imageid imagekey photoid pictureid assetid objectid docid documentid imageurl",
        "url asset key name id",
    ),
    "--image-column",
)


@lru_cache(maxsize=4096)
def _key(heading: str) -> str:
    """A heading without case, punctuation, a remark in brackets or ExifTool's group."""
    return _NOT_NAME.sub("", fold(heading))
