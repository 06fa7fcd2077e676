"""The other presets' accuracy on Corel5k, and their indexing rate beside CLIP's: `[PRESET...]`."""

import sys

import matplotlib.pyplot as plt

from benchmarks.reference import clip_rate
from benchmarks.setting import COREL, COREL_LABELS, IMAGES, scratch_folder, scratch_index, timed
from es_cmrm import Preset

OTHERS = [preset for preset in Preset if preset is not Preset.OPEN]


def measure(preset: str) -> tuple[float, float]:
    """Print a preset's figures. Returns its rate as a multiple of CLIP's, and its one-word mAP."""
    with scratch_folder() as folder, scratch_index() as test, scratch_index() as whole:
        model = folder / "model.cmrm"
        trained = timed(
            "train", COREL / "train", *COREL_LABELS, "--model", model, "--preset", preset
        )
        timed("index", COREL / "test", "--model", model, "--index", test)
        scores = timed("evaluate", "--labels", COREL / "test.csv", "--index", test).output
        # The reference runs before and after, so that a drift in the machine's speed cancels.
        before = clip_rate()
        indexed = timed("index", COREL / "train", "--model", model, "--index", whole, home=folder)
        clip, clip_int8 = (before + clip_rate()) / 2, clip_rate(int8=True)
    rate = indexed.output["indexed"] / indexed.seconds
    print(
        f"\n{preset}: {rate:.0f} pictures/s, {rate / clip:.2f}× CLIP's {clip:.1f} in float32, "
        f"{rate / clip_int8:.2f}× its {clip_int8:.1f} in int8\n"
        f"  memory: train {trained.megabytes:.0f} MB in {trained.seconds:.0f} s, "
        f"index {indexed.megabytes:.0f} MB\n"
        f"  validation: {trained.output['validation']}\n  annotation: {scores['annotation']}"
    )
    for method, lengths in scores["retrieval"].items():
        print(f"  {method:8}", *(f"{each['map']:.4f}" for each in lengths.values()))
    return rate / clip, scores["retrieval"]["pacmrm"]["1"]["map"]


def plot(points: dict[str, tuple[float, float]]) -> None:
    figure, axes = plt.subplots(figsize=(6, 3.6), layout="constrained")
    axes.axvline(1, color="grey", linestyle=":")
    axes.text(1.05, 0.03, "CLIP ViT-B/32, inference alone", color="grey", rotation=90, fontsize=8)
    for name, point in points.items():
        axes.plot(*point, "o", color="tab:blue")
        axes.annotate(name, point, xytext=(0, 7), textcoords="offset points", ha="center")
    axes.set(xlabel="Indexing rate, as a multiple of CLIP's", ylabel="Corel5k one-word mAP")
    axes.set(xlim=(0, max(speed for speed, _ in points.values()) + 0.6), ylim=(0, 0.8))
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(IMAGES / "accuracy-and-speed.png", dpi=110)


def main(*presets: str) -> None:
    points = {preset: measure(preset) for preset in presets or OTHERS}
    if not presets:
        plot(points)


if __name__ == "__main__":
    main(*sys.argv[1:])
