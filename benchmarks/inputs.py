"""What large files and a slow store cost `index`: `[PRESET]`."""

import multiprocessing
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from io import BytesIO
from pathlib import Path
from unittest.mock import patch

from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.archive import fill
from benchmarks.setting import DATA, corel_model, scratch_folder, scratch_index, timed
from es_cmrm import Preset
from es_cmrm.features.library import open_library
from es_cmrm.features.presets import describing, design
from es_cmrm.sources.media.decoding import decode
from es_cmrm.sources.stores.folders import Folder

LARGE_FILES, REMOTE_FILES, LATENCY = 1500, 1500, 0.05


def twelve_megapixels() -> list[bytes]:
    """The camera pictures at 4,000 × 3,000, saved as a camera would."""
    saved = []
    for path in sorted((DATA / "camera").iterdir()):
        Image.open(path).resize((4000, 3000)).save(file := BytesIO(), "JPEG", quality=92)
        saved.append(file.getvalue())
    return saved


def bare_rate(preset: Preset, pictures: list[bytes]) -> float:
    """One core's pictures a second, decoding at reduced size and encoding, from memory."""
    encoder = design(preset).encoder
    encoder.encode(Image.new("RGB", (4, 3)))
    start = time.perf_counter()
    with threadpool_limits(1):
        for data in pictures * 20:
            encoder.encode(decode(data, encoder.side).image)
    return 20 * len(pictures) / (time.perf_counter() - start)


def large_files(preset: Preset, model: Path, folder: Path) -> None:
    pictures, cores = twelve_megapixels(), os.cpu_count()
    (folder / "large").mkdir()
    for number in range(LARGE_FILES):
        (folder / "large" / f"{number}.jpg").write_bytes(pictures[number % 6] + b"%d" % number)
    os.sync()
    work = [preset] * cores, [pictures] * cores
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(cores, spawn) as pool, scratch_index() as name:
        before = sum(pool.map(bare_rate, *work))
        run = timed("index", folder / "large", "--model", model, "--index", name, home=folder / "a")
        ceiling = (before + sum(pool.map(bare_rate, *work))) / 2
    rate = LARGE_FILES / run.seconds
    print(f"12 megapixels: {rate:.0f} pictures/s, {rate / ceiling:.0%} of the bare {ceiling:.0f}")


class SlowFolder(Folder):
    """A folder that claims to be remote and sleeps in each read, so no server shares the cores."""

    remote, delay = True, 0.0

    def local_path(self, path: str) -> None:
        return None

    def read(self, path: str) -> bytes:
        time.sleep(self.delay)
        return Folder(self.name).read(path)


def slow_store(preset: Preset, folder: Path) -> None:
    """Reading and encoding, which is all of `index` that a store's latency touches."""
    store, rates = SlowFolder(str(fill(folder / "remote", REMOTE_FILES))), []
    for delay in (0, LATENCY):
        store.delay = delay
        with (
            patch.dict(os.environ, ES_CMRM_HOME=str(folder / str(delay))),
            open_library(store) as library,
        ):
            start = time.perf_counter()
            done = sum(1 for _ in library.read(store.files(), describing(preset)))
            rates.append(done / (time.perf_counter() - start))
    print(f"50 ms a read: {rates[1]:.0f} pictures/s, {rates[1] / rates[0]:.0%} of {rates[0]:.0f}")


def main(preset: str = "open") -> None:
    with corel_model(preset) as model, scratch_folder() as folder:
        large_files(Preset(preset), model, folder)
        slow_store(Preset(preset), folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
