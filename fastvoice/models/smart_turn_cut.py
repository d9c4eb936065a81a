"""Let Smart Turn judge less than its 8 s of sound, at a cost in proportion."""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

POSITIONS = 400  # of 20 ms each


def convert(source: Path, target: Path) -> None:
    """A model that is built in another way is kept as it is."""
    model = onnx.load(source)
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    tables = [name for name in constants if name.endswith("embed_positions.weight")]
    lengths = [name for name, value in constants.items() if value.dtype == np.int64 and value.tolist() == [POSITIONS]]
    if len(tables) == len(lengths) == 1:
        _follow_input_length(model.graph, tables[0], lengths[0])
    onnx.save(model, target / "smart-turn.onnx")


def _follow_input_length(graph: onnx.GraphProto, table: str, length: str) -> None:
    """The sound keeps the last positions, which is where the model has learnt to find an ending."""
    replacements = {table: "cut.table", length: "cut.length"}
    for node in graph.node:
        node.input[:] = [replacements.get(name, name) for name in node.input]
    graph.initializer.append(numpy_helper.from_array(np.array([2]), "cut.stride"))
    features = graph.input[0]
    added = [
        helper.make_node("Shape", [features.name], ["cut.frames"], start=2),
        helper.make_node("Div", ["cut.frames", "cut.stride"], ["cut.length"]),
        helper.make_node("Sub", [length, "cut.length"], ["cut.first"]),
        helper.make_node("Slice", [table, "cut.first", length], ["cut.table"]),
    ]
    for node in reversed(added):
        graph.node.insert(0, node)
    features.type.tensor_type.shape.dim[2].dim_param = "frames"
    del graph.value_info[:]  # they state the old length
