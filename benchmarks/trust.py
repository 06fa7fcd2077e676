"""Whether confidence and the audit can be trusted, on Corel5k."""

from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
from scipy.sparse import csr_array

from benchmarks.arrays import descriptions, pictures_in, training_set, truth_table
from benchmarks.setting import COREL, IMAGES
from es_cmrm.choices import CONFIDENT
from es_cmrm.features.encoders.encoder import Features
from es_cmrm.models.annotations import top_columns
from es_cmrm.models.codebook import Codebook
from es_cmrm.models.evidence import Evidence
from es_cmrm.models.measures import AnnotationQuality, average_precision, precision_and_recall
from es_cmrm.models.model import Model
from es_cmrm.models.pictures import Pictures
from es_cmrm.models.training.fitting import fit_model, start_training
from es_cmrm.models.training.recipe import Recipe
from es_cmrm.models.training.suspects import suspects
from es_cmrm.sources.tables.labels import read_labels

SEEDS = range(5)
SUBJECTS = (
    "tiger",
    "plane",
    "flowers",
    "horses",
    "polar",
    "cars",
    "train",
    "coral",
    "birds",
    "boats",
)


def reliability(confidence: np.ndarray, truth: np.ndarray) -> None:
    band = (confidence >= 0.7) & (confidence <= 0.9)
    print(f"Of {band.sum()} keywords at confidence 0.7 to 0.9, {truth[band].mean():.1%} are right.")
    bins = [(confidence * 10).astype(int).clip(0, 9) == tenth for tenth in range(1, 10)]
    figure, axes = plt.subplots(figsize=(4, 3.8), layout="constrained")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.plot([confidence[b].mean() for b in bins], [truth[b].mean() for b in bins], "o-")
    axes.set(
        xlabel="Confidence given",
        ylabel="Share of keywords that are right",
        xlim=(0, 1),
        ylim=(0, 1),
    )
    figure.savefig(IMAGES / "reliability.png", dpi=110)


def few_subjects(evidence: Evidence) -> None:
    """Thirty pictures of three subjects, against every picture that shows none of the three."""
    described = descriptions(COREL / "train")
    pooled = np.stack([described[path].features.pooled for path in evidence.pictures])
    regions = [described[path].features.regions for path in evidence.pictures]
    weights, shares = evidence.weights.toarray() > 0, []
    for seed in range(20):
        random = np.random.default_rng(seed)
        words = random.choice(SUBJECTS, 3, replace=False).tolist()
        shows = weights[:, [evidence.words.index(word) for word in words]]
        rows = np.concatenate([random.choice(np.flatnonzero(each), 10, False) for each in shows.T])
        given = Evidence.from_weights(list(map(str, rows)), words, csr_array(shows[rows]))
        # The codebook, too, has seen only the thirty.
        codebook = Codebook.fit(pooled[rows], [regions[row] for row in rows], 4096)
        pictures = codebook.pictures(
            list(map(Features, pooled, [each[:1] for each in regions], strict=True))
        )
        model = fit_model(pictures[rows], given, Recipe())
        sure = model.annotate(pictures).confidence >= CONFIDENT
        unseen = ~np.isin(np.arange(len(shows)), rows)[:, None]
        shares.append(
            (1 - sure[~shows.any(axis=1)].any(axis=1).mean(), sure[shows & unseen].mean())
        )
    (mean, found), (least, _) = np.mean(shares, axis=0), np.min(shares, axis=0)
    print(
        f"Three subjects: {mean:.1%} of unrelated pictures get no confident keyword "
        f"(worst of 20 draws: {least:.1%}); {found:.0%} of the subjects' other pictures get theirs."
    )


def corrupted(weights: np.ndarray, seed: int) -> np.ndarray:
    """Without a tenth of the keywords, and with a wrong one on a tenth of the pictures."""
    random = np.random.default_rng(seed)
    noisy = weights & (random.random(weights.shape) >= 0.1)
    for row in random.choice(len(weights), len(weights) // 10, replace=False):
        noisy[row, random.choice(np.flatnonzero(~weights[row]))] = True
    return noisy


def audited(
    pictures: Pictures, evidence: Evidence, seed: int
) -> tuple[list[int], Evidence, Evidence]:
    """How many of each kind's first 100 are right, and the labels before and after those."""
    clean = evidence.weights.toarray() > 0
    noisy = corrupted(clean, seed)
    before, mended = replace(evidence, weights=csr_array(noisy, dtype="f")), noisy.copy()
    row_of, right = {path: row for row, path in enumerate(evidence.pictures)}, []
    for found in suspects(start_training(pictures, before, Recipe()), 100, lambda _: True):
        cells = [row_of[s.picture] for s in found], [evidence.words.index(s.word) for s in found]
        right.append(int((noisy[cells] != clean[cells]).sum()))
        mended[cells] = clean[cells]
    return right, before, replace(evidence, weights=csr_array(mended, dtype="f"))


def main() -> None:
    codebook, pictures, evidence = training_set()
    paths, test = pictures_in(COREL / "test", codebook)
    keywords = {path: label.keywords for path, label in read_labels(COREL / "test.csv").items()}

    def accuracy(model: Model) -> str:
        truth = truth_table(paths, keywords, evidence.words)
        predicted = np.zeros(truth.shape)
        predicted[:, list(map(evidence.words.index, model.words))] = model.annotate(
            test
        ).probabilities
        given = np.zeros_like(truth)
        np.put_along_axis(given, top_columns(predicted, 5), True, axis=1)
        f1 = AnnotationQuality.of(
            *np.array(precision_and_recall(given, truth))[:, truth.any(axis=0)]
        ).f1
        precision = average_precision(predicted.T, truth.T)[truth.sum(axis=0) > 1].mean()
        return f"F1 {f1:.3f}, mAP {precision:.3f}"

    model = fit_model(pictures, evidence, Recipe())
    reliability(model.annotate(test).confidence, truth_table(paths, keywords, model.words))
    rows = np.tile(np.arange(len(pictures)), 3)
    tripled = fit_model(pictures[rows], evidence.of_pictures(rows), Recipe())
    for name, quality in (("once", model.quality), ("tripled", tripled.quality)):
        print(f"Reported, {name}: F1 {quality.annotation.f1:.4f}, mAP {quality.retrieval['1']:.4f}")
    few_subjects(evidence)
    audits = [audited(pictures, evidence, seed) for seed in SEEDS]
    print("Right of the first 100, wrong and missing:", *(right for right, _, _ in audits))
    print("  mean:", np.mean([right for right, _, _ in audits], axis=0))
    print(f"Test accuracy, clean labels: {accuracy(model)}")
    for name, labels in zip(("corrupted", "mended"), audits[0][1:], strict=True):
        print(f"Test accuracy, {name}: {accuracy(fit_model(pictures, labels, Recipe()))}")


if __name__ == "__main__":
    main()
