"""The default models' true shapes with random weights, which cost the true time and memory but say nothing sensible."""

import json
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import gguf
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file

from fastvoice.models import hub, llama_gguf
from fastvoice.models.onnx_graph import FLOAT, INT64, Graph
from fastvoice.models.weights import read_weights

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"  # it uses only the first rows, but all are scored
LAYERS, WIDTH, INNER, HEAD, HEADS, KV_HEADS, TOKENS = 28, 1024, 3072, 128, 16, 8, 151_936
QWEN3 = {
    "model_type": "qwen3",
    "num_hidden_layers": LAYERS,
    "hidden_size": WIDTH,
    "intermediate_size": INNER,
    "head_dim": HEAD,
    "num_attention_heads": HEADS,
    "num_key_value_heads": KV_HEADS,
    "vocab_size": TOKENS,
    "max_position_embeddings": 40_960,
    "rms_norm_eps": 1e-6,
    "rope_theta": 1e6,
}
_random = np.random.default_rng(0)


def _weights(*shape: int) -> NDArray[np.float32]:
    return _random.standard_normal(shape, np.float32) / np.float32(50)


def _qwen3_shapes() -> Iterator[tuple[str, tuple[int, ...]]]:
    yield from {"embed_tokens": (TOKENS, WIDTH), "norm": (WIDTH,)}.items()
    layer = {
        "input_layernorm": (WIDTH,),
        "self_attn.q_proj": (HEADS * HEAD, WIDTH),
        "self_attn.k_proj": (KV_HEADS * HEAD, WIDTH),
        "self_attn.v_proj": (KV_HEADS * HEAD, WIDTH),
        "self_attn.q_norm": (HEAD,),
        "self_attn.k_norm": (HEAD,),
        "self_attn.o_proj": (WIDTH, HEADS * HEAD),
        "post_attention_layernorm": (WIDTH,),
        "mlp.gate_proj": (INNER, WIDTH),
        "mlp.up_proj": (INNER, WIDTH),
        "mlp.down_proj": (WIDTH, INNER),
    }
    yield from ((f"layers.{index}.{name}", shape) for index in range(LAYERS) for name, shape in layer.items())


def qwen3_checkpoint(folder: Path) -> Path:
    folder.mkdir()
    weights = {f"model.{name}.weight": _weights(*shape).astype(np.float16) for name, shape in _qwen3_shapes()}
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(QWEN3))
    for file in hub.fetch(TOKENIZER, TOKENIZER, ["tokenizer.json", "tokenizer_config.json"]).glob("tokenizer*"):
        shutil.copyfile(file, folder / file.name)
    return folder


def qwen3_gguf(checkpoint: Path, file: Path) -> Path:
    writer = gguf.GGUFWriter(file, "qwen3")
    llama_gguf.add_shape(writer, QWEN3)
    writer.add_key_length(HEAD)
    writer.add_value_length(HEAD)
    llama_gguf.add_tokenizer(writer, checkpoint, TOKENS)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.QWEN3, LAYERS)
    for name, weight in read_weights(checkpoint).items():
        writer.add_tensor(names.get_name(f"model.{name}", (".weight",)) or name, weight)
    llama_gguf.write(writer)
    return file


def quantised(source: Path, form: str) -> Path:
    """By llama.cpp's own rules for a form such as Q4_K_M."""
    import llama_cpp

    options, target = llama_cpp.llama_model_quantize_default_params(), source.with_stem(form)
    options.ftype = gguf.LlamaFileType[f"MOSTLY_{form}"]
    if llama_cpp.llama_model_quantize(os.fsencode(source), os.fsencode(target), options):
        raise RuntimeError(f"llama.cpp could not make {form}")
    return target


class _FastConformer:
    """Parakeet 110M with its CTC head. Biases are left out."""

    LAYERS, WIDTH, HEADS, CHANNELS, KERNEL, BANDS, PIECES, POSITIONS = 17, 512, 8, 256, 9, 80, 1025, 9999

    def __init__(self) -> None:
        self.g = Graph()

    def linear(self, x: str, before: int = WIDTH, after: int = WIDTH) -> str:
        return self.g("MatMul", x, _weights(before, after))

    def norm(self, x: str) -> str:
        return self.g("LayerNormalization", x, np.ones(self.WIDTH, np.float32))

    def swish(self, x: str) -> str:
        return self.g("Mul", x, self.g("Sigmoid", x))

    def subsample(self, features: str) -> str:
        g, channels, halving = self.g, self.CHANNELS, {"strides": [2, 2], "pads": [1] * 4}
        x = g("Unsqueeze", g("Transpose", features, perm=[0, 2, 1]), [1])
        x = g("Relu", g("Conv", x, _weights(channels, 1, 3, 3), **halving))
        for _ in range(2):
            x = g("Conv", x, _weights(channels, 1, 3, 3), group=channels, **halving)
            x = g("Relu", g("Conv", x, _weights(channels, channels, 1, 1)))
        flat = channels * self.BANDS // 8
        return self.linear(g("Reshape", g("Transpose", x, perm=[0, 2, 1, 3]), [1, -1, flat]), before=flat)

    def feed_forward(self, x: str) -> str:
        return self.linear(self.swish(self.linear(x, after=4 * self.WIDTH)), before=4 * self.WIDTH)

    def attend(self, x: str, positions: str) -> str:
        g = self.g

        def heads(source: str, order: list[int]) -> str:
            split = g("Reshape", self.linear(source), [1, -1, self.HEADS, self.WIDTH // self.HEADS])
            return g("Transpose", split, perm=order)

        queries = heads(x, [0, 2, 1, 3])
        by_place = g("Slice", g("MatMul", queries, heads(positions, [0, 2, 3, 1])), [0], g.length(x, 1), [3])
        scores = g("Add", g("MatMul", queries, heads(x, [0, 2, 3, 1])), by_place)
        mixed = g("MatMul", g("Softmax", scores), heads(x, [0, 2, 1, 3]))
        return self.linear(g("Reshape", g("Transpose", mixed, perm=[0, 2, 1, 3]), [1, -1, self.WIDTH]))

    def convolve(self, x: str) -> str:
        g, width = self.g, self.WIDTH
        both = g("Conv", g("Transpose", x, perm=[0, 2, 1]), _weights(2 * width, width, 1))
        value, gate = g.several(2, "Split", both, axis=1)
        gated = g("Mul", value, g("Sigmoid", gate))
        x = g("Conv", gated, _weights(width, 1, self.KERNEL), group=width, pads=[self.KERNEL // 2] * 2)
        return g("Transpose", g("Conv", self.swish(x), _weights(width, width, 1)), perm=[0, 2, 1])

    def graph(self) -> bytes:
        g = self.g
        x = self.subsample(g.input("audio_signal", FLOAT, 3))
        g.input("length", INT64, 1)
        positions = g("Slice", _weights(1, self.POSITIONS, self.WIDTH), [1], g("Mul", g.length(x, 1), 2), [1])
        for _ in range(self.LAYERS):
            x = g("Add", x, self.feed_forward(self.norm(x)))
            x = g("Add", x, self.attend(self.norm(x), positions))
            x = g("Add", x, self.convolve(self.norm(x)))
            x = self.norm(g("Add", x, self.feed_forward(self.norm(x))))
        g.output("logprobs", g("LogSoftmax", self.linear(x, after=self.PIECES)), 3)
        return g.serialise({"normalize_type": "per_feature"})


def parakeet(folder: Path) -> Path:
    folder.mkdir()
    (folder / "model.onnx").write_bytes(_FastConformer().graph())
    (folder / "tokens.txt").write_text("".join(f"a {number}\n" for number in range(_FastConformer.PIECES)))
    return folder


def parakeet_in_integers(source: Path, folder: Path) -> Path:
    """As sherpa-onnx makes its 8-bit files."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    folder.mkdir()
    shutil.copy(source / "tokens.txt", folder)
    quantize_dynamic(source / "model.onnx", folder / "model.int8.onnx", weight_type=QuantType.QUInt8)
    return folder
