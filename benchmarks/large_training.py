"""Training on 10,000 and 100,000 pictures with 5,000 keywords: `[PRESET]`.

The files are stand-ins and their features are synthetic, put straight into the cache: each blends
two of Corel's pictures, and takes words from a long-tailed list that depend on those two.
"""

import csv
import sys
from pathlib import Path

import numpy as np

from benchmarks.arrays import descriptions
from benchmarks.setting import (
    COREL,
    bytes_a_picture,
    scratch_folder,
    scratch_index,
    timed,
)
from es_cmrm import Preset
from es_cmrm.features.cache import open_cache
from es_cmrm.features.description import packed
from es_cmrm.features.encoders.encoder import Features
from es_cmrm.features.extraction import content_hash
from es_cmrm.features.presets import describing
from es_cmrm.sources.stores import File
from es_cmrm.text.general import general_vocabulary

WORDS = 5000


def keywords() -> list[str]:
    """Real words, since screening would hold back codes. The commonest come first."""
    general = general_vocabulary()
    return [general.words[column] for column in np.argsort(-general.commonness)[:WORDS]]


def synthetic_store(folder: Path, count: int, real: list[Features], preset: Preset) -> None:
    """Write `photos`, `labels.csv` and a full cache into a folder."""
    random, task = np.random.default_rng(count), describing(preset)
    zipf = 1 / np.arange(10, WORDS + 10)
    own_words = random.choice(WORDS, (len(real), 6), p=zipf / zipf.sum())
    own_words[np.arange(WORDS) % len(real), np.arange(WORDS) // len(real)] = np.arange(WORDS)
    noise = np.std([each.pooled.astype("f") for each in real], axis=0) / 2
    rows, names = [("image", "keywords")], keywords()
    with open_cache(folder) as cache:
        for number, (a, b) in enumerate(random.integers(len(real), size=(count, 2))):
            path, data = f"{number // 1000}/{number}.jpg", b"%d" % number
            (folder / "photos" / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / "photos" / path).write_bytes(data)
            pooled = (real[a].pooled + real[b].pooled) / 2 + noise * random.normal(size=len(noise))
            pooled *= np.linalg.norm(real[a].pooled.astype("f")) / np.linalg.norm(pooled)
            features = Features(pooled, np.vstack([real[a].regions[::2], real[b].regions[::2]]))
            cache.put_result(content_hash(data), task.name, packed(features, 192, 128))
            cache.put_file("", File(path, str(len(data))), content_hash(data))
            words = random.choice(own_words[[a, b]].ravel(), 6)
            rows.append((path, ";".join(names[word] for word in words)))
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)


def rate_and_size(store: Path, model: Path, home: Path) -> tuple[float, float]:
    with scratch_index() as name:
        run = timed("index", store, "--model", model, "--index", name, home=home)
        return run.output["indexed"] / run.seconds, bytes_a_picture(name)


def main(name: str = "open") -> None:
    preset, seconds = Preset(name), []
    real = [each.features for each in descriptions(COREL / "train", preset).values()]
    with scratch_folder() as top:
        for count in (10_000, 100_000):
            synthetic_store(folder := top / str(count), count, real, preset)
            labels, model = folder / "labels.csv", folder / "model"
            options = "--preset", preset, "--labels", labels, "--model", model
            run = timed("train", folder / "photos", *options, home=folder)
            seconds.append(run.seconds)
            print(
                f"{count} pictures, {run.output['words']} words: {run.seconds:.0f} s "
                f"({run.seconds / seconds[0]:.1f}×), {run.megabytes:.0f} MB",
                flush=True,
            )
        synthetic_store(folder := top / "unseen", 5000, real, preset)
        rate, size = rate_and_size(folder / "photos", model, folder)
        print(f"Other blends, indexed from the cache: {rate:.0f}/s, {size:.0f} bytes a picture")


if __name__ == "__main__":
    main(*sys.argv[1:])
