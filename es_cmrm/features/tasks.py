"""What workers make of a file. Results are bytes, and go into the cache as they are."""

from dataclasses import dataclass
from typing import Any, Protocol

import orjson

from es_cmrm.features.description import Description, Moment, packed, packed_clip, unpacked
from es_cmrm.features.encoders.encoder import Encoder
from es_cmrm.features.media import InMemory, Media, Turned, as_media, content_hash, frames
from es_cmrm.features.sketch import sketch
from es_cmrm.sources.metadata.reading import VERSION, Metadata, read_metadata

__all__ = ["CachedTask", "Describe", "Description", "ReadMetadata"]


class CachedTask[Loaded](Protocol):
    """Work on a file's content. `name` changes whenever its result would."""

    @property
    def name(self) -> str: ...

    def prepare(self) -> None:
        """Fetch whatever the workers will need."""

    def __call__(self, media: Media, /) -> bytes: ...

    def load(self, content_hash: str, result: bytes) -> Loaded: ...


@dataclass(frozen=True)
class ReadMetadata:
    """Keywords, caption and date. They are cached apart, so a better parser encodes nothing."""

    name: str = f"metadata-v{VERSION}"

    def prepare(self) -> None:
        pass

    def __call__(self, media: Media) -> bytes:
        metadata = read_metadata(media.data if isinstance(media, Turned) else media)
        # A rating of 0 is a value, so only what equals its default is left out.
        blank = vars(Metadata())
        return orjson.dumps({k: value for k, value in vars(metadata).items() if value != blank[k]})

    def load(self, content_hash: str, result: bytes) -> Metadata:
        return Metadata(**{name: _frozen(value) for name, value in orjson.loads(result).items()})


@dataclass(frozen=True)
class Describe:
    """Decode and encode."""

    encoder: Encoder

    @property
    def name(self) -> str:
        return self.encoder.name

    def prepare(self) -> None:
        self.encoder.prepare()

    def __call__(self, media: Media) -> bytes:
        clip = frames(media, self.encoder.side)
        moments = [Moment(frame.time, self.encoder.encode(frame.image)) for frame in clip.frames]
        if isinstance(media, bytes | Turned):
            outline = sketch(clip.frames[0].image)
            return packed(moments[0].features, clip.width, clip.height, outline)
        return packed_clip(moments, clip.width, clip.height, clip.duration)

    def load(self, content_hash: str, result: bytes) -> Description:
        return unpacked(content_hash, result)

    def of(self, picture: InMemory) -> Description:
        """Describe a file's bytes, a Pillow image or an array, in this process."""
        media = as_media(picture)
        return self.load(content_hash(media), self(media))


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
