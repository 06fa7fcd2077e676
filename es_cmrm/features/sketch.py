"""A picture's layout of light and dark. Encoders see subjects, and cannot tell a copy by them."""

from base64 import b64encode

import numpy as np
from PIL import Image

_SIDE = 12


def sketch(image: Image.Image) -> str:
    """The `sketch` field: signed bytes around their mean, so that a cosine is a correlation."""
    small = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=3)
    greys = np.asarray(small.convert("L"), np.float32)
    greys -= greys.mean()
    levels = np.rint(greys * 127 / np.abs(greys).max(initial=1)).astype(np.int8)
    return b64encode(levels.tobytes()).decode()
