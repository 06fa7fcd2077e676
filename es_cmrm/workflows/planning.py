"""Decide which model a run of `index` uses, and which generation it writes to."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from es_cmrm.engine import enrichment, generations, node
from es_cmrm.engine.client import Engine
from es_cmrm.engine.connection import Connection
from es_cmrm.engine.generations import Generation, Record
from es_cmrm.errors import EngineError, ModelError, UsageError
from es_cmrm.workflows.gathering import gather
from es_cmrm.workflows.labelling import Labelling, examples
from es_cmrm.workflows.locking import exclusively
from es_cmrm.workflows.model_file import TrainedModel, load_model
from es_cmrm.workflows.options import Layout, Sources
from es_cmrm.workflows.publishing import kept_path, model_of, new_generation
from es_cmrm.workflows.remembering import remembered, to_remember
from es_cmrm.workflows.run import Run
from es_cmrm.workflows.train import Training, learn_from

log = logging.getLogger("es_cmrm")


@dataclass(frozen=True)
class Request:
    """The arguments of `index` that bear on the model and the generation."""

    name: str
    connection: Connection
    sources: Sources
    training: Training
    layout: Layout
    model: Path | str | None
    retrain: bool
    dry_run: bool


@dataclass(frozen=True)
class Plan:
    """generation: where documents go; None in a dry run that would create one.

    replaces: the generation that is served until this one is whole.
    """

    labelling: Labelling
    model: Callable[[], TrainedModel]
    generation: Generation | None
    replaces: Generation | None = None
    newly_trained: TrainedModel | None = None

    @property
    def enriches(self) -> bool:
        """Whether the documents are someone else's."""
        return bool(self.generation and self.generation.record.namespace)

    @property
    def salt(self) -> str:
        """An enriched index has no generations, so there a new model must change every stamp."""
        return str(self.generation.record.fingerprint) if self.generation and self.enriches else ""


@contextmanager
def planned(run: Run, request: Request) -> Iterator[Plan]:
    """A plan, during which this home's other runs on the index wait."""
    if request.model and request.retrain:
        raise UsageError("--model and --retrain each choose the model. Give one of them.")
    given = load_model(request.model) if request.model else None
    if request.connection.embedded and not node.has_data():
        # There can be no index yet, so faults in the input are found before any download.
        labelling = run.labelling(request.sources)
        if given is None:
            gather(run, labelling)
        if request.dry_run:
            yield Plan(labelling, _no_model, None)
            return
    with exclusively(run.engine(), request.name):
        plan = _plan(run, request, given)
        try:
            yield plan
        except BaseException:
            if plan.replaces and plan.generation:
                _abandon(run.engine(), plan.generation)
            raise


def _plan(run: Run, request: Request, given: TrainedModel | None) -> Plan:
    engine, store = run.engine(), run.listing.store.name
    served = generations.find(engine, request.name)
    record = _record(engine, request, served)
    sources = remembered(request.sources, record.stores.get(store, {}))
    record = replace(record, stores=record.stores | {store: to_remember(sources)})
    labelling = run.labelling(sources)
    labelling.listed  # noqa: B018 - A bad label file must stop the run before it changes anything.
    trains = given is None and (request.retrain or not record.fingerprint)
    if not trains and request.training != Training():
        raise UsageError("Training options have no effect on a finished model. Add --retrain.")
    if not trains and (sources.clicks or sources.captions):
        log.warning("Clicks and captions are read only for training. Add --retrain to use them.")
    if request.dry_run:
        if trains:
            gather(run, labelling)
        keeps = not trains and (given is None or given.fingerprint == record.fingerprint)
        return Plan(labelling, _no_model, served if keeps else None, None if keeps else served)

    newly_trained = _train(run, request.training, labelling, served) if trains else None
    chosen = given or newly_trained
    if chosen:
        chosen.task.prepare()
    if served and (chosen is None or chosen.fingerprint == record.fingerprint):
        if chosen and not kept_path(chosen.fingerprint).exists():
            chosen.save(kept_path(chosen.fingerprint))
        served = served if record == served.record else served.saved(engine, record)
        _map_fields(engine, served.record)
        return Plan(
            labelling, cache(lambda: chosen or model_of(served)), served, None, newly_trained
        )

    assert chosen
    new = new_generation(engine, record, chosen, request.model)
    _map_fields(engine, new.record)
    if served and served.record.fingerprint and not record.namespace:
        return Plan(labelling, lambda: chosen, new, served, newly_trained)
    if served and (others := record.stores.keys() - {store}):
        log.warning("Index the other stores again to give them this model: %s.", examples(others))
    return Plan(
        labelling, lambda: chosen, generations.promote(engine, new, served), None, newly_trained
    )


def _no_model() -> TrainedModel:
    raise ModelError("A dry run has no model.")


def _record(engine: Engine, request: Request, served: Generation | None) -> Record:
    """The record that the run's generation starts from, once the name is known to be usable."""
    name, layout = request.name, request.layout
    if served is None:
        generations.check_free(engine, name, enriching=layout.enrich)
        record = Record(name, namespace=layout.namespace if layout.enrich else None)
    elif layout.enrich and served.record.namespace != layout.namespace:
        has = served.record.namespace
        raise UsageError(
            f"Index {name} already has our fields under {has}. Leave out --enrich and --namespace."
            if has
            else f"Index {name} is es-cmrm's own. Name your index with --index to enrich it."
        )
    else:
        record = served.record
    if record.namespace:
        enrichment.check_enrichable(engine, name, record.namespace, ours=served is not None)
    asked = {key: getattr(layout, key) for key in ("shards", "replicas", "path_field")}
    return replace(record, **{key: value for key, value in asked.items() if value is not None})


def _map_fields(engine: Engine, record: Record) -> None:
    if record.namespace:
        enrichment.add_fields(engine, record.name, record.namespace, record.language)


def _train(
    run: Run, training: Training, labelling: Labelling, served: Generation | None
) -> TrainedModel:
    earlier, sources = None, labelling.sources
    if served and served.record.fingerprint:
        with suppress(ModelError):
            earlier = model_of(served)
    if earlier and not sources.block:
        labelling.sources = replace(sources, block=earlier.block)
    return learn_from(run, labelling, *training.chosen(earlier), earlier)


def _abandon(engine: Engine, generation: Generation) -> None:
    with suppress(EngineError):
        served = generations.find(engine, generation.record.name)
        if served is None or served.words != generation.words:
            generations.discard(engine, generation)
