"""One shuffled pass of single clicks through `learn`, against training on the whole log."""

import random
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

from benchmarks.clicks import trained_on
from benchmarks.clicks_setting import (
    BALANCED,
    LOG,
    concept_columns,
    detector_ndcg,
    engine_ndcg,
    pictures_of,
)
from benchmarks.setting import COREL, scratch_folder, timed
from es_cmrm.learning.stream.checkpoint import Checkpoint
from es_cmrm.learning.stream.workspace import Workspace
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.online.learner import Learner
from es_cmrm.models.training.svm import WeightedSvm, fuzzy, with_constant
from es_cmrm.sources.tables.clicks import Unreadable, read_clicks


def shuffled_clicks(folder: Path) -> Path:
    """The log with one click on each row, in a random order."""
    clicks = read_clicks(LOG, Unreadable())
    rows = [f"{each.image}\t{each.query}\n" for each in clicks for _ in range(each.clicks)]
    random.Random(0).shuffle(rows)
    (folder / "clicks.tsv").write_text("".join(["image\tquery\n", *rows]))
    return folder / "clicks.tsv"


def click_counts(learner: Learner) -> Evidence:
    """Each concept's clicks on each picture, counted afresh from the whole log."""
    analyser, columns = learner.analyser, concept_columns(learner.words)
    column = {analyser.key(learner.words[n]): at for at, n in enumerate(columns.values())}
    counts: Counter[tuple[int, int]] = Counter()
    for click in read_clicks(LOG, Unreadable()):
        for key in column.keys() & map(analyser.key, analyser.terms(click.query)):
            counts[learner.slots[click.image], column[key]] += click.clicks
    shape = len(learner.pictures), len(columns)
    matrix = csr_array((list(counts.values()), np.array(list(counts)).T), shape)
    return Evidence.from_weights(learner.pictures, list(columns), matrix)


def compare_detectors(checkpoint: Checkpoint) -> None:
    """The online detectors, and the batch FSVM with the same features, counts and C."""
    learner, svms = checkpoint.learner, checkpoint.learner.svms
    paths, pictures = pictures_of("test", checkpoint.codebook)
    test, counts = with_constant(svms.nystrom.features(pictures.vectors)), click_counts(learner)
    batch = WeightedSvm(fuzzy, svms.cost).weights(svms.features[: svms.used], counts)
    print(f"Online detectors: {detector_ndcg(test @ svms.weights.T, paths, learner.words):.3f}")
    print(f"Batch FSVM on counts: {detector_ndcg(test @ batch, paths, counts.words):.3f}")


def main() -> None:
    print("nDCG@100 over 40 concepts. The click log is simulated.")
    with scratch_folder() as folder:
        print(f"Batch default: {trained_on(folder, '--clicks', LOG, *BALANCED):.3f}", flush=True)
        model = folder / "online.cmrm"
        learn = "learn", COREL / "train", "--model", model, *BALANCED
        timed(*learn, "--clicks", shuffled_clicks(folder), "--online-detectors")
        print(f"Published with --online-detectors: {engine_ndcg(model):.3f}", flush=True)
        timed(*learn, "--snapshot")
        print(f"Published by learn: {engine_ndcg(model):.3f}", flush=True)
        compare_detectors(Checkpoint.load(Workspace(model).checkpoint))


if __name__ == "__main__":
    main()
