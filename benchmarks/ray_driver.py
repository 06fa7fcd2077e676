"""The Ray driver's CPU time for a 12-megapixel picture, from listing to writing: `[PRESET] [N]`.

The figure is for a whole call of `index`, with its start and end, after one that warms up.
The cluster runs in a network namespace of its own, as the tests' does. Linux only.
"""

import os
import sys
import time

import numpy as np

from benchmarks.inputs import twelve_megapixels
from benchmarks.setting import engine_url, scratch_folder, scratch_index
from benchmarks.watching import small_model, write
from es_cmrm import Compute, index
from tests.support.isolation import isolated, ray_cluster


def main(preset: str = "open", files: str = "2000") -> None:
    count, url = int(files), engine_url()
    with scratch_folder() as folder, scratch_index() as name:
        model = small_model(preset, folder)
        sizes = {"warm": 8, "many": count}
        for start, (store, size) in enumerate(sizes.items()):
            write(folder / store, twelve_megapixels(), range(start * 8, start * 8 + size))

        def driver_clocks() -> dict[str, np.ndarray]:
            import ray

            os.environ["ES_CMRM_HOME"], spent = str(folder / "home"), {}
            with ray_cluster() as cluster:
                ray.init(cluster.address, logging_level="error", log_to_driver=False)
                options = {"index": name, "url": url, "compute": Compute(ray=cluster.address)}
                for store in sizes:
                    before = clocks()
                    assert index(folder / store, model=model, **options).indexed == sizes[store]
                    spent[store] = clocks() - before
                before = clocks()
                time.sleep(10)
                spent["idle"] = clocks() - before
                ray.shutdown()
            return spent

        spent = isolated(driver_clocks, reaching=[url])
    cpu, main_thread, wall = 1000 * spent["many"] / count
    idle = spent["idle"][0] / spent["idle"][2]
    print(f"Driver: {cpu:.2f} ms of CPU a picture, {main_thread:.2f} ms of it in the main thread")
    print(f"An idle driver takes {idle:.1%} of a core: {idle * wall:.2f} ms of that, at this rate")


def clocks() -> np.ndarray:
    return np.array([time.process_time(), time.thread_time(), time.perf_counter()])


if __name__ == "__main__":
    main(*sys.argv[1:])
