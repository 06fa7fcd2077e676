"""What a lone 12-megapixel JPEG costs under `index --watch`, against a batch: `[PRESET] [FILES]`.

CPU time is that of the command and its workers, without the engine's. A batch's is the difference
between a run with a few new files and one with many, taken before and after the watching.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterable
from itertools import count, islice
from pathlib import Path
from statistics import median

import psutil

from benchmarks.inputs import twelve_megapixels
from benchmarks.setting import COMMAND, COREL, engine_url, scratch_folder, scratch_index, timed
from es_cmrm.engine.connection import connect


def write(folder: Path, pictures: list[bytes], numbers: Iterable[int]) -> None:
    """Bytes after a JPEG's end change its hash and not its pixels."""
    folder.mkdir(exist_ok=True)
    for number in numbers:
        (folder / f"{number}.jpg").write_bytes(pictures[number % len(pictures)] + b"%d" % number)


def small_model(preset: str, folder: Path) -> Path:
    """A model of one in fifty of Corel's training pictures."""
    header, *rows = (COREL / "train.csv").read_text().splitlines()
    (folder / "tagged").mkdir()
    for row in rows[::50]:
        name = row.partition(",")[0]
        (folder / "tagged" / name).write_bytes((COREL / "train" / name).read_bytes())
    (labels := folder / "labels.csv").write_text("\n".join([header, *rows[::50]]))
    model = folder / "model.cmrm"
    timed("train", folder / "tagged", "--labels", labels, "--model", model, "--preset", preset)
    return model


def batch_seconds(*arguments: object, home: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    timed(*arguments, home=home)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def seconds_so_far(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


def main(preset: str = "open", files: str = "100") -> None:
    size, pictures, engine = int(files), twelve_megapixels(), connect(engine_url())
    with scratch_folder() as folder, scratch_index() as name:
        store, home, numbers = folder / "store", folder / "home", count()
        run = "index", store, "--index", name
        write(store, pictures, islice(numbers, 1))
        timed(*run, "--model", small_model(preset, folder), home=home)

        def run_seconds(new: int) -> float:
            write(store, pictures, islice(numbers, new))
            return batch_seconds(*run, home=home)

        def in_a_batch() -> float:
            return (run_seconds(6 + 2 * size) - run_seconds(6)) / (2 * size)

        def searchable_after(number: int) -> float:
            start, query = time.perf_counter(), {"query": {"term": {"path": f"{number}.jpg"}}}
            write(store, pictures, [number])
            while not engine.request("POST", f"/{name}/_count", query)["count"]:
                time.sleep(0.05)
            return time.perf_counter() - start

        earlier = in_a_batch()
        environment = os.environ | {"ES_CMRM_URL": engine_url(), "ES_CMRM_HOME": str(home)}
        command = [COMMAND, *map(str, run), "--watch"]
        with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as watcher:
            try:
                for number in islice(numbers, 2):  # The first may be found before watching begins.
                    searchable_after(number)
                before = seconds_so_far(watcher)
                waits = [searchable_after(number) for number in islice(numbers, size)]
                alone = (seconds_so_far(watcher) - before) / size
            finally:
                watcher.terminate()
        batch = (earlier + in_a_batch()) / 2
    print(f"Searchable after {median(waits):.2f} s, and {max(waits):.2f} s at worst")
    print(
        f"CPU: {1000 * alone:.0f} ms alone, {1000 * batch:.0f} ms in a batch, {alone / batch:.2f}×"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
