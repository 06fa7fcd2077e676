"""Learn a model: gather the evidence, describe its pictures, fit a codebook, fit the model."""

import logging
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from es_cmrm.choices import AnnotatorKind, Detector, Preset
from es_cmrm.engine.connection import Connection
from es_cmrm.errors import InputError, ModelError
from es_cmrm.features.tasks import Describe, Description
from es_cmrm.features.workers import Compute
from es_cmrm.models.annotator import Pictures
from es_cmrm.models.codebook import Codebook, size_for
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.svm import solver_for
from es_cmrm.models.training import Recipe, fit_model
from es_cmrm.progress import tracked
from es_cmrm.text import first_few
from es_cmrm.workflows.evidence.gathering import gather
from es_cmrm.workflows.evidence.labelling import Labelling
from es_cmrm.workflows.model_file import TrainedModel, as_pictures, load_model
from es_cmrm.workflows.options import Sources
from es_cmrm.workflows.presets import design
from es_cmrm.workflows.run import Failure, Run, running

log = logging.getLogger("es_cmrm")

# Untagged pictures top the codebook's sample up to this, so that it suits the whole store.
_CODEBOOK_PICTURES = 1000


@dataclass(frozen=True)
class Training:
    """How to train. By default the preset is `balanced`, and it chooses the annotator."""

    preset: Preset | str | None = None
    annotator: AnnotatorKind | str | None = None
    detector: Detector | str | None = None

    def chosen(self, earlier: TrainedModel | None = None) -> tuple[Preset, Recipe]:
        """The preset and the recipe. A model that is trained again keeps its preset."""
        preset = Preset(self.preset or (earlier and earlier.preset) or Preset.BALANCED)
        annotator = AnnotatorKind(self.annotator or design(preset).annotator)
        return preset, Recipe(annotator, solver_for(Detector(self.detector or Detector.RIDGE)))


@dataclass(frozen=True)
class TrainReport:
    """The model, and the files that could not be read."""

    trained: TrainedModel
    failed: list[Failure]


def train(
    store: Path | str,
    model: Path | str,
    sources: Sources | None = None,
    training: Training | None = None,
    *,
    url: Connection | str | None = None,
    compute: Compute | None = None,
) -> TrainReport:
    """Learn a store's vocabulary and save the model. `url` is only for evidence in a cluster."""
    if Path(model).is_dir():
        raise ModelError(f"{model} is a folder. Name a file for the model, such as photos.cmrm.")
    preset, recipe = (training or Training()).chosen()
    earlier = None
    with suppress(ModelError):
        earlier = load_model(model)
    with running(store, url, compute) as run:
        trained = learn_from(run, run.labelling(sources or Sources()), preset, recipe, earlier)
        trained.save(model)
        return TrainReport(trained, run.failures)


def learn_from(
    run: Run,
    labelling: Labelling,
    preset: Preset,
    recipe: Recipe,
    earlier: TrainedModel | None = None,
) -> TrainedModel:
    """Train on a store's evidence, with an earlier model's codebook if that still suits."""
    gathered, sources = gather(run, labelling), labelling.sources
    if gathered.left_out:
        message = "Left out %d names and blocked words, which will not be predicted: %s."
        log.info(message, len(gathered.left_out), first_few(gathered.left_out, 30))
    codebook, pictures, evidence = training_pictures(run, gathered.evidence, preset, earlier)
    log.info("Learning %d words from %d pictures.", (evidence.examples > 0).sum(), len(pictures))
    model = fit_model(pictures, evidence, recipe)
    if not model.calibration.slopes.any():
        log.warning("No keyword will be confident until each has several different pictures.")
    return TrainedModel(
        model,
        preset,
        codebook,
        sources.language,
        run.listing.store.name,
        gathered.left_out,
        list(sources.block),
    )


def training_pictures(
    run: Run, evidence: Evidence, preset: Preset, earlier: TrainedModel | None = None
) -> tuple[Codebook, Pictures, Evidence]:
    """A codebook, the readable pictures that the evidence is about, and the evidence for them."""
    tagged = _described(run, preset, evidence.pictures)
    rows = [row for row, path in enumerate(evidence.pictures) if path in tagged]
    if not rows:
        path = evidence.pictures[0]
        raise InputError(f"No tagged picture could be read. For one, {path}: {run.failed[path]}.")
    described = [tagged[evidence.pictures[row]] for row in rows]
    codebook = _surviving(earlier, run, preset, described)
    if codebook is None:
        untagged = sorted(run.listing.files.keys() - set(evidence.pictures))
        wanted = min(_CODEBOOK_PICTURES - len(tagged), len(untagged))
        if run.listing.store.remote:
            wanted = min(wanted, len(tagged))
        others = _described(run, preset, random.Random(0).sample(untagged, max(wanted, 0)))
        features = [
            each.features for each in (*described, *map(others.get, sorted(others))) if each
        ]
        pooled = np.stack([each.pooled for each in features])
        codebook = Codebook.fit(pooled, [each.regions for each in features], design(preset).blobs)
    return codebook, as_pictures(codebook, described), evidence.of_pictures(np.array(rows))


def _described(run: Run, preset: Preset, paths: Sequence[str]) -> dict[str, Description]:
    results = run.describe(
        Describe(design(preset).encoder), map(run.listing.files.__getitem__, paths)
    )
    return {file.path: each for file, each in tracked(results, "Encoding", len(paths))}


def _surviving(
    earlier: TrainedModel | None, run: Run, preset: Preset, described: Sequence[Description]
) -> Codebook | None:
    """The same store's earlier codebook, unless the pictures could now support twice the blobs."""
    if (
        earlier
        and earlier.codebook
        and (earlier.preset, earlier.store) == (preset, run.listing.store.name)
    ):
        regions = sum(len(each.features.regions) for each in described)
        if size_for(regions, design(preset).blobs) < 2 * len(earlier.codebook.blobs):
            return earlier.codebook
    return None
