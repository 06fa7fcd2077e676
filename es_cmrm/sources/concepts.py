"""Concepts files: a concept on each line, and after it any synonyms."""

import re
from pathlib import Path

from es_cmrm.errors import InputError
from es_cmrm.sources.keywords import clean
from es_cmrm.sources.tables import DEFAULTS, TableOptions, open_text
from es_cmrm.text import fold, tokens

_PHRASE = re.compile(r'\s*"([^"]*)"|([^,;:=|\t，；：、]+)')
_HEADINGS = frozenset({"concept", "concepts", "synonym", "synonyms"})


def read_concepts(path: Path, *, options: TableOptions = DEFAULTS) -> dict[str, list[str]]:
    """Each concept's synonyms, from lines such as `car: automobile, motor car`."""
    spelling: dict[str, str] = {}
    concepts: dict[str, list[str]] = {}
    with open_text(Path(path), options.encoding) as lines:
        for number, line in enumerate(lines, 1):
            if line.lstrip().startswith(("{", "[")) or "=>" in line or "\0" in line:
                raise InputError(
                    f"{path}, line {number}: write a concept on each line, in plain text, with "
                    "any synonyms after it, as in 'car: automobile, motor car'."
                )
            phrases = [] if line.lstrip().startswith("#") else _phrases(line)
            if phrases and (concepts or not _HEADINGS.issuperset(map(fold, phrases))):
                concept = spelling.setdefault(fold(phrases[0]), phrases[0])
                concepts.setdefault(concept, []).extend(phrases[1:])
    if not concepts:
        raise InputError(f"{path} names no concepts. Write one on each line.")
    return concepts


def _phrases(line: str) -> list[str]:
    """A quoted concept may hold a comma. A quoted cell of synonyms is a spreadsheet's list."""
    cells = [quoted or plain for quoted, plain in _PHRASE.findall(line)]
    synonyms = [phrase for cell in cells[1:] for _, phrase in _PHRASE.findall(cell)]
    return [clean(phrase) for phrase in cells[:1] + synonyms if tokens(phrase)]
