"""Published weights, fetched once, and the files that are built from them once."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from es_cmrm.errors import ModelError
from es_cmrm.home import downloads, replacing
from es_cmrm.progress import log

WEIGHTS_VARIABLE = "ES_CMRM_WEIGHTS"
_LONGEST_WAIT_SECONDS = 86_400


@dataclass(frozen=True)
class HubFile:
    """One file on the Hugging Face hub. Its digest keeps other weights out of the cache."""

    repository: str
    revision: str
    sha256: str
    megabytes: int
    name: str = "model.safetensors"

    @property
    def model(self) -> str:
        """The repository's name, without its owner."""
        return self.repository.partition("/")[2]

    def path(self) -> Path:
        """The verified file, from the user's folder of weights if there is one."""
        folder = os.environ.get(WEIGHTS_VARIABLE)
        path = self._within(Path(folder).expanduser()) if folder else self._downloaded()
        if path.is_file() and _sha256(path, _stamp(path)) == self.sha256:
            return path
        remedy = (
            f"Set {WEIGHTS_VARIABLE} to a folder that has it, or unset it to download."
            if folder
            else f"Delete {path.resolve()} to download it again."
        )
        raise ModelError(f"{path} is not the {self.name} of {self.repository}. {remedy}")

    def _within(self, folder: Path) -> Path:
        return (folder / self.model if (folder / self.model).is_dir() else folder) / self.name

    def _downloaded(self) -> Path:
        from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, self.name, revision=self.revision)
        if isinstance(found, str):
            return Path(found)
        size = f"{self.megabytes:,} MB"
        log.info("Fetching %s of %s (%s) from Hugging Face, once.", self.name, self.model, size)
        # Behind a mirror this may be set to decades, which overflows on a slow connection.
        constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
        try:
            return Path(hf_hub_download(self.repository, self.name, revision=self.revision))
        except Exception as error:  # The hub's client raises its HTTP library's types too.
            raise ModelError(
                f"Cannot download {self.repository} ({size}; {type(error).__name__}). Set "
                f"{WEIGHTS_VARIABLE} to a folder with its {self.name}, or use --preset paper."
            ) from error


def _stamp(path: Path) -> tuple[int, int]:
    return path.stat().st_mtime_ns, path.stat().st_size


@cache
def _sha256(path: Path, stamp: tuple[int, int]) -> str:
    """Remembered while the stamp holds, since several files are built from one."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Tensors(Mapping[str, NDArray[np.float32]]):
    """A safetensors file that is open only while a tensor is read, so it never fills memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as file:
            self.shapes = {name: file.get_slice(name).get_shape() for name in file.keys()}  # noqa: SIM118

    def _open(self) -> Any:
        from safetensors import safe_open

        return safe_open(self._path, "np")

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.rows(name, 0, self.shapes[name][0])

    def rows(self, name: str, start: int, end: int) -> NDArray[np.float32]:
        """Part of a tensor, along its first axis."""
        with self._open() as file:
            return np.asarray(file.get_slice(name)[start : min(end, self.shapes[name][0])])

    def __iter__(self) -> Iterator[str]:
        return iter(self.shapes)

    def __len__(self) -> int:
        return len(self.shapes)


def built(name: str, write: Callable[[Path], object]) -> Path:
    """The file of this name among the encoders' own, which `write` makes on first use."""
    path = downloads() / "encoders" / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                with replacing(path) as scratch:
                    write(scratch)
    return path


def built_array(name: str, make: Callable[[], NDArray[np.float32]]) -> NDArray[np.float32]:
    """An array that is kept among the encoders' own files."""

    def write(path: Path) -> None:
        with path.open("wb") as file:
            np.save(file, make())

    array: NDArray[np.float32] = np.load(built(name, write))
    return array
