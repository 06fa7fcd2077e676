"""The kind of each keyword: by rule where one applies, and else by the classifier."""

from collections.abc import Callable, Iterable, Sequence

from es_cmrm.arrays import Floats
from es_cmrm.text.general import prompt
from es_cmrm.text.kinds.kind import Kind
from es_cmrm.text.kinds.rules import kind_by_rule

type Encode = Callable[[Sequence[str]], Floats]
"""Gives SigLIP 2's vectors of some texts."""


def kinds_of(keywords: Iterable[str], encode: Encode | None = None) -> dict[str, Kind]:
    """Each keyword's kind. Without `encode`, more are misjudged."""
    ruled = {keyword: kind_by_rule(keyword) for keyword in keywords}
    kinds = {keyword: kind for keyword, kind in ruled.items() if kind}
    if undecided := [keyword for keyword in ruled if keyword not in kinds]:
        from es_cmrm.text.kinds.classifier import classify

        vectors = encode(list(map(prompt, undecided))) if encode else None
        kinds |= zip(undecided, classify(undecided, vectors), strict=True)
    return kinds
