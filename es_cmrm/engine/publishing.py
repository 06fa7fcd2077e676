"""A model's place in the cluster: its generation, its words, and its file in the home folder."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from es_cmrm.engine import generations
from es_cmrm.engine.generations import Generation, NoIndexError, Record
from es_cmrm.engine.http.client import Engine
from es_cmrm.engine.templates import store_templates
from es_cmrm.engine.words import BlobModel, Word, WordList, write_words
from es_cmrm.errors import ModelError
from es_cmrm.home import home
from es_cmrm.models.direct import QUERY_BLOBS
from es_cmrm.models.file import TrainedModel, load_model
from es_cmrm.models.lexicon import Lexicon
from es_cmrm.models.model import Model
from es_cmrm.text.filenames import escape, unescape


def blob_models(
    lexicon: Lexicon, queries: Sequence[Sequence[int]], most: int | None = QUERY_BLOBS
) -> Iterator[BlobModel]:
    """Each query's blob distribution as the engine's script takes it. Queries are word columns."""
    direct = lexicon.direct
    rarities, examples = direct.rarities.astype(np.float64).round(4), direct.evidence.examples
    models = direct.query_models(queries, most)
    for query, (start, end) in zip(queries, pairwise(models.indptr), strict=True):
        # A word with no example would only describe the whole collection.
        kept = slice(start, end if examples[query].any() else start)
        yield {
            "blobs": models.indices[kept].tolist(),
            "probabilities": models.data[kept].astype(np.float64).round(7).tolist(),
            "rarities": rarities[models.indices[kept]].tolist(),
            "rescore_weight": lexicon.settings.rescore_weight,
        }


def exact_blob_models(model: Model, words: Sequence[str]) -> list[BlobModel]:
    """For each lexicon that has some of the words, their one whole P(b|Q)."""
    found: list[BlobModel] = []
    for lexicon in model.lexicons:
        if columns := [lexicon.words.index(word) for word in words if word in lexicon.words]:
            # It stands for as many words as PACMRM adds up.
            weight = lexicon.settings.rescore_weight * len(columns)
            found += (
                {**each, "rescore_weight": weight} for each in blob_models(lexicon, [columns], None)
            )
    return found


def word_list(model: Model) -> WordList:
    """What a search needs to know of a model."""
    quality, synonyms, own = model.quality, model.glossary.synonyms, len(model.own_words)
    new = quality.new.average_precision if quality.new else [None] * own
    measured = zip(model.own_words, quality.examples, quality.average_precision, new, strict=True)
    words = [Word(*each) for each in measured] + [Word(w, general=True) for w in model.words[own:]]
    words = [word._replace(synonyms=each) for word, each in zip(words, synonyms, strict=True)]
    return WordList(words, bool(model.sentences), quality.brief())


def kept_path(fingerprint: str) -> Path:
    """Where this home keeps its copy of an index's model."""
    return home() / "models" / f"{fingerprint}.cmrm"


def keep(trained: TrainedModel) -> Path:
    """Copy a model into the home, so that its index has it whatever becomes of the user's file."""
    path = kept_path(trained.fingerprint)
    if not (path.is_file() and trained.is_saved_at(path)):
        trained.save(path)
    return path


def new_generation(
    engine: Engine, record: Record, trained: TrainedModel, origin: Path | str | None
) -> Generation:
    """A generation that has a model's words but no pictures, and is not served yet."""
    kept, model = keep(trained), trained.model
    record = replace(
        record,
        fingerprint=trained.fingerprint,
        model=escape(str(Path(origin).expanduser().resolve() if origin else kept)),
        language=trained.language,
        floor=model.settings.floor,
        previous=None,
        lean=bool(model.sentences) and not record.namespace,
    )
    generation = generations.create(engine, record)
    models = (blob_models(e, [[n] for n in range(len(e.words))]) for e in model.lexicons)
    write_words(engine, generation, word_list(model), chain.from_iterable(models))
    store_templates(engine)
    return generation


def model_of(generation: Generation) -> TrainedModel:
    """The model that a generation belongs to."""
    record = generation.record
    if not (record.fingerprint and record.model):
        raise NoIndexError(f"Index {record.name} has no model yet. Run `es-cmrm index STORE`.")
    for path in (kept_path(record.fingerprint), Path(unescape(record.model))):
        with suppress(ModelError):
            if (trained := load_model(path)).fingerprint == record.fingerprint:
                return trained
    raise ModelError(
        f"The model of index {record.name} is damaged or not on this machine; it was at "
        f"{record.model}. "
        "Give a copy with --model, or make a new one with --retrain."
    )
