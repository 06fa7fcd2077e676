"""Create, inspect, roll back and delete an index."""

from dataclasses import dataclass
from pathlib import Path

from es_cmrm.choices import DEFAULT_INDEX
from es_cmrm.engine import generations, journal
from es_cmrm.engine.connection import Connection, connect
from es_cmrm.engine.generations import Generation, NoIndexError, Record
from es_cmrm.engine.http.client import Json
from es_cmrm.engine.locking import exclusively
from es_cmrm.engine.pictures import enrichment
from es_cmrm.engine.pictures.index import PictureIndex, picture_index
from es_cmrm.engine.templates import store_templates, stored_templates
from es_cmrm.engine.words import Word, read_word_list
from es_cmrm.errors import EngineError
from es_cmrm.indexing.reports import Unseen
from es_cmrm.progress import log

ENOUGH_EXAMPLES = 5


@dataclass(frozen=True)
class Status:
    """An index as it is served. `stores` counts each one's pictures; `words` are the owner's.

    unseen: what the model has not learned from, or None if its file is not here.
    quality: what training measured, as `train --json` gives it.
    """

    url: str
    engine: str
    generation: Generation
    stores: dict[str, int]
    templates: list[str]
    words: list[Word]
    unseen: Unseen | None
    general_words: int
    quality: Json

    @property
    def judged(self) -> list[Word]:
        """The words with enough examples for their quality to mean something."""
        return [each for each in self.words if each.examples >= ENOUGH_EXAMPLES]

    @property
    def scarce(self) -> list[Word]:
        """The words that need more examples."""
        return [each for each in self.words if each.examples < ENOUGH_EXAMPLES]


def status(index: str = DEFAULT_INDEX, url: Connection | str | None = None) -> Status:
    """What an index holds, and how good its model is at each word."""
    engine = connect(url)
    generation = generations.require(engine, index)
    pictures, listed = picture_index(engine, generation), read_word_list(engine, generation)
    pictures.warn_of_stripped()
    own = [each for each in listed.words if not each.general]
    return Status(
        engine.url,
        f"{engine.flavour} {engine.version}".strip(),
        generation,
        pictures.store_sizes(),
        stored_templates(engine),
        sorted(own, key=lambda each: -each.quality),
        _unseen(pictures),
        len(listed.words) - len(own),
        listed.quality,
    )


def create_index(
    index: str = DEFAULT_INDEX,
    url: Connection | str | None = None,
    *,
    model: Path | str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
) -> bool:
    """Make an empty index and store the templates. False if the index was there already."""
    from es_cmrm.engine.publishing import new_generation
    from es_cmrm.models.file import load_model

    trained = load_model(model) if model else None
    engine = connect(url)
    with exclusively(index):
        store_templates(engine)
        if generations.find(engine, index):
            return False
        generations.check_free(engine, index)
        record = Record(index, shards=shards, replicas=replicas)
        if trained:
            generation = new_generation(engine, record, trained, model)
        else:
            generation = generations.create(engine, record)
        generations.promote(engine, generation, None)
    return True


def delete_index(index: str = DEFAULT_INDEX, url: Connection | str | None = None) -> list[str]:
    """Delete the indices that es-cmrm made for a name. An enriched index loses only our fields.

    The journal of people's decisions is deleted only when nothing else is left, by a second call.
    """
    from es_cmrm.evidence.journal import Journal
    from es_cmrm.indexing.tidying import release_models

    engine = connect(url)
    with exclusively(index):
        served = generations.find(engine, index)
        if served and served.record.namespace and generations.existing(engine, index):
            enrichment.remove_fields(engine, index, served.record.namespace)
            log.info("Took our fields out of the documents of %s, which stay.", index)
        has_journal = journal.exists(engine, index)
        if deleted := generations.delete(engine, index):
            release_models(engine, index, Connection.of(url))
            if has_journal:
                log.info(
                    "People's decisions stay in %s. Run this again to delete them too.",
                    index + journal.SUFFIX,
                )
            return deleted
        if has_journal:
            for store in journal.stores(engine, index):
                Journal(store, index, engine).exchange()
            return [journal.delete(engine, index)]
    if generations.existing(engine, index):
        raise EngineError(f"{index} was not created by es-cmrm, so es-cmrm will not delete it.")
    raise NoIndexError(f"There is no es-cmrm index named {index} at {engine.url}.")


def rollback(index: str = DEFAULT_INDEX, url: Connection | str | None = None) -> Generation:
    """Serve the previous model, on today's pictures. A second rollback undoes the first."""
    from es_cmrm.indexing.rebuilding import roll_back

    engine = connect(url)
    with exclusively(index):
        served = generations.require(engine, index)
        previous = generations.previous(engine, served)
        if previous is None:
            raise EngineError(f"Index {index} has no previous generation to roll back to.")
        return roll_back(engine, served, previous)


def _unseen(index: PictureIndex) -> Unseen | None:
    """The sum over every store. The model is loaded only if anything is tagged."""
    if not (
        index.record.fingerprint
        and (index.is_tagged() or journal.exists(index.engine, index.record.name))
    ):
        return Unseen()
    from es_cmrm.indexing.unseen import unseen_in_all

    return unseen_in_all(index)
