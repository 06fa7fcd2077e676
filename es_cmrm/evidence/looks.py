"""What a picture looks like, to know it again when its file has changed."""

from base64 import b64decode, b64encode
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np
import orjson
from blake3 import blake3
from PIL import Image

from es_cmrm.features.media import Media, frames

_DECODED_SIDE = 128
_SIDE = 32
_CROPS = range(22, _SIDE + 1)
_BLUR = 0.8  # It makes up for a crop that falls between the sketch's cells.
_ALIKE = 0.97


class Look(NamedTuple):
    """pixels: a hash that only an edit of the picture itself changes. sketch: 32 × 32 greys."""

    content_hash: str
    pixels: str
    sketch: str

    def is_edit_of(self, other: Look) -> bool:
        """Whether this could be the other, saved again, brightened, turned or somewhat cropped."""
        import cv2

        whole = cv2.GaussianBlur(other._greys(), (0, 0), _BLUR)
        turned = (np.ascontiguousarray(np.rot90(self._greys(), n)) for n in range(4))
        parts = (
            cv2.GaussianBlur(cv2.resize(greys, size, interpolation=cv2.INTER_AREA), (0, 0), _BLUR)
            for greys in turned
            for size in product(_CROPS, repeat=2)
        )
        # Correlation means nothing for a blank picture.
        return any(
            part.std() > 1 and cv2.matchTemplate(whole, part, cv2.TM_CCOEFF_NORMED).max() >= _ALIKE
            for part in parts
        )

    def _greys(self) -> np.ndarray:
        return np.frombuffer(b64decode(self.sketch), np.uint8).reshape(_SIDE, _SIDE).astype("f")


class Portrait(NamedTuple):
    """A picture's latest look, the size of its file then, and every hash of pixels it has had."""

    look: Look
    size: int
    pixels: list[str]


@dataclass(frozen=True)
class Sketch:
    """The task that gives a `Look`. It needs no encoder, so it is the same under every preset."""

    name: str = "look-v1"

    def prepare(self) -> None:
        pass

    def __call__(self, media: Media) -> bytes:
        image = frames(media, _DECODED_SIDE).frames[0].image
        sketch = image.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX)
        pixels = blake3(image.tobytes()).hexdigest(16)
        return orjson.dumps([pixels, b64encode(sketch.tobytes()).decode()])

    def load(self, content_hash: str, result: bytes) -> Look:
        return Look(content_hash, *orjson.loads(result))
