"""What an encoder made of a picture or a clip, and its form in the cache."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import orjson

from es_cmrm.features.encoders.encoder import Features


class Moment(NamedTuple):
    """One frame of a clip: its time in seconds, and its features."""

    time: float
    features: Features


@dataclass(frozen=True)
class Description:
    """A picture's upright size and its features.

    A picture also has its `sketch`. A clip has its length in seconds and its frames,
    and `features` is their average.
    """

    content_hash: str
    width: int
    height: int
    features: Features
    duration: float | None = None
    moments: tuple[Moment, ...] = ()
    sketch: str | None = None


def packed(features: Features, width: int, height: int, sketch: str | None = None) -> bytes:
    """A picture as the cache holds it: a line of JSON, then the two arrays."""
    pooled, regions = features.pooled.astype("<f2"), features.regions
    header = [width, height, sketch, len(pooled), len(regions), regions.dtype.str]
    return orjson.dumps(header) + b"\n" + pooled.tobytes() + regions.tobytes()


def packed_clip(moments: Sequence[Moment], width: int, height: int, duration: float) -> bytes:
    """A clip as the cache holds it: a line of JSON, then each frame as a picture."""
    frames = [packed(moment.features, width, height) for moment in moments]
    times, lengths = [moment.time for moment in moments], [len(frame) for frame in frames]
    header = {"duration": duration, "times": times, "lengths": lengths}
    return orjson.dumps(header) + b"\n" + b"".join(frames)


def unpacked(content_hash: str, data: bytes) -> Description:
    """What `packed` or `packed_clip` was given."""
    line, _, body = data.partition(b"\n")
    header = orjson.loads(line)
    if isinstance(header, list):
        width, height, *more, dimensions, count, dtype = header
        sketch = next((each for each in more if isinstance(each, str)), None)
        pooled = np.frombuffer(body, "<f2", dimensions)
        regions: Any = np.frombuffer(body, dtype, offset=pooled.nbytes).reshape(count, -1)
        return Description(content_hash, width, height, Features(pooled, regions), sketch=sketch)
    parts = zip(np.cumsum(header["lengths"]), header["lengths"], strict=True)
    frames = [unpacked(content_hash, body[end - length : end]) for end, length in parts]
    features = [frame.features for frame in frames]
    moments = tuple(map(Moment, header["times"], features, strict=True))
    size = frames[0].width, frames[0].height
    return Description(content_hash, *size, _average(features), header["duration"], moments)


def _average(frames: Sequence[Features]) -> Features:
    """The mean direction at the frames' mean length, and an equal share of each one's regions."""
    pooled = np.array([frame.pooled for frame in frames], np.float32)
    mean = pooled.mean(axis=0)
    mean *= np.linalg.norm(pooled, axis=1).mean() / max(float(np.linalg.norm(mean)), 1e-9)
    regions: Any = np.concatenate([frame.regions for frame in frames])[:: len(frames)]
    return Features(mean.astype(np.float16), regions)
