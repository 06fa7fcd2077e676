"""Train a model again unattended only if the new one will know all that the old one did."""

import shlex
from contextlib import suppress
from dataclasses import replace

from es_cmrm.arrays import Sparse
from es_cmrm.choices import DEFAULT_LANGUAGE
from es_cmrm.engine.generations import Generation
from es_cmrm.errors import ModelError
from es_cmrm.models.evidence import Evidence
from es_cmrm.text import fold
from es_cmrm.workflows.corrections import reviewed_keywords
from es_cmrm.workflows.gathering import NoEvidenceError, gather
from es_cmrm.workflows.labelling import examples
from es_cmrm.workflows.model_file import TrainedModel
from es_cmrm.workflows.options import Sources
from es_cmrm.workflows.run import Run
from es_cmrm.workflows.train import Training


class WouldForgetError(ModelError):
    """Training again with what is at hand would give a poorer model."""


def as_before(
    sources: Sources, training: Training, earlier: TrainedModel
) -> tuple[Sources, Training]:
    """The options, with an earlier model's wherever they name none."""
    language = earlier.language if sources.language == DEFAULT_LANGUAGE else sources.language
    if not training.preset:
        annotator = training.annotator or earlier.model.settings.annotator
        training = replace(training, preset=earlier.preset, annotator=annotator)
    return replace(sources, language=language, block=sources.block or earlier.block), training


def check_reproducible(
    run: Run, sources: Sources, earlier: TrainedModel, generation: Generation
) -> None:
    """Raise WouldForgetError, saying what to run instead, if evidence or a solver is missing."""
    store, name = run.listing.store.name, generation.record.name
    detectors = earlier.model.detectors
    if earlier.store != store:
        reason = f"was trained on {earlier.store or 'other pictures'}, not on this store"
    elif detectors and detectors.offsets is not None:
        reason = "was made by `learn`, or with a solver that only the command line offers"
    elif lost := _lost_words(run, sources, earlier):
        reason = (
            f"learned from a label file, captions or clicks that this server was not given "
            f"({examples(sorted(lost))})"
        )
    else:
        return
    command = shlex.join(["es-cmrm", "index", earlier.store or store, "--index", name, "--retrain"])
    own = "" if store in generation.record.stores else " Or serve this store with a new --index."
    raise WouldForgetError(
        f"The model {reason}, so one trained here could be poorer. Your corrections are saved. "
        f"Run `{command}` with the options that the model was trained with.{own}"
    )


def _lost_words(run: Run, sources: Sources, earlier: TrainedModel) -> set[str]:
    """The words that were said of a picture that is still there, and that nothing says now."""
    model, listing = earlier.model, run.listing
    before = _said(model.evidence, model.evidence.weights)
    before |= _said(model.rejections, model.rejections.rejections)
    with suppress(NoEvidenceError):
        now = gather(run, run.labelling(sources)).evidence
        before -= _said(now, now.weights + now.rejections)
    reviewed, cache = reviewed_keywords(listing.store.name), run.extractor.cache
    blocked = set(map(fold, sources.block))
    return {
        word
        for path, word in before
        if path in listing.files
        and word not in blocked
        and (cache.content_hash(listing.store.name, listing.files[path]), word) not in reviewed
    }


def _said(evidence: Evidence, entries: Sparse) -> set[tuple[str, str]]:
    words = list(map(fold, evidence.words))
    return {
        (evidence.pictures[row], words[column])
        for row, column in zip(*entries.nonzero(), strict=True)
    }
