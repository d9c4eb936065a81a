"""Convert a Llama or Qwen3 checkpoint into a graph of integer products, for ONNX Runtime.

Those products give a whole row of activations one scale, which a language model's few huge channels would ruin.
So every row is first rotated, which spreads them over the others, and the weights are rotated to match
(QuaRot, Ashkboos and others, 2024).
"""

import shutil
from pathlib import Path

import msgspec
import numpy as np
from gguf import SpecialVocab
from numpy.typing import NDArray
from scipy.linalg import hadamard
from scipy.stats import ortho_group

from fastvoice.models.checkpoints import suits_onnx_runtime
from fastvoice.models.onnx_graph import FLOAT, INT32, INT64, Graph
from fastvoice.models.weights import read_json, read_weights
from stages.llm.onnx_engine import GRAPH_FILE, SPECIAL_FILE, Special
from stages.support.errors import BadInput

BLOCK = 64  # channels that are rotated together, where the rotation cannot be folded into weights

Matrix = NDArray[np.float32]


class _Model:
    def __init__(self, folder: Path) -> None:
        self.config = config = read_json(folder / "config.json")
        self.weights = read_weights(folder)
        self.width = config["hidden_size"]
        self.heads, self.kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self.head_width = config.get("head_dim") or self.width // self.heads
        self.rotation: Matrix = ortho_group.rvs(self.width, random_state=0).astype(np.float32)  # of the residual
        self.g = Graph()

    def norm(self, x: str, scale: Matrix) -> str:
        return self.g("SimplifiedLayerNormalization", x, scale, epsilon=self.config["rms_norm_eps"])

    def from_residual(self, x: str, norm: str, *names: str) -> str:
        """The products with these weights, side by side."""
        weight = np.vstack([self.weights[f"{name}.weight"] for name in names]) * self.weights[f"{norm}.weight"]
        return self.g.in_integers(self.norm(x, np.ones(self.width, np.float32)), weight @ self.rotation)

    def to_residual(self, x: str, name: str) -> str:
        g, weight = self.g, self.weights[f"{name}.weight"]
        columns = weight.shape[1]
        size = int(np.gcd(BLOCK, columns))
        rotation = (hadamard(size) / np.sqrt(size)).astype(np.float32)
        rotated = g("Reshape", g("MatMul", g("Reshape", x, [-1, size]), rotation), [1, -1, columns])
        return g.scaled_by_position(
            rotated, self.rotation.T @ (weight.reshape(-1, size) @ rotation).reshape(-1, columns)
        )

    def with_normed_heads(self, projected: str, name: str) -> str:
        """As Qwen3 has its queries and keys."""
        g = self.g
        widths = [heads * self.head_width for heads in (self.heads, self.kv_heads, self.kv_heads)]
        parts = g.several(3, "Split", projected, widths, axis=2)
        for index, part in enumerate("qk"):
            by_head = g("Reshape", parts[index], [-1, self.head_width])
            normed = self.norm(by_head, self.weights[f"{name}.{part}_norm.weight"])
            parts[index] = g("Reshape", normed, [1, -1, widths[index]])
        return g("Concat", *parts, axis=2)

    def attend(self, x: str, index: int, positions: list[str]) -> str:
        g, name = self.g, f"layers.{index}.self_attn"
        projected = self.from_residual(x, f"layers.{index}.input_layernorm", *(f"{name}.{p}_proj" for p in "qkv"))
        if f"{name}.q_norm.weight" in self.weights:
            projected = self.with_normed_heads(projected, name)
        past = [g.input(f"past{2 * index + part}", FLOAT, 4) for part in (0, 1)]
        shape = {"num_heads": self.heads, "kv_num_heads": self.kv_heads, "do_rotary": 1}
        operands = projected, "", "", *past, *positions
        mixed, *present = g.several(3, "GroupQueryAttention", *operands, **shape, domain="com.microsoft")
        for part, cache in enumerate(present):
            g.output(f"present{2 * index + part}", cache, 4)
        return self.to_residual(mixed, f"{name}.o_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        g = self.g
        both = self.from_residual(
            x, f"{layer}.post_attention_layernorm", f"{layer}.mlp.gate_proj", f"{layer}.mlp.up_proj"
        )
        gate, up = g.several(2, "Split", both, axis=2)
        gated = g("Mul", g("QuickGelu", gate, alpha=1.0, domain="com.microsoft"), up)  # with that alpha it is SiLU
        return self.to_residual(gated, f"{layer}.mlp.down_proj")

    def graph(self) -> bytes:
        g, config = self.g, self.config
        embeddings = (self.weights["embed_tokens.weight"] @ self.rotation).astype(np.float16)
        x = g("Cast", g("Gather", embeddings, g.input("tokens", INT64, 2)), to=FLOAT)
        length = g.input("length", INT32, 1)  # of the cache, with these tokens
        positions = [g("Sub", length, np.ones(1, np.int32)), length, g.input("cos", FLOAT, 2), g.input("sin", FLOAT, 2)]
        for index in range(config["num_hidden_layers"]):
            x = g("Add", x, self.attend(x, index, positions))
            x = g("Add", x, self.feed_forward(x, f"layers.{index}"))
        x = g("Gather", x, g.input("scored", INT64, 1), axis=1)
        head = "lm_head" if "lm_head.weight" in self.weights else "embed_tokens"
        g.output("logits", self.from_residual(x, "norm", head), 3)
        theta = config.get("rope_parameters", config).get("rope_theta", 10_000)
        about = {"layers": config["num_hidden_layers"], "kv_heads": self.kv_heads, "head_width": self.head_width}
        return g.serialise(about | {"rope_theta": theta, "scores": len(embeddings)})


def _special(source: Path) -> Special:
    vocabulary = SpecialVocab(source)
    generation = source / "generation_config.json"
    endings = read_json(generation).get("eos_token_id", []) if generation.exists() else []
    ids, template = vocabulary.special_token_ids, vocabulary.chat_template
    return Special(
        template if isinstance(template, str) else "", ids.get("bos"), [ids["eos"], *np.ravel(endings).tolist()]
    )


def convert(source: Path, target: Path) -> None:
    if not suits_onnx_runtime(source):
        raise BadInput("ONNX Runtime runs only Llama and Qwen3 checkpoints of up to 2 GB; set llm.engine=auto")
    (target / GRAPH_FILE).write_bytes(_Model(source).graph())
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    (target / SPECIAL_FILE).write_bytes(msgspec.json.encode(_special(source)))
