"""What a search must know of an index's model, read from the cluster."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from es_cmrm.engine.pictures.index import PictureIndex
from es_cmrm.engine.words import WordList, read_word_list
from es_cmrm.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class Wordbook:
    """One generation's words."""

    fingerprint: str | None
    language: str
    listed: WordList

    @classmethod
    def of(cls, index: PictureIndex) -> Wordbook:
        """Read an index's."""
        listed = read_word_list(index.engine, index.generation)
        return cls(index.record.fingerprint, index.record.language, listed)

    @cached_property
    def words(self) -> list[str]:
        """The owner's words, then the general ones."""
        return [each.word for each in self.listed.words]

    @cached_property
    def own(self) -> frozenset[str]:
        """The owner's words."""
        return frozenset(each.word for each in self.listed.words if not each.general)

    @cached_property
    def taught(self) -> frozenset[str]:
        """The words that have examples."""
        return frozenset(each.word for each in self.listed.words if each.examples)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """A parser of the words and their synonyms."""
        return self.with_names(())

    def with_names(self, names: Iterable[str]) -> Vocabulary:
        """A parser that also knows some keywords which only people gave."""
        synonyms = {each.word: each.synonyms for each in self.listed.words if each.synonyms}
        return Vocabulary([*names, *self.words], self.language, synonyms)
