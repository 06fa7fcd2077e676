"""SigLIP 2's picture tower. Its patches merge as they go, and those that are left are regions."""

from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from es_cmrm.features.encoders.encoder import Features
from es_cmrm.features.encoders.merging import Tokens, merged
from es_cmrm.features.encoders.runtime import Session, fastest_session, has_cuda
from es_cmrm.features.encoders.siglip_weights import WEIGHTS
from es_cmrm.features.encoders.weights import Tensors, built

PATCH, GRID, LAYERS = 16, 14, 12
# Tokens merge between the attention and the perceptron of the block before.
TOKENS_FROM_LAYER = {5: 120, 8: 72}
STAGES = [range(*ends) for ends in pairwise([0, *TOKENS_FROM_LAYER, LAYERS])]
# In these blocks a few tokens' activations are hundreds of times the others'.
SPIKY_LAYERS = (5, 9, 10, 11)
_NAME = "siglip2-base-120-72-v1"


@dataclass(frozen=True)
class SiglipEncoder:
    """`pooled` is a unit vector, whose cosine with a `TextEncoder`'s says how well a text fits."""

    @property
    def name(self) -> str:
        return _NAME

    @property
    def side(self) -> int:
        return GRID * PATCH

    def prepare(self) -> None:
        for layers in STAGES:
            _graph(layers, int8=not has_cuda())

    def encode(self, picture: Image.Image) -> Features:
        vector, regions = _run(STAGES[-1], _regions(picture))
        pooled = vector.ravel() / np.linalg.norm(vector)
        return Features(pooled.astype(np.float16), np.packbits(regions > 0, axis=1))

    def region_map(self, picture: Image.Image) -> NDArray[np.int32]:
        return _regions(picture).token_of.reshape(GRID, GRID)


def patches(picture: Image.Image) -> NDArray[np.float32]:
    """(196, 768) pixels of the picture, squeezed into a square as in training."""
    square = picture.resize((GRID * PATCH, GRID * PATCH), Image.Resampling.BILINEAR)
    cells = np.asarray(square).reshape(GRID, PATCH, GRID, PATCH, 3)
    return cells.swapaxes(1, 2).reshape(GRID * GRID, -1).astype(np.float32)


def _regions(picture: Image.Image) -> Tokens:
    """The tokens that enter the last stage."""
    tokens = Tokens(patches(picture), np.arange(GRID * GRID, dtype=np.int32))
    for layers in STAGES[:-1]:
        values, queries, keys = _run(layers, tokens)
        count = TOKENS_FROM_LAYER[layers.stop]
        tokens = merged(Tokens(values, tokens.token_of), queries, keys, count)
    return tokens


def _run(layers: range, tokens: Tokens) -> list[NDArray[np.float32]]:
    """One picture a call: in a batch, pictures would share their int8 scales."""
    inputs = {"tokens": tokens.values[None], "sizes": tokens.sizes}
    return [output[0] for output in _session(layers).run(None, inputs)]


@cache
def _session(layers: range) -> Session:
    return fastest_session(partial(_graph, layers))


def _graph(layers: range, int8: bool) -> Path:
    def write(path: Path) -> None:
        from es_cmrm.features.encoders.graph import Graph, eight_bits_a_pair
        from es_cmrm.features.encoders.siglip_graph import picture_stage

        graph = Graph(np.float32, eight_bits_a_pair) if int8 else Graph(np.float16)
        path.write_bytes(picture_stage(graph, Tensors(WEIGHTS.path()), layers, SPIKY_LAYERS))

    return built(f"{_NAME}-from-{layers.start}-{'int8' if int8 else 'float16'}.onnx", write)
