"""SigLIP's weights as ONNX graphs."""

from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, ValueInfoProto, helper

from es_cmrm.features.encoders.encoder import HEAD_SIZE
from es_cmrm.features.encoders.graph import RUNTIME, Graph, Weights, rotation

type Linear = Callable[[str, NDArray[Any], NDArray[Any]], str]


@dataclass(frozen=True)
class _Block:
    """The parts of one transformer block. `linear` is how the graph multiplies by its weights."""

    graph: Graph
    weights: Weights
    name: str
    linear: Linear

    def parameters(self, layer: str) -> tuple[NDArray[Any], NDArray[Any]]:
        """A layer's weight and bias."""
        return self.weights[f"{self.name}.{layer}.weight"], self.weights[
            f"{self.name}.{layer}.bias"
        ]

    def normed_linears(self, x: str, norm: str, *layers: str) -> list[str]:
        """Linear layers that read one layer norm. The norm's bias goes after the rounding."""
        scale, shift = self.parameters(norm)
        x = self.graph.add("LayerNormalization", x, scale, epsilon=1e-6)
        return [self.linear(x, w, bias + w @ shift) for w, bias in map(self.parameters, layers)]

    def projections(self, x: str) -> list[str]:
        """Queries, keys and values."""
        return self.normed_linears(x, "layer_norm1", *(f"self_attn.{role}_proj" for role in "qkv"))

    def plus_attention(self, x: str, projections: list[str], bias: str = "") -> str:
        y = self.graph.attend(projections, self.size, bias)
        return self.graph.add("Add", x, self.linear(y, *self.parameters("self_attn.out_proj")))

    def plus_mlp(self, x: str, last_linear: Linear, norm: str = "layer_norm2") -> str:
        y = self.graph.add("FastGelu", *self.normed_linears(x, norm, "mlp.fc1"), domain=RUNTIME)
        return self.graph.add("Add", x, last_linear(y, *self.parameters("mlp.fc2")))

    @property
    def size(self) -> int:
        return len(self.weights[f"{self.name}.mlp.fc2.bias"])


def _blocks(graph: Graph, weights: Weights, tower: str, linear: Linear) -> list[_Block]:
    depth = sum(name.startswith(tower) and name.endswith(".layer_norm1.bias") for name in weights)
    return [_Block(graph, weights, f"{tower}.encoder.layers.{n}", linear) for n in range(depth)]


def _floats(name: str, shape: list[int | str]) -> ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def text_tower(graph: Graph, weights: Weights) -> bytes:
    """A graph for one text. In: tokens (1, 64, size). Out: its vector, (1, 1, size)."""
    positions = weights["text_model.embeddings.position_embedding.weight"]
    length, size = positions.shape
    x = graph.add("Add", "tokens", positions)
    blocks = _blocks(graph, weights, "text_model", graph.linear_by_token)
    for block in blocks:
        queries, keys, values = block.projections(x)
        if block is blocks[-1]:  # Only the last token is read.
            x, queries = (graph.columns(each, length - 1, length, axis=1) for each in (x, queries))
        x = block.plus_mlp(block.plus_attention(x, [queries, keys, values]), block.linear)
    x = graph.norm(x, weights, "text_model.final_layer_norm")
    x = graph.unrounded_linear(
        x, weights["text_model.head.weight"], weights["text_model.head.bias"]
    )
    return graph.serialised([_floats("tokens", [1, length, size])], [x])


def picture_stage(graph: Graph, weights: Weights, layers: range, spiky: Container[int]) -> bytes:
    """Some blocks of the picture tower, for one picture. Stages part after a block's attention.

    In: tokens (1, tokens, size), which are pixels for the first stage, and sizes (tokens,), how
    many patches each stands for. Out: the tokens, and the last block's queries and keys; or from
    the last stage, the picture's vector (1, 1, size) and its regions (1, tokens, 256).
    """
    blocks = _blocks(graph, weights, "vision_model", graph.linear)
    x = graph.cast("tokens", graph.dtype)
    log_sizes = graph.cast(graph.add("Log", "sizes"), graph.dtype)

    def plus_mlp(x: str, number: int) -> str:
        return blocks[number].plus_mlp(
            x, graph.linear_by_token if number in spiky else graph.linear
        )

    bias = ""
    if layers.start:
        # A merged token draws the attention that its patches would have drawn together.
        count = graph.add("Shape", "sizes")
        square = graph.add("Concat", np.array([1, 1]), count, count, axis=0)
        bias = graph.add("Expand", log_sizes, square)
    for number in layers:
        x = plus_mlp(x, number - 1) if number else _embedded(graph, x, weights)
        projections = blocks[number].projections(x)
        x = blocks[number].plus_attention(x, projections, bias)
    outputs = [x, *projections[:2]]
    if layers.stop == len(blocks):
        x = graph.norm(plus_mlp(x, layers[-1]), weights, "vision_model.post_layernorm")
        head = _Block(graph, weights, "vision_model.head", graph.linear)
        outputs = [_pooled(head, x, log_sizes), graph.add("MatMul", x, rotation(head.size))]
    inputs = [_floats("tokens", [1, "tokens", "size"]), _floats("sizes", ["tokens"])]
    return graph.serialised(inputs, [graph.cast(each, np.dtype(np.float32)) for each in outputs])


def _embedded(graph: Graph, pixels: str, weights: Weights) -> str:
    """Patches to tokens. Rounding these few weights would harm as much as rounding all the rest."""
    kernel = weights["vision_model.embeddings.patch_embedding.weight"].transpose(0, 2, 3, 1)
    bias = weights["vision_model.embeddings.patch_embedding.bias"]
    pixels = graph.add("Sub", graph.add("Div", pixels, np.array(127.5)), np.array(1.0))
    x = graph.fine_linear(pixels, kernel.reshape(len(kernel), -1), bias)
    return graph.add("Add", x, weights["vision_model.embeddings.position_embedding.weight"])


def _pooled(head: _Block, x: str, log_sizes: str) -> str:
    """The pooling head. Its query is fixed, so tokens can be averaged first and projected once."""
    graph, size = head.graph, head.size
    query, key, value = np.split(head.weights[f"{head.name}.attention.in_proj_weight"], 3)
    query_bias, _, value_bias = np.split(head.weights[f"{head.name}.attention.in_proj_bias"], 3)
    asked = query @ head.weights[f"{head.name}.probe"].ravel() + query_bias
    probes = (asked.reshape(-1, 1, HEAD_SIZE) @ key.reshape(-1, HEAD_SIZE, size))[:, 0]
    logits = graph.add("MatMul", x, probes.T / HEAD_SIZE**0.5)
    logits = graph.add("Add", graph.add("Transpose", logits, perm=[2, 0, 1]), log_sizes)
    means = graph.add("MatMul", graph.add("Softmax", logits), x)
    y = graph.add("MatMul", means, value.reshape(-1, HEAD_SIZE, size).transpose(0, 2, 1))
    y = graph.add("Add", graph.add("Reshape", y, np.array([1, 1, size])), value_bias)
    y = graph.linear(y, *head.parameters("attention.out_proj"))
    return head.plus_mlp(y, graph.linear, norm="layernorm")
