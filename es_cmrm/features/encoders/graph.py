"""The parts of a transformer as ONNX nodes. Nothing here needs PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from es_cmrm.features.encoders.encoder import HEAD_SIZE, SIGN_BYTES

Weights = Mapping[str, NDArray[np.float32]]
type Steps = Callable[[NDArray[Any]], NDArray[Any]]

RUNTIME = "com.microsoft"


def seven_bits(weight: NDArray[Any]) -> NDArray[Any]:
    """(outputs,) steps for (outputs, inputs) weights, which no processor overflows with.

    Without VNNI, two neighbouring products are added in 16 bits: 255·(w₁ + w₂) must fit.
    """
    steps: NDArray[Any] = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 63
    return steps


def eight_bits_a_pair(weight: NDArray[Any]) -> NDArray[Any]:
    """The finest such steps: a weight may be large wherever its neighbour is small."""
    sums = weight[:, ::2] + weight[:, 1::2]
    peaks = np.maximum(np.abs(weight).max(axis=1), np.abs(sums).max(axis=1))
    steps: NDArray[Any] = np.maximum(peaks, 1e-12) / 127
    return steps


class Graph:
    """Collects nodes. An input is the name of an earlier output, or a constant array.

    With `steps`, which says how finely weights are rounded, linear layers are in int8.
    """

    def __init__(self, dtype: type[np.floating[Any]], steps: Steps | None = None) -> None:
        self.dtype, self.steps = np.dtype(dtype), steps
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        array = array.astype(self.dtype) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def cast(self, x: str, dtype: np.dtype[Any]) -> str:
        return self.add("Cast", x, to=helper.np_dtype_to_tensor_dtype(dtype))

    def unrounded_linear(self, x: str, weight: NDArray[Any], bias: NDArray[Any]) -> str:
        return self.add("Add", self.add("MatMul", x, weight.T), bias)

    def linear(self, x: str, weight: NDArray[Any], bias: NDArray[Any]) -> str:
        if self.steps is None:
            return self.unrounded_linear(x, weight, bias)
        scale = self.steps(weight)
        levels = np.rint(weight.T / scale).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", x, levels, scale, "", bias, domain=RUNTIME)

    def fine_linear(self, x: str, weight: NDArray[Any], bias: NDArray[Any]) -> str:
        """With twice the bits for each weight: a second product makes up the first's rounding."""
        if self.steps is None:
            return self.unrounded_linear(x, weight, bias)
        steps = self.steps(weight)[:, None]
        rest = self.linear(x, weight - np.rint(weight / steps) * steps, np.zeros_like(bias))
        return self.add("Add", self.linear(x, weight, bias), rest)

    def linear_by_token(self, x: str, weight: NDArray[Any], bias: NDArray[Any]) -> str:
        """With a scale for each token, where one token's huge values would round the rest to 0."""
        peaks = self.add("Max", self.add("ReduceMax", x, np.array([2])), np.ones(1))
        product = self.linear(self.add("Div", x, peaks), weight, np.zeros_like(bias))
        return self.add("Add", self.add("Mul", product, peaks), bias)

    def norm(self, x: str, weights: Weights, name: str) -> str:
        scale, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        return self.add("LayerNormalization", x, scale, bias, epsilon=1e-6)

    def columns(self, x: str, start: int, end: int, axis: int = 2) -> str:
        return self.add("Slice", x, np.array([start]), np.array([end]), np.array([axis]))

    def thirds(self, x: str, size: int) -> list[str]:
        """The queries, keys and values that lie side by side in (1, tokens, 3·size)."""
        return [self.columns(x, part * size, (part + 1) * size) for part in range(3)]

    def attend(self, projections: Sequence[str], size: int, bias: str = "") -> str:
        """Attention, from queries, keys and values. bias: (1, 1, queries, keys), on the logits."""
        inputs = [*projections, "", "", bias] if bias else projections
        return self.add("MultiHeadAttention", *inputs, num_heads=size // HEAD_SIZE, domain=RUNTIME)

    def serialised(self, inputs: list[ValueInfoProto], outputs: list[str]) -> bytes:
        declared = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs]
        model = helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs, declared, self.constants),
            opset_imports=[helper.make_opsetid("", 18), helper.make_opsetid(RUNTIME, 1)],
            ir_version=9,
        )
        return bytes(model.SerializeToString())


def rotation(size: int) -> NDArray[Any]:
    """(size, 256) orthonormal directions. The legacy generator's stream is frozen for good."""
    directions, triangle = np.linalg.qr(np.random.RandomState(0).randn(size, 8 * SIGN_BYTES))
    signed: NDArray[Any] = directions * np.sign(np.diag(triangle))
    return signed
