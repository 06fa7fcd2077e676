"""Annotations as the fields of a document."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from es_cmrm.arrays import Floats, Sparse
from es_cmrm.choices import DEFAULT_LANGUAGE
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.mappings import BLOB_RADIX, LEAST_CONFIDENCE, confidence_term, feature_name
from es_cmrm.engine.pictures import vectors
from es_cmrm.engine.pictures.facts import Facts
from es_cmrm.engine.pictures.terms import Terms, bm25_repeats, dirichlet_repeats, terms_of
from es_cmrm.models.annotations import Annotations, Geometry

_LONGEST_KEYWORD = 1024


def documents(
    facts: Sequence[Facts],
    annotations: Annotations,
    *,
    bm25: bool = False,
    language: str = DEFAULT_LANGUAGE,
) -> Iterator[Json]:
    """One document for each picture."""
    words = _Words(annotations, terms_of(annotations.glossary, language), bm25)
    chosen = annotations.captions(), annotations.confident()
    others = packed_blobs(annotations.blobs), _vector_fields(annotations.geometry)
    for row, (fact, caption, confident, blobs, vector) in enumerate(
        zip(facts, *chosen, *others, strict=True)
    ):
        yield {
            **{name: value for name, value in vars(fact).items() if value or value == 0},
            **words.fields(row, fact, caption, confident),
            "blobs": blobs,
            **vector,
        }


def rounded(ratios: Floats) -> Floats:
    """P/floor to within 5%, and 1% for the likeliest words. More digits would only take space."""
    ratios = np.asarray(ratios, np.float64)
    return np.where(ratios < 30, ratios.round(1), ratios.round())


def manual_probability(predicted: Floats) -> Floats:
    """Over 1, so that it outweighs any prediction, and higher where the model agrees."""
    return 2 + 4 * predicted


def packed_blobs(blobs: Sparse) -> list[list[int]]:
    """Id and count in one number, since doc values come back sorted."""
    blobs = blobs.sorted_indices()
    # Only a picture's shares matter, so one with a count that does not fit is scaled down.
    largest = np.repeat(blobs.max(axis=1).toarray().ravel(), np.diff(blobs.indptr))
    scaled = blobs.data * np.minimum((BLOB_RADIX - 1) / largest, 1)
    counts = np.maximum(np.rint(scaled), 1).astype(int)
    values = (blobs.indices * BLOB_RADIX + counts).tolist()
    return [values[start:end] for start, end in pairwise(blobs.indptr)]


def _vector_fields(geometry: Geometry) -> list[Json]:
    if not geometry.directions.shape[1]:
        return [{}] * len(geometry.directions)
    packed = vectors.packed(geometry.directions, geometry.distances, geometry.hubness)
    terms = vectors.signatures(geometry.directions).tolist()
    return [{"vector": one, "signature": own} for one, own in zip(packed, terms, strict=True)]


@dataclass(frozen=True)
class _Words:
    """Makes the fields that hold words: what the model says, overruled by what people do."""

    annotations: Annotations
    terms: Terms
    bm25: bool

    def fields(self, row: int, facts: Facts, caption: list[int], confident: list[int]) -> Json:
        annotations, terms = self.annotations, self.terms
        words, features = annotations.words, terms.features
        stored = self._unrejected(np.flatnonzero(annotations.stored[row]).tolist(), facts)
        rated = np.flatnonzero(annotations.confidence[row] >= LEAST_CONFIDENCE).tolist()
        weighed = self._weighed(annotations.probabilities[row, stored], annotations.floors[stored])
        entries = {
            features[column]: (weight, terms.text(column, count))
            for column, (weight, count) in zip(stored, weighed, strict=True)
        }
        confidence = {
            features[column]: annotations.confidence.item(row, column)
            for column in self._unrejected(rated, facts)
        }
        sure = [words[column] for column in self._unrejected(confident, facts)]
        for keyword in facts.manual_keywords:
            word, entry = self._manual(row, keyword)
            # Only the model's spelling can be asked for, but a name is found by its own.
            feature = feature_name(word[:_LONGEST_KEYWORD])
            entries[feature], confidence[feature] = entry, 1.0
            sure.append(word)
        fields = {
            "keywords": [words[column] for column in self._unrejected(caption, facts)],
            "confident_keywords": list(dict.fromkeys(sure)),
            "confidence": [confidence_term(*each) for each in confidence.items()],
            "word_weights": {feature: weight for feature, (weight, _) in entries.items()},
            "words": [text for _, text in entries.values() if text],
        }
        if (times := annotations.moments.get(row)) is not None:
            return fields | {"moments": {features[c]: round(times.item(c), 2) for c in stored}}
        return fields

    def _manual(self, row: int, keyword: str) -> tuple[str, tuple[float, str]]:
        """The word that stands for a person's keyword, its weight, and its text."""
        annotations, column = self.annotations, self.terms.column(keyword)
        if column is None:
            least = annotations.floors[: annotations.glossary.shown].min(keepdims=True)
            ((weight, count),) = self._weighed(manual_probability(np.zeros(1)), least)
            return keyword, (weight, " ".join([keyword] * count))
        probability = manual_probability(annotations.probabilities[row, [column]])
        ((weight, count),) = self._weighed(probability, annotations.floors[column])
        word, text = annotations.words[column], self.terms.text(column, count)
        is_spelled = feature_name(keyword) == self.terms.features[column]
        return word, (weight, text if is_spelled else " ".join([text, *[keyword] * count]))

    def _weighed(self, probabilities: Floats, floors: Floats) -> list[tuple[float, int]]:
        """Each word's value in `word_weights`, and its repeats in `words`."""
        repeats = (bm25_repeats if self.bm25 else dirichlet_repeats)(probabilities, floors)
        return list(zip(rounded(probabilities / floors).tolist(), repeats.tolist(), strict=True))

    def _unrejected(self, columns: list[int], facts: Facts) -> list[int]:
        for keyword in facts.rejected_keywords:
            own = self.terms.column(keyword)
            columns = [c for c in columns if c != own and not self.terms.holds(c, keyword)]
        return columns
