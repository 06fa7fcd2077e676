"""JSON and arrays in one safetensors file: the form of models and of `learn`'s checkpoints."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from blake3 import blake3
from numpy.typing import NDArray

from es_cmrm.errors import ModelError

type Arrays = dict[str, NDArray[Any]]

_CHECKSUM = "checksum"


def pack(about: dict[str, Any], arrays: Arrays) -> bytes:
    """A file's bytes. `about` has the `format`."""
    arrays = arrays | {"about": np.frombuffer(json.dumps(about).encode(), np.uint8)}
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    return safetensors.numpy.save(arrays | {_CHECKSUM: _checksum(arrays)})


def _checksum(arrays: Arrays) -> NDArray[np.uint8]:
    digest = blake3()
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


@contextmanager
def unpacked(
    data: bytes, path: Path | str, newest: int, remedy: str
) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """A file's JSON and arrays. It is damaged if its checksum fails or the block misses a part."""
    try:
        arrays = safetensors.numpy.load(data)
        about = json.loads(arrays["about"].tobytes())
        if about["format"] > newest:
            raise ModelError(f"{path} was made by a newer es-cmrm. Upgrade es-cmrm to use it.")
        if about["format"] > 1 and (arrays.pop(_CHECKSUM) != _checksum(arrays)).any():
            raise ValueError
        yield about, arrays
    except safetensors.SafetensorError, KeyError, TypeError, ValueError:
        raise ModelError(f"{path} is damaged, or is not es-cmrm's. {remedy}") from None


def named(group: str, arrays: Arrays) -> Arrays:
    """Some arrays, as one group in a file."""
    return {f"{group}.{name}": array for name, array in arrays.items() if array is not None}


def part(group: str, arrays: Arrays) -> Arrays:
    """One group of a file's arrays."""
    start = f"{group}."
    return {k.removeprefix(start): array for k, array in arrays.items() if k.startswith(start)}
