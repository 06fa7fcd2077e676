"""How fast `learn` counts clicks, and the time and memory that aggregating a large log takes.

Give other numbers of rows as arguments, such as 1000000 10000000.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.clicks_online import shuffled_clicks
from benchmarks.clicks_setting import BALANCED
from benchmarks.setting import COREL, scratch_folder, timed, timed_process
from es_cmrm import Clicks, TableOptions
from es_cmrm.engine.connection import connect
from es_cmrm.evidence.clicks import click_evidence

SIZES = (1_000_000, 3_000_000)
_AGGREGATE = "import sys, benchmarks.clicks_speed as this; this.aggregate(sys.argv[1])"
PICTURES, TERMS = 1_000_000, 200_000
_PART = 500_000


def write_log(path: Path, rows: int) -> None:
    """Random pictures, and queries of one to three terms whose frequencies follow Zipf's law."""
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (TERMS, 7), np.uint8)
    terms = letters.view("S7").ravel().astype(str).tolist()
    with path.open("w") as log:
        print("image\tquery\tclicks", file=log)
        for _ in range(rows // _PART):
            first, second, third = (TERMS ** random.random((3, _PART))).astype(int).tolist()
            numbers = random.integers([0, 1, 1], [PICTURES, 4, 9], (_PART, 3)).T.tolist()
            log.writelines(
                f"{picture}.jpg\t{' '.join((terms[a], terms[b], terms[c])[:length])}\t{clicks}\n"
                for picture, length, clicks, a, b, c in zip(
                    *numbers, first, second, third, strict=True
                )
            )


def aggregate(log: str) -> None:
    """From a file to evidence, in a process of its own."""
    start = time.process_time()
    evidence = click_evidence(Clicks(Path(log)), str, [], "english", TableOptions(), connect)
    print(json.dumps({"cpu": time.process_time() - start, "weights": evidence.weights.nnz}))


def main() -> None:
    with scratch_folder() as folder:
        log, model = shuffled_clicks(folder), folder / "model.cmrm"
        run = timed("learn", COREL / "train", "--model", model, "--clicks", log, *BALANCED)
        clicks = run.output["clicks"]
        print(
            f"learn: {clicks:,} clicks in {run.seconds:.0f} s from start to saved model, "
            f"{clicks / run.seconds:,.0f} clicks/s, {run.megabytes:,.0f} MB "
            "(run again if the features were not cached)",
            flush=True,
        )
        for rows in map(int, sys.argv[1:] or SIZES):
            write_log(log, rows)
            run = timed_process([sys.executable, "-c", _AGGREGATE, str(log)])
            seconds = run.output["cpu"]
            print(
                f"{rows:,} rows: {seconds:.0f} s of CPU, {1e6 * seconds / rows:.1f} µs a row, "
                f"{run.megabytes:,.0f} MB, {run.output['weights']:,} weights",
                flush=True,
            )


if __name__ == "__main__":
    main()
