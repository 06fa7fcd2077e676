"""Text vectors through the cache, so that training again encodes only new words and captions."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from es_cmrm.choices import Preset
from es_cmrm.features.cache import Cache
from es_cmrm.features.encoders.siglip_text import DIMENSIONS, TextEncoder
from es_cmrm.features.media import content_hash
from es_cmrm.features.presets import design
from es_cmrm.progress import tracked

type Encode = Callable[[Sequence[str]], NDArray[np.float32]]


def text_encoding(preset: Preset, cache: Cache) -> Encode | None:
    """A function from texts to their (texts, dimensions) vectors, if the preset reads text."""
    encoder = design(preset).text_encoder
    return partial(_vectors, encoder, cache) if encoder else None


def _vectors(encoder: TextEncoder, cache: Cache, texts: Sequence[str]) -> NDArray[np.float32]:
    vectors = np.empty((len(texts), DIMENSIONS), np.float32)
    for row, text in enumerate(tracked(texts, "Reading words", len(texts))):
        key = content_hash(text.encode(errors="replace"))
        if not (known := cache.result(key, encoder.name)):
            cache.put_result(key, encoder.name, known := encoder.encode([text]).tobytes())
        vectors[row] = np.frombuffer(known, np.float32)
    return vectors
