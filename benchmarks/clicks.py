"""Search quality from the simulated click log, alone and with keywords, through the engine."""

import random
from pathlib import Path
from statistics import fmean

from benchmarks.clicks_setting import LOG, engine_ndcg
from benchmarks.setting import COREL, scratch_folder, timed

SEEDS = (0, 1, 2)


def trained_on(folder: Path, *evidence: object) -> float:
    """nDCG@100 of a new model, with default options."""
    model = folder / "model.cmrm"
    model.unlink(missing_ok=True)
    timed("train", COREL / "train", "--model", model, *evidence)
    return engine_ndcg(model)


def tenth(folder: Path, seed: int) -> Path:
    """A label file for a random tenth of the training pictures."""
    header, *rows = (COREL / "train.csv").read_text().splitlines()
    labels = folder / "tenth.csv"
    labels.write_text("\n".join([header, *random.Random(seed).sample(rows, len(rows) // 10)]))
    return labels


def main() -> None:
    print("nDCG@100 over 40 concepts. The click log is simulated.")
    with scratch_folder() as folder:
        print(f"Clicks alone: {trained_on(folder, '--clicks', LOG):.3f}", flush=True)
        for title, clicks in [("alone", ()), ("with the clicks", ("--clicks", LOG))]:
            found = [trained_on(folder, "--labels", tenth(folder, seed), *clicks) for seed in SEEDS]
            each = ", ".join(f"{value:.3f}" for value in found)
            print(f"Keywords for a tenth, {title}: {fmean(found):.3f} ({each})", flush=True)
        print(f"Every keyword: {trained_on(folder, '--labels', COREL / 'train.csv'):.3f}")


if __name__ == "__main__":
    main()
