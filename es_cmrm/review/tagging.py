"""A sample of the pictures that have no keyword, in groups with proposed names."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from es_cmrm.engine.pictures.filters import shuffled
from es_cmrm.engine.pictures.index import PictureIndex
from es_cmrm.evidence.labelling import Labelling
from es_cmrm.evidence.options import Sources
from es_cmrm.features.library import Library
from es_cmrm.features.presets import describing
from es_cmrm.features.tasks import ReadMetadata
from es_cmrm.learning.batch import Training
from es_cmrm.review.changes import blocked_words
from es_cmrm.review.details import confidence_of
from es_cmrm.review.gallery import Gallery, Picture
from es_cmrm.review.groups import proposed_names, similar_groups
from es_cmrm.review.keywords import given_keywords, leaving_words, model_words

GROUPED = 1000
SHOWN_OF_A_GROUP = 16


@dataclass(frozen=True)
class Group:
    """A group's most typical pictures, and what the model would call them, best first."""

    pictures: list[Picture]
    names: list[str]


def named_groups(gallery: Gallery, sources: Sources, training: Training) -> list[Group]:
    """The clearest groups first. Only indexed pictures are taken, unless there is no model yet."""
    collection, index = gallery.collection(), gallery.index()
    sources, training = collection.training(sources, training)
    with collection.labelled(sources) as (library, labelling):
        if index:
            sample = indexed_sample(index, collection.store, GROUPED, untagged=True)
        else:
            sample = list(_untagged_sample(library, labelling))
        described = library.described(describing(training.chosen()[0]), sorted(sample))
    paths = list(described)
    pooled = np.array([each.features.pooled for each in described.values()])
    groups = [[paths[row] for row in rows[:SHOWN_OF_A_GROUP]] for rows in similar_groups(pooled)]
    shown = gallery.at(collection.store, (path for group in groups for path in group))
    pictures = [some for group in groups if (some := [shown[p] for p in group if p in shown])]
    return list(map(Group, pictures, _names(gallery, pictures), strict=True))


def indexed_sample(index: PictureIndex, store: str, size: int, *, untagged: bool) -> list[str]:
    """The paths of some of a store's pictures, which are the same while the index is."""
    queries = index.queries
    filters = [queries.having("store", [store]), *([queries.untagged()] if untagged else [])]
    return [
        each["path"] for each in index.find(shuffled(queries, filters), ["path"], size).values()
    ]


def _untagged_sample(library: Library, labelling: Labelling) -> Iterator[str]:
    files = list(library.listing.files.values())
    random.Random(0).shuffle(files)
    untagged = (
        file.path
        for file, embedded in library.read(files, ReadMetadata())
        if not labelling.label_of(file.path, labelling.metadata(file, embedded, {})).keywords
    )
    return islice(untagged, GROUPED)


def _names(gallery: Gallery, groups: Sequence[Sequence[Picture]]) -> list[list[str]]:
    rated = confidence_of(gallery, [picture for group in groups for picture in group])
    given = given_keywords(gallery)
    unwanted = {*leaving_words(gallery, given), *blocked_words(gallery)}
    kept = {id: {w: v for w, v in each.items() if w not in unwanted} for id, each in rated.items()}
    own = {*given, *(each.word for each in model_words(gallery) if not each.general)}
    return proposed_names([[kept.get(each.id, {}) for each in group] for group in groups], own)
