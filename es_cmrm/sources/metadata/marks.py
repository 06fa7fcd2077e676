"""The marks that tell what export wrote in a sidecar from what people wrote."""

from dataclasses import dataclass

from es_cmrm.sources.metadata.hierarchies import DIVIDERS, branches
from es_cmrm.sources.metadata.xmp import SUBJECT, Properties
from es_cmrm.text.spelling import fold

VERSION = "escmrm:Version"
PREDICTED = "escmrm:Predicted"
"""The predictions that are in the keyword lists."""
LISTS = "escmrm:Lists"
"""The names of those lists."""
REJECTED = "escmrm:Rejected"
"""Earlier predictions that a person deleted."""
COPIED = "escmrm:Copied"
"""`property=value` for each value that was copied from the picture, which stays its source."""
INSIDE = "escmrm:Inside"
"""Predictions that someone copied into the picture from a version 1 sidecar, unmarked."""
RELATION, RELATION_PREFIX = "dc:relation", "predicted by es-cmrm: "
"""The predictions again, in a standard property, since tools that copy metadata drop ours."""

KEYWORD_LISTS = (SUBJECT, *DIVIDERS)


@dataclass(frozen=True)
class Marks:
    """The marks in one set of properties. Words are keyed by their folded form."""

    predicted: dict[str, str]
    rejected: dict[str, str]
    copied: frozenset[str]

    @classmethod
    def of(cls, found: Properties) -> Marks:
        """Read the marks. A prediction that has left a list that it was put in is rejected."""
        relations = (text.partition(RELATION_PREFIX) for text in found.get(RELATION, ()))
        related = [word for before, _, word in relations if word and not before]
        predicted = by_fold(found.get(PREDICTED, [] if VERSION in found else related))
        flat = by_fold(found.get(SUBJECT, []))
        paths = branches(found)
        anywhere = flat | by_fold([path[-1] for path in paths])
        nested = by_fold([path[-1] for path in paths if len(path) > 1])
        lists = [by_fold(found.get(name, [])) for name in found.get(LISTS, ())]
        if not lists:  # They were in the flat list, and in any other that still has one of them.
            others = (by_fold(found.get(name, [])) for name in DIVIDERS if related)
            lists = [flat, *(words for words in others if words.keys() & predicted.keys())]
        deleted = {
            key: word
            for key, word in predicted.items()
            if key not in nested and not all(key in words for words in lists)
        }
        earlier = {
            k: w for k, w in by_fold(found.get(REJECTED, []) + related).items() if k not in anywhere
        }
        return cls(predicted, earlier | deleted, frozenset(found.get(COPIED, ())))

    def peoples(self, found: Properties) -> Properties:
        """The properties without export's predictions and copies."""
        if not (self.predicted or self.copied):
            return found
        return {
            name: [
                t for t in texts if f"{name}={t}" not in self.copied and not self._hides(name, t)
            ]
            for name, texts in found.items()
        }

    def _hides(self, name: str, text: str) -> bool:
        """Other programs mirror the keyword lists in lists of their own."""
        leaf = text.rpartition(DIVIDERS[name])[2] if name in DIVIDERS else text
        return name in KEYWORD_LISTS and not self.predicted.keys().isdisjoint(
            map(fold, (text, leaf))
        )


def by_fold(words: list[str]) -> dict[str, str]:
    """Words by their folded form."""
    return {fold(word): word for word in words}
