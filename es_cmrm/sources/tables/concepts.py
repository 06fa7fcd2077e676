"""Concepts files: a concept on each line with any synonyms after it, or a table of the two."""

import re
from collections.abc import Iterator
from pathlib import Path

from es_cmrm.errors import InputError
from es_cmrm.sources.metadata.keywords import clean
from es_cmrm.sources.tables.columns import Column
from es_cmrm.sources.tables.reader import DEFAULTS, TableOptions, read_lines, read_rows
from es_cmrm.text.spelling import fold, tokens

CONCEPT = Column(("concept concepts",))
SYNONYMS = Column(("synonyms synonym",), repeats=True)

_PHRASE = re.compile(r'\s*"([^"]*)"|([^,;:=|\t，；：、]+)')
_HEADING = re.compile(r"\bconcepts?\b", re.IGNORECASE)


def read_concepts(path: Path, *, options: TableOptions = DEFAULTS) -> dict[str, list[str]]:
    """Each concept's synonyms, from lines such as `car: automobile, motor car`."""
    spelling: dict[str, str] = {}
    concepts: dict[str, list[str]] = {}
    for written, *synonyms in _entries(Path(path), options.encoding):
        concept = spelling.setdefault(fold(written), clean(written))
        concepts.setdefault(concept, []).extend(map(clean, synonyms))
    if not concepts:
        raise InputError(f"{path} names no concepts. Write one on each line.")
    return concepts


def _entries(path: Path, encoding: str | None) -> Iterator[list[str]]:
    """Each concept, followed by its synonyms."""
    numbered = enumerate(read_lines(path, encoding), 1)
    lines = {n: line for n, line in numbered if not line.lstrip().startswith(("#", "```"))}
    if any("synonym" in fold(line) and _HEADING.search(line) for line in lines.values()):
        for _, (concept, cells) in read_rows(path, encoding, (CONCEPT, SYNONYMS)):
            synonyms = (";".join(cell) if isinstance(cell, list) else cell for cell in cells)
            if concept:
                yield [concept, *_phrases(";".join(synonyms))]
        return
    for number, line in lines.items():
        if line.lstrip().startswith(("{", "[")) or "=>" in line:
            raise InputError(
                f"{path}, line {number}: write a concept on each line, in plain text, with "
                "any synonyms after it, as in 'car: automobile, motor car'."
            )
        if (phrases := _phrases(line)) and not (number == 1 and _HEADING.fullmatch(line.strip())):
            yield phrases


def _phrases(text: str) -> list[str]:
    """The phrases on a line. One in quotes may hold a separator."""
    return [quoted or plain for quoted, plain in _PHRASE.findall(text) if tokens(quoted or plain)]
