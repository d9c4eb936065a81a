"""A small builder for ONNX graphs, so that a model reads like its forward pass."""

import itertools
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

FLOAT, INT32, INT64 = onnx.TensorProto.FLOAT, onnx.TensorProto.INT32, onnx.TensorProto.INT64

Operand = str | int | float | list[int] | NDArray[Any]


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []
        self._names = (f"t{number}" for number in itertools.count())

    def input(self, name: str, kind: int, rank: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))
        return name

    def optional_input(self, name: str, default: list[int]) -> str:
        """Callers that do not know of it never see it."""
        self._constants.append(numpy_helper.from_array(np.array(default), name))
        return self.input(name, INT64, 1)

    def output(self, name: str, value: str, rank: int, kind: int = FLOAT) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, kind, [None] * rank))

    def __call__(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """Add one node and return the name of its result."""
        return self.several(1, operator, *operands, **attributes)[0]

    def several(self, count: int, operator: str, *operands: Operand, **attributes: Any) -> list[str]:
        """The same, for a node with this many results."""
        results = list(itertools.islice(self._names, count))
        inputs = [self._name(operand) for operand in operands]
        self._nodes.append(helper.make_node(operator, inputs, results, **attributes))
        return results

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self._constants.append(numpy_helper.from_array(array, next(self._names)))
        return self._constants[-1].name

    def length(self, value: str, axis: int) -> str:
        return self("Shape", value, start=axis, end=axis + 1)

    def gelu(self, value: str) -> str:
        return self("Gelu", value, domain="com.microsoft")

    def linear(self, value: str, weight: NDArray[np.float32], bias: NDArray[np.float32] | None) -> str:
        """`value @ weight.T + bias` in integers."""
        rows, columns = weight.shape
        # A feed-forward layer's wide activations have outliers that would crush a shared scale.
        product = (self.scaled_by_position if columns > rows else self.in_integers)(value, weight)
        return product if bias is None else self("Add", product, bias)

    def in_integers(self, value: str, weight: NDArray[np.float32]) -> str:
        # AVX2 adds each two neighbouring products in 16 bits, so the sum of their weights must fit in 8 too.
        pairs = np.add.reduceat(weight, range(0, weight.shape[1], 2), axis=1)
        scales = np.abs(np.hstack([weight, pairs])).max(axis=1, initial=1e-12) / 127
        levels = np.round(weight.T / scales).astype(np.int8)
        return self("DynamicQuantizeMatMul", value, levels, scales, domain="com.microsoft")

    def scaled_by_position(self, value: str, weight: NDArray[np.float32]) -> str:
        peaks = self("Max", self("ReduceMax", value, axes=[-1]), 1e-3)
        return self("Mul", self.in_integers(self("Div", value, peaks), weight), peaks)

    def serialise(self, metadata: dict[str, object] | None = None) -> bytes:
        graph = helper.make_graph(self._nodes, "graph", self._inputs, self._outputs, self._constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=operators, ir_version=8)
        helper.set_model_props(model, {key: str(value) for key, value in (metadata or {}).items()})
        return bytes(model.SerializeToString())
