"""How long short commands take, beside the imports that they cannot avoid: `[PRESET]`."""

import os
import subprocess
import sys
import time
from statistics import median

from benchmarks.setting import (
    COMMAND,
    COREL,
    corel_model,
    engine_url,
    scratch_folder,
    scratch_index,
    timed,
)

ROUNDS = 7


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


def main(preset: str = "open") -> None:
    picture, client, network = COREL / "test" / "1001.jpeg", "opensearchpy", "numpy, onnxruntime"
    with corel_model(preset) as model, scratch_index() as name, scratch_folder() as folder:
        timed("index", COREL / "test", "--model", model, "--index", name)
        sentence = "two tigers rest in the shade" if preset == "open" else "tiger water"
        on_index = [
            (client, ["status"]),
            (client, ["search", "tiger", "--method", "pacmrm"]),
            (f"{client}, {network}", ["search", "tiger"]),
            (f"{client}, {network}", ["search", sentence]),
            (f"{client}, {network}", ["search", "--like", picture]),
            (client, ["index", COREL / "test"]),
            (client, ["add", picture.parent, picture]),
            (client, ["export", "--csv", folder / "keywords.csv"]),
            (f"{client}, numpy", ["duplicates"]),
        ]
        for imports, command in [
            ("sys", ["--help"]),
            (network, ["annotate", picture, "--model", model]),
            *((imports, [*command, "--index", name]) for imports, command in on_index),
        ]:
            bare = [sys.executable, "-c", f"import typer, {imports}"]
            least, ours = medians(bare, [COMMAND, *command])
            print(*command[:3], f": {ours:.0f} ms, {ours / least:.1f}× importing {imports}")


if __name__ == "__main__":
    main(*sys.argv[1:])
