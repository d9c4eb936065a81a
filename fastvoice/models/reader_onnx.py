"""Convert a RoBERTa checkpoint that answers questions with spans, for ONNX Runtime."""

import shutil
from pathlib import Path

import numpy as np

from fastvoice.models.onnx_graph import FLOAT, INT64, Graph
from fastvoice.models.weights import read_json, read_weights
from stages.support.errors import BadInput
from stages.text.spans import GRAPH_FILE, MOST_TOKENS, TOKENIZER_FILE


class _Model:
    def __init__(self, folder: Path) -> None:
        self.config = read_json(folder / "config.json")
        if self.config.get("architectures") != ["RobertaForQuestionAnswering"]:
            raise BadInput("knowledge.reader must be a RobertaForQuestionAnswering checkpoint")
        self.weights = {name.removeprefix("roberta."): weight for name, weight in read_weights(folder).items()}
        self.g = Graph()

    def linear(self, x: str, name: str) -> str:
        return self.g.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def norm(self, x: str, name: str) -> str:
        scale, shift = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self.g("LayerNormalization", x, scale, shift, epsilon=self.config["layer_norm_eps"])

    def embedded(self, tokens: str) -> str:
        g = self.g
        by_word, by_place, by_type = (
            self.weights[f"embeddings.{kind}_embeddings.weight"] for kind in ("word", "position", "token_type")
        )
        places = by_place[self.config["pad_token_id"] + 1 :][:MOST_TOKENS] + by_type[0]
        words = g("Cast", g("Gather", by_word.astype(np.float16), tokens), to=FLOAT)
        return self.norm(g("Add", words, g("Slice", places, [0], g.length(tokens, 1))), "embeddings")

    def layer(self, x: str, name: str) -> str:
        g = self.g
        parts = [self.linear(x, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        mixed = g("MultiHeadAttention", *parts, num_heads=self.config["num_attention_heads"], domain="com.microsoft")
        x = self.norm(g("Add", x, self.linear(mixed, f"{name}.attention.output.dense")), f"{name}.attention.output")
        wide = g.gelu(self.linear(x, f"{name}.intermediate.dense"))
        return self.norm(g("Add", x, self.linear(wide, f"{name}.output.dense")), f"{name}.output")

    def graph(self) -> bytes:
        g = self.g
        x = self.embedded(g.input("tokens", INT64, 2))
        for index in range(self.config["num_hidden_layers"]):
            x = self.layer(x, f"encoder.layer.{index}")
        scores = g("MatMul", x, np.ascontiguousarray(self.weights["qa_outputs.weight"].T))
        g.output("scores", g("Add", scores, self.weights["qa_outputs.bias"]), 3)  # of each token, as start and as end
        return g.serialise()


def convert(source: Path, target: Path) -> None:
    (target / GRAPH_FILE).write_bytes(_Model(source).graph())
    shutil.copyfile(source / TOKENIZER_FILE, target / TOKENIZER_FILE)
