"""Which engine runs a language model's checkpoint best on this machine."""

import json
from pathlib import Path

from fastvoice.config import APPLE_SILICON
from fastvoice.models.processors import llama_is_built_for_a_gpu
from stages.support.errors import BadInput

MOST_ONNX_BYTES = 2 * 10**9  # of 16-bit weights. Converting takes several times as much memory.


def suits_onnx_runtime(folder: Path) -> bool:
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except ValueError as error:
        raise BadInput(f"llm.model: cannot read {folder / 'config.json'}: {error}") from error
    has_extras = any(map(config.get, ("rope_scaling", "attention_bias", "mlp_bias", "quantization")))
    has_extras |= config.get("rope_parameters", {}).get("rope_type", "default") != "default"
    is_small = sum(file.stat().st_size for file in folder.glob("*.safetensors")) <= MOST_ONNX_BYTES
    return config.get("model_type") in ("llama", "qwen3") and is_small and not has_extras


def best_engine(folder: Path, kv_q8: bool) -> str:
    if APPLE_SILICON:
        return "mlx-lm"
    return "onnxruntime" if suits_onnx_runtime(folder) and not (kv_q8 or llama_is_built_for_a_gpu()) else "llama.cpp"
