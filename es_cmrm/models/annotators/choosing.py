"""The annotators that some settings describe, and their shares."""

from es_cmrm.arrays import Ints
from es_cmrm.choices import AnnotatorKind
from es_cmrm.models.annotators.annotator import Share, Weighted
from es_cmrm.models.annotators.baselines import cooccurrence, translation
from es_cmrm.models.annotators.detectors import Detectors
from es_cmrm.models.annotators.relevance import BlobRelevance, ContinuousRelevance
from es_cmrm.models.annotators.text import TextDetectors
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.settings import Settings

BASELINES = {AnnotatorKind.COOCCURRENCE: cooccurrence, AnnotatorKind.TRANSLATION: translation}


def relevance_model(
    settings: Settings, pictures: Pictures, evidence: Evidence
) -> BlobRelevance | ContinuousRelevance:
    """The relevance model over some training pictures."""
    if settings.annotator.uses_vectors:
        return ContinuousRelevance(pictures, evidence, settings.sharpness)
    smoothing = settings.word_smoothing, settings.blob_smoothing
    return BlobRelevance(pictures, evidence, *smoothing, settings.regions)


def shares(settings: Settings, examples: Ints, *, detectors: bool, text: bool) -> list[Share]:
    """The shares of the first annotator, then of any detectors, then of any text detectors.

    Examples alone lose to the text on a new shoot, so they count most near the training set.
    """
    parts = [1 - settings.detector_share, settings.detector_share] if detectors else [1.0]
    if not text:
        return [Share(part, part) for part in parts]
    taught = (examples / (examples + 0.5)).astype("f")
    near, far = settings.near_share * taught, settings.far_share * taught
    # A detector's small outputs are noise, and would drown what the text says of a rare word.
    noises = zip(parts, (0, settings.detector_noise), strict=False)
    learned = (Share(part * near, part * far, noise) for part, noise in noises)
    return [*learned, Share(1 - near, 1 - far)]


def annotators(
    settings: Settings,
    pictures: Pictures,
    evidence: Evidence,
    detectors: Detectors | None,
    text: TextDetectors | None = None,
) -> tuple[Weighted, ...]:
    """A baseline or the relevance model, and whichever detectors there are."""
    fit = BASELINES.get(settings.annotator)
    first = fit(pictures, evidence) if fit else relevance_model(settings, pictures, evidence)
    found = [each for each in (first, detectors, text) if each]
    parts = shares(settings, evidence.examples, detectors=bool(detectors), text=bool(text))
    return tuple(map(Weighted, found, parts, strict=True))
