"""The peers for speed, inference alone in ONNX Runtime: CLIP ViT-B/32 and SigLIP 2 base.

CLIP's weights are random, which costs the same as trained ones.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import numpy as np
import onnxruntime
from onnx import TensorProto, helper

from es_cmrm.features.encoders.dinov2_graph import block
from es_cmrm.features.encoders.graph import Graph, seven_bits
from es_cmrm.features.encoders.siglip_graph import picture_stage, text_tower
from es_cmrm.features.encoders.siglip_weights import WEIGHTS
from es_cmrm.features.encoders.weights import Tensors

BATCH = 8
_SIZE, _LAYERS, _PATCHES, _PATCH_VALUES = 768, 12, 49, 3 * 32 * 32


class Rate(NamedTuple):
    """Pictures a second by the clock, and by CPU time, which other programs disturb less."""

    wall: float
    cpu: float


def _weights() -> dict[str, np.ndarray]:
    random = np.random.default_rng(0)
    shapes = {f"attention.attention.{role}": (_SIZE, _SIZE) for role in ("query", "key", "value")}
    shapes |= {"attention.output.dense": (_SIZE, _SIZE), "norm1": (_SIZE,), "norm2": (_SIZE,)}
    shapes |= {"mlp.fc1": (4 * _SIZE, _SIZE), "mlp.fc2": (_SIZE, 4 * _SIZE)}
    weights = {"layernorm.bias": np.zeros(_SIZE, "f"), "layernorm.weight": np.ones(_SIZE, "f")}
    for layer in range(_LAYERS):
        for name, shape in shapes.items():
            weights[f"{layer}.{name}.weight"] = random.standard_normal(shape, "f") / 30
            weights[f"{layer}.{name}.bias"] = np.zeros(shape[0], "f")
        weights |= {f"{layer}.layer_scale{n}.lambda1": np.ones(_SIZE, "f") for n in (1, 2)}
    return weights


@cache
def _model(int8: bool) -> bytes:
    """Built from the same fused operators as our own encoder, so neither has the better graph."""
    graph, weights = Graph(np.float32, seven_bits if int8 else None), _weights()
    random = np.random.default_rng(1)
    x = graph.linear(
        "patches", random.standard_normal((_SIZE, _PATCH_VALUES), "f"), np.zeros(_SIZE)
    )
    x = graph.add("Concat", random.standard_normal((BATCH, 1, _SIZE)), x, axis=1)
    for layer in range(_LAYERS):
        x = block(graph, x, weights, str(layer))
    x = graph.norm(graph.columns(x, 0, 1, axis=1), weights, "layernorm")
    x = graph.linear(x, random.standard_normal((512, _SIZE), "f"), np.zeros(512))
    shape = [BATCH, _PATCHES, _PATCH_VALUES]
    return graph.serialised(
        [helper.make_tensor_value_info("patches", TensorProto.FLOAT, shape)], [x]
    )


def clip_rate(*, int8: bool = False, seconds: float = 6) -> float:
    """Pictures a second on all cores, in batches of eight."""
    session = onnxruntime.InferenceSession(_model(int8), providers=["CPUExecutionProvider"])
    batch = {"patches": np.random.default_rng(0).random((BATCH, _PATCHES, _PATCH_VALUES), "f")}
    session.run(None, batch)
    start, done = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds:
        session.run(None, batch)
        done += BATCH
    return done / elapsed


def siglip_rate(*, int8: bool = False, seconds: float = 8) -> Rate:
    """All 196 patches through every block, with our own fused operators, a picture to a core.

    Plain int8 has one scale for all tokens, which is as quick as it gets but spoils the vectors.
    """
    graph = Graph(np.float32, seven_bits if int8 else None)
    graph.fine_linear = graph.linear
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = picture_stage(graph, Tensors(WEIGHTS.path()), range(12), spiky=())
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    pixels = np.random.default_rng(0).integers(256, size=(1, 196, 768)).astype("f")
    picture = {"tokens": pixels, "sizes": np.ones(196, "f")}
    session.run(None, picture)
    start, cpu = time.perf_counter(), time.process_time()

    def one_core(_: int) -> int:
        done = 0
        while time.perf_counter() - start < seconds:
            session.run(None, picture)
            done += 1
        return done

    with ThreadPoolExecutor(cores := os.cpu_count()) as threads:
        done = sum(threads.map(one_core, range(cores)))
    return Rate(done / (time.perf_counter() - start), done / (time.process_time() - cpu))


def float_text_encoder() -> Callable[[], object]:
    """A function that puts one text's 64 tokens through SigLIP 2 in float32, on all cores."""
    graph = Graph(np.float32)
    graph.linear_by_token = graph.linear
    options = onnxruntime.SessionOptions()
    # Its idle threads would otherwise spin while the other side of a comparison runs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    model = text_tower(graph, Tensors(WEIGHTS.path()))
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    tokens = np.random.default_rng(0).standard_normal((1, 64, _SIZE), "f") / 30
    return lambda: session.run(None, {"tokens": tokens})
