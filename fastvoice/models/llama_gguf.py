"""Convert a Llama-architecture checkpoint into a Q8_0 GGUF file for llama.cpp."""

from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from fastvoice.models.weights import read_json, read_weights
from stages.support.errors import BadInput

Q8 = gguf.GGMLQuantizationType.Q8_0


def _interleave(weight: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates the two halves of a head; llama.cpp rotates neighbouring pairs."""
    return weight.reshape(heads, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))


def add_tokenizer(writer: gguf.GGUFWriter, source: Path, size: int) -> None:
    tokenizer = read_json(source / "tokenizer.json")
    added = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    pieces = {number: piece for piece, number in tokenizer["model"]["vocab"].items()} | added
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([pieces.get(number, f"[PAD{number}]") for number in range(size)])
    writer.add_token_types([gguf.TokenType.CONTROL if n in added else gguf.TokenType.NORMAL for n in range(size)])
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer, quiet=True)


def write(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def convert(source: Path, target: Path) -> None:
    config = read_json(source / "config.json")
    splits_digits = "Digits" in str(read_json(source / "tokenizer.json")["pre_tokenizer"])
    if config.get("model_type") != "llama" or config.get("rope_scaling") or not splits_digits:
        raise BadInput("only SmolLM2-style checkpoints convert for llama.cpp; name a GGUF build of this model")
    writer = gguf.GGUFWriter(target / "model-Q8_0.gguf", "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    add_shape(writer, config)
    add_tokenizer(writer, source, config["vocab_size"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weight in read_weights(source).items():
        if name.endswith("q_proj.weight"):
            weight = _interleave(weight, config["num_attention_heads"])
        elif name.endswith("k_proj.weight"):
            weight = _interleave(weight, config["num_key_value_heads"])
        renamed = names.get_name(name if name.startswith("lm_head") else f"model.{name}", (".weight",))
        if renamed is None:
            raise BadInput(f"cannot convert the tensor {name}; name a GGUF build of this model")
        if weight.ndim == 1:
            writer.add_tensor(renamed, weight)
        else:
            writer.add_tensor(renamed, gguf.quants.quantize(weight, Q8), raw_dtype=Q8)
    write(writer)
