"""Cut a Piper voice in two at the vocoder's input, so that the vocoder can run in windows."""

import shutil
from pathlib import Path

import onnx
import onnxruntime
from onnx.utils import Extractor

from stages.support.errors import BadInput


def _save_simplified(model: onnx.ModelProto, path: Path) -> None:
    """Fold constants now: with thousands of nodes, doing so takes most of a stage's start-up."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])


def convert(source: Path, target: Path) -> None:
    description = source.with_name(f"{source.name}.json")
    if not description.exists():
        raise BadInput(f"a Piper voice needs {description.name} beside it")
    shutil.copyfile(description, target / "voice.json")
    model = onnx.load(source)
    inputs = [value.name for value in model.graph.input]
    cuts = [node.input[0] for node in model.graph.node if "dec.conv_pre.weight" in node.input]
    if len(cuts) != 1 or "sid" in inputs:  # with several speakers, the vocoder has a second input
        _save_simplified(model, target / "front.onnx")
        return
    model.graph.value_info.append(onnx.helper.make_tensor_value_info(cuts[0], onnx.TensorProto.FLOAT, [1, None, None]))
    parts = Extractor(model)
    _save_simplified(parts.extract_model(inputs, cuts), target / "front.onnx")
    _save_simplified(parts.extract_model(cuts, [model.graph.output[0].name]), target / "vocoder.onnx")
