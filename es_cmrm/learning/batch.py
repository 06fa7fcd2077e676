"""Learn a model: gather the evidence, describe its pictures, fit a codebook, fit the model."""

import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from es_cmrm.choices import AnnotatorKind, Detector, Preset
from es_cmrm.errors import InputError
from es_cmrm.evidence.gathering import gather
from es_cmrm.evidence.labelling import Labelling
from es_cmrm.features.encoders.encoder import Features
from es_cmrm.features.library import Library
from es_cmrm.features.presets import describing, design
from es_cmrm.learning.lessons import Lesson, store_sample
from es_cmrm.models.codebook import Codebook, size_for
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.file import TrainedModel
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.training.recipe import Recipe
from es_cmrm.models.training.svm import solver_for
from es_cmrm.progress import log
from es_cmrm.text.display import counted, first_few

# Untagged pictures top the codebook's sample up to this, so that it suits the whole store.
_CODEBOOK_PICTURES = 1000


@dataclass(frozen=True)
class Training:
    """How to train. A new model's preset is `open` by default, and it chooses the annotator."""

    preset: Preset | str | None = None
    annotator: AnnotatorKind | str | None = None
    detector: Detector | str | None = None

    def chosen(self, earlier: TrainedModel | None = None) -> tuple[Preset, Recipe]:
        """The preset and the recipe. A model that is trained again keeps its preset."""
        preset = Preset(self.preset or (earlier and earlier.preset) or Preset.OPEN)
        annotator = AnnotatorKind(self.annotator or design(preset).annotator)
        return preset, Recipe(annotator, solver_for(Detector(self.detector or Detector.RIDGE)))


def learn_from(
    library: Library,
    labelling: Labelling,
    preset: Preset,
    recipe: Recipe,
    earlier: TrainedModel | None = None,
) -> TrainedModel:
    """Train on a store's evidence, with an earlier model's codebook if that still suits."""
    lesson, sources = prepared(library, labelling, preset, earlier), labelling.sources
    gathered = lesson.gathered
    report_left_out(gathered.left_out)
    if words := int((gathered.evidence.examples > 0).sum()):
        log.info(
            "Learning %s from %s.", counted(words, "word"), counted(len(lesson.pictures), "picture")
        )
    return TrainedModel(
        lesson.model(recipe, general_words=sources.general_words is not False),
        preset,
        lesson.codebook,
        sources.language,
        library.name,
        list(gathered.left_out),
        list(sources.block),
        gathered.left_out,
        gathered.vocabulary,
    )


def prepared(
    library: Library, labelling: Labelling, preset: Preset, earlier: TrainedModel | None = None
) -> Lesson:
    """A store's evidence, with its pictures encoded."""
    gathered = gather(library, labelling, preset)
    codebook, pictures, evidence = training_pictures(library, gathered.evidence, preset, earlier)
    gathered = replace(gathered, evidence=evidence)
    return Lesson(library, preset, labelling.sources.language, codebook, pictures, gathered)


def report_left_out(reasons: Mapping[str, str]) -> None:
    """Say which words will never be predicted, a line for each reason."""
    by_reason = defaultdict(list)
    for word, reason in reasons.items():
        by_reason[reason].append(word)
    for reason, words in by_reason.items():
        log.info("Never predicted (%s): %s.", reason, first_few(words, 30))
    if reasons:
        log.info("They stay searchable where people gave them. --vocabulary FILE lets words in.")


def training_pictures(
    library: Library, evidence: Evidence, preset: Preset, earlier: TrainedModel | None = None
) -> tuple[Codebook, Pictures, Evidence]:
    """A codebook, the readable pictures that the evidence is about, and the evidence for them."""
    tagged = library.described(describing(preset), evidence.pictures)
    rows = [row for row, path in enumerate(evidence.pictures) if path in tagged]
    if evidence.pictures and not rows:
        path = evidence.pictures[0]
        reason = library.failed[path]
        raise InputError(f"No tagged picture could be read. For one, {path}: {reason}.")
    described = [each.features for each in tagged.values()]
    reads_text = bool(design(preset).text_encoder)
    sample = store_sample(library, preset) if reads_text else []
    codebook = _surviving(earlier, library, preset, max(described, sample, key=len))
    if codebook is None:
        features = described + (sample or _untagged(library, preset, evidence))
        pooled, regions = np.stack([e.pooled for e in features]), [e.regions for e in features]
        codebook = Codebook.fit(pooled, regions, design(preset).blobs, scaled=not reads_text)
    return codebook, codebook.pictures(described), evidence.of_pictures(np.array(rows, int))


def _untagged(library: Library, preset: Preset, evidence: Evidence) -> list[Features]:
    tagged = len(set(evidence.pictures) - library.failed.keys())
    untagged = sorted(library.listing.files.keys() - set(evidence.pictures))
    wanted = min(_CODEBOOK_PICTURES - tagged, len(untagged))
    if library.listing.store.remote:
        wanted = min(wanted, tagged)
    drawn = sorted(random.Random(0).sample(untagged, max(wanted, 0)))
    return [each.features for each in library.described(describing(preset), drawn).values()]


def _surviving(
    earlier: TrainedModel | None, library: Library, preset: Preset, described: Sequence[Features]
) -> Codebook | None:
    """The same store's earlier codebook, unless the pictures could now support twice the blobs."""
    if earlier and earlier.codebook and (earlier.preset, earlier.store) == (preset, library.name):
        regions = sum(len(each.regions) for each in described)
        if size_for(regions, design(preset).blobs) < 2 * len(earlier.codebook.blobs):
            return earlier.codebook
    return None
