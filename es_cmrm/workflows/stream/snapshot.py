"""A model from all that a learner knows, and all that the model it started from knew."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.sparse import vstack

from es_cmrm.choices import Preset
from es_cmrm.errors import ModelError
from es_cmrm.features.tasks import Describe, Description
from es_cmrm.models.annotator import Pictures
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.online import Online
from es_cmrm.models.training import Recipe, fit_model
from es_cmrm.workflows.evidence.clicks import CLICK_TRUST
from es_cmrm.workflows.model_file import TrainedModel, as_pictures, load_model
from es_cmrm.workflows.presets import design
from es_cmrm.workflows.run import Run
from es_cmrm.workflows.stream.checkpoint import Checkpoint


class Workspace:
    """The folder beside a model: the checkpoint, and the model as it was before any click."""

    def __init__(self, model: Path | str) -> None:
        self.model = Path(model).expanduser()
        self.folder = self.model.with_name(f"{self.model.name}.learning")
        self.checkpoint, self._base = self.folder / "checkpoint", self.folder / "base.cmrm"
        self._ours = self.folder / "fingerprints"

    def base(self) -> TrainedModel | None:
        """The model that learning started from, or is about to start from."""
        if not self.checkpoint.exists():
            return load_model(self.model) if self.model.exists() else None
        self._check_ours()
        return load_model(self._base) if self._base.exists() else None

    def begin(self, base: TrainedModel | None, checkpoint: Checkpoint) -> None:
        """Write the first checkpoint."""
        self._base.unlink(missing_ok=True)
        self._ours.write_text(f"{base.fingerprint}\n" if base else "")
        if base:
            base.save(self._base)
        checkpoint.save(self.checkpoint)

    def write(self, trained: TrainedModel) -> None:
        """Replace the model."""
        self._check_ours()
        with self._ours.open("a") as ours:
            print(trained.fingerprint, file=ours)
        trained.save(self.model)

    def _check_ours(self) -> None:
        if self.model.exists() and load_model(self.model).fingerprint not in self._ours.read_text():
            raise ModelError(
                f"{self.model} has been replaced since learning began. To learn on from the new "
                f"model, with every log read from its start, remove {self.folder}."
            )


def described(run: Run, preset: Preset, paths: list[str]) -> dict[str, Description]:
    """Those of some pictures that are still there and can be read, in the same order."""
    files = (file for path in paths if (file := run.listing.files.get(path)))
    found = {
        file.path: each for file, each in run.describe(Describe(design(preset).encoder), files)
    }
    return {path: found[path] for path in paths if path in found}


def snapshot_of(
    run: Run, checkpoint: Checkpoint, base: TrainedModel | None, online_detectors: bool
) -> TrainedModel:
    """Train as `train` would on the same evidence, or with the online detectors as they stand."""
    learner, store = checkpoint.learner, run.listing.store.name
    clicked = learner.evidence(CLICK_TRUST)
    found = described(run, checkpoint.preset, learner.pictures)
    clicked = clicked.of_pictures(np.array([learner.slots[path] for path in found], int))
    known = _known(base, store) if base else []
    earlier = [evidence for _, evidence in known]
    evidence = Evidence.merged([*earlier, clicked])
    if (evidence.examples > 0).sum() < 2:
        raise ModelError(
            "The clicks are counted, but a model needs two concepts, each with "
            f"{checkpoint.setup.min_users} users (or pictures, if the log names no users). "
            "Run again when there are more."
        )
    if found:
        known.append((as_pictures(checkpoint.codebook, list(found.values())), clicked))
    recipe = Recipe(base.model.settings.annotator if base else design(checkpoint.preset).annotator)
    if online_detectors:
        before = Evidence.merged([*earlier, clicked.of_pictures(np.zeros(0, int))])
        concepts = {word: number for number, word in enumerate(learner.words)}
        recipe = replace(recipe, solver=Online(learner.svms, concepts, learner.slots, before))
    model = fit_model(_rows_for(evidence, known), evidence, recipe)
    if base:
        return replace(base, model=model, store=store)
    setup = checkpoint.setup
    preset, codebook = checkpoint.preset, checkpoint.codebook
    return TrainedModel(model, preset, codebook, setup.language, store, block=setup.names)


def _known(base: TrainedModel, store: str) -> list[tuple[Pictures, Evidence]]:
    """What a model keeps of its training. The same path in another store is another picture."""
    model, prefix = base.model, "" if base.store == store else f"{base.store}/"
    return [
        (pictures, replace(said, pictures=tuple(prefix + path for path in said.pictures)))
        for pictures, said in [
            (model.exemplars, model.evidence),
            (model.rejected, model.rejections),
        ]
    ]


def _rows_for(evidence: Evidence, parts: list[tuple[Pictures, Evidence]]) -> Pictures:
    """The evidence's pictures, row for row, from parts that between them have every one."""
    paths = [path for _, said in parts for path in said.pictures]
    row = {path: number for number, path in enumerate(paths)}
    vectors = np.vstack([pictures.vectors for pictures, _ in parts])
    every = Pictures(vectors, vstack([pictures.blobs for pictures, _ in parts], format="csr"))
    return every[np.array([row[path] for path in evidence.pictures])]
