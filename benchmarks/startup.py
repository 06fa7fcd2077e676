"""How long short commands take, beside the imports that they cannot avoid."""

import os
import subprocess
import sys
import time
from statistics import median

from benchmarks.setting import COMMAND, COREL, corel_model, engine_url, scratch_index, timed

ROUNDS = 21


def medians(*commands: list[object]) -> list[float]:
    """Milliseconds for each command, taking turns."""
    environment = os.environ | {"ES_CMRM_URL": engine_url()}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    times = [[] for _ in commands]
    for _ in range(ROUNDS):
        for command, own in zip(commands, times, strict=True):
            start = time.perf_counter()
            subprocess.run(
                list(map(str, command)), env=environment, capture_output=True, check=True
            )
            own.append(1000 * (time.perf_counter() - start))
    return list(map(median, times))


def main() -> None:
    with corel_model() as model, scratch_index() as name:
        timed("index", COREL / "test", "--model", model, "--index", name)
        for imports, command in [
            ("typer", ["--help"]),
            ("typer, opensearchpy", ["search", "tiger", "water", "--index", name]),
            (
                "typer, numpy, onnxruntime",
                ["annotate", COREL / "test" / "1001.jpeg", "--model", model],
            ),
        ]:
            least, ours = medians([sys.executable, "-c", f"import {imports}"], [COMMAND, *command])
            print(f"{command[0]}: {ours:.0f} ms, {ours / least:.2f}× importing {imports}")


if __name__ == "__main__":
    main()
