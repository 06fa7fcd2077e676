"""Train a model again as it was trained before, and only if its evidence is still there."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from es_cmrm.arrays import Sparse
from es_cmrm.choices import DEFAULT_LANGUAGE, Preset
from es_cmrm.evidence.gathering import NoEvidenceError, gather
from es_cmrm.evidence.labelling import Labelling
from es_cmrm.evidence.options import Sources
from es_cmrm.features.library import Library
from es_cmrm.learning.batch import Training
from es_cmrm.missing import MissingInputError, is_much
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.file import TrainedModel
from es_cmrm.text.display import first_few
from es_cmrm.text.filenames import escape, unescape
from es_cmrm.text.spelling import fold

# People delete a picture now and then, but many at once may be a disk that is not mounted.
_MAY_BE_GONE = 0.1
_EXAMPLES_OF_A_WORD = 3

type Options = dict[str, Any]
"""How a model was trained, as JSON."""


def options_of(trained: TrainedModel) -> Options:
    """What a model's file says of its training."""
    return {
        "preset": trained.preset,
        "annotator": trained.model.settings.annotator,
        "language": trained.language,
        "block": list(trained.block),
        "general_words": trained.has_general_words,
    }


def options_given(sources: Sources, training: Training) -> Options:
    """What only the run that trained a model can say."""
    vocabulary = sources.vocabulary and escape(str(Path(sources.vocabulary).expanduser().resolve()))
    return {
        "detector": training.detector,
        "block": list(sources.block),
        "vocabulary": vocabulary,
        "embedded": sources.embedded,
    }


def as_before(sources: Sources, training: Training, earlier: Options) -> tuple[Sources, Training]:
    """The options, with an earlier model's wherever they name none."""
    if sources.language == DEFAULT_LANGUAGE:
        sources = replace(sources, language=earlier.get("language", DEFAULT_LANGUAGE))
    if not training.preset:
        annotator = training.annotator or earlier.get("annotator")
        training = replace(training, preset=earlier.get("preset"), annotator=annotator)
    training = replace(training, detector=training.detector or earlier.get("detector"))
    if sources.general_words is None and training.preset == earlier.get("preset"):
        sources = replace(sources, general_words=earlier.get("general_words"))
    if sources.embedded is None:
        sources = replace(sources, embedded=earlier.get("embedded"))
    sources = replace(
        sources, vocabulary=sources.vocabulary or unescape(earlier.get("vocabulary") or "")
    )
    return replace(sources, block=sources.block or earlier.get("block", ())), training


def check_reproducible(
    library: Library, labelling: Labelling, training: Training, earlier: TrainedModel
) -> None:
    """Raise MissingInputError if a new model would lack much that the earlier one learned from."""
    detectors = earlier.model.detectors
    if detectors and detectors.offsets is not None and not training.detector:
        raise MissingInputError(
            "Not retraining: the model was made by `learn` or with --detector",
            "Give its --clicks and --detector again",
        )
    before = words_by_picture(earlier.model.evidence, earlier.model.evidence.weights)
    examples = Counter(word for words in before.values() for word in words)
    if not examples:
        return
    lost = _lost_examples(library, labelling, before, training.chosen(earlier)[0])
    forgotten = [word for word in lost if lost[word] == examples[word] >= _EXAMPLES_OF_A_WORD]
    if forgotten or is_much(lost.total(), examples.total(), _MAY_BE_GONE):
        raise MissingInputError(
            f"Not retraining: {lost.total()} of the {examples.total()} keywords that the model "
            f"learned from in {earlier.store} are not here "
            f"({first_few(forgotten or [word for word, _ in lost.most_common()])})",
            "Check that every folder is mounted, and give its --labels, --captions or --clicks",
        )


def words_by_picture(evidence: Evidence, entries: Sparse) -> dict[str, set[str]]:
    """Each picture's folded words, in the weights or in the rejections."""
    words, found = list(map(fold, evidence.words)), defaultdict(set)
    for row, column in zip(*entries.nonzero(), strict=True):
        found[evidence.pictures[row]].add(words[column])
    return dict(found)


def _lost_examples(
    library: Library, labelling: Labelling, before: dict[str, set[str]], preset: Preset
) -> Counter[str]:
    """How many of each word's pictures have vanished. Moved and reworded ones have not."""
    now: dict[str, set[str]] = {}
    unwanted: Iterable[str] = ()
    with suppress(NoEvidenceError):
        gathered = gather(library, labelling, preset)
        now = words_by_picture(gathered.evidence, gathered.evidence.weights)
        unwanted = gathered.left_out
    lost: Counter[str] = Counter()
    for path, words in before.items():
        if now.get(path, set()) <= words:
            lost.update(words - now.get(path, set()))
    lost -= Counter(word for path in now for word in now[path] - before.get(path, set()))
    lost -= Counter(fold(word) for _, word in labelling.decisions.denials())
    for word in map(fold, [*unwanted, *labelling.blocked]):
        del lost[word]
    return lost
