"""Convert a Whisper checkpoint into the two graphs that sherpa-onnx runs.

Whisper was trained on windows padded to 30 s, and repeats itself when the padding is missing.
Encoding the padding costs ten times what a question does, yet its states hardly depend on the
speech. So they are computed once, here, and stored in the graph as a few averaged "silence" keys
and values that every attention layer sees after the real audio.
"""

import base64
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from fastvoice.models.onnx_graph import FLOAT, INT64, Graph
from fastvoice.models.weights import read_json, read_weights

POSITIONS = 1500  # of 20 ms each
SPAN = 10  # positions averaged into one stored key
# Real padding, in frames of 10 ms, in which the encoder sees the speech stop. With too little, the decoder ends before
# the last words. English-only models need less of it.
PADDING_FRAMES, MULTILINGUAL_PADDING_FRAMES = 40, 110
SILENT_MEL = -0.7

Silence = list[NDArray[np.float32]]


class _Whisper:
    def __init__(self, folder: Path) -> None:
        self.config = read_json(folder / "config.json")
        self.generation = read_json(folder / "generation_config.json")
        self.weights = read_weights(folder)
        self.heads = self.config["encoder_attention_heads"]
        self.width = self.config["d_model"]
        self.g = Graph()

    def linear(self, x: str, name: str) -> str:
        return self.g.linear(x, self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        return self.g("LayerNormalization", x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def project(self, x: str, name: str) -> str:
        """(1, time, width) to (1, heads, time, head width)."""
        split = self.g("Reshape", self.linear(x, name), [1, -1, self.heads, self.width // self.heads])
        return self.g("Transpose", split, perm=[0, 2, 1, 3])

    def attend(self, x: str, name: str, keys: str, values: str, bias: str | None) -> str:
        g, scale = self.g, (self.width // self.heads) ** -0.5
        queries = self.project(x, f"{name}.q_proj")
        scores = g("FusedMatMul", queries, keys, transB=1, alpha=scale, domain="com.microsoft")
        mixed = g("MatMul", g("Softmax", g("Add", scores, bias) if bias else scores), values)
        merged = g("Reshape", g("Transpose", mixed, perm=[0, 2, 1, 3]), [1, -1, self.width])
        return self.linear(merged, f"{name}.out_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        hidden = self.g.gelu(self.linear(self.norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
        return self.g("Add", x, self.linear(hidden, f"{layer}.fc2"))

    def silence_bias(self, heard: str) -> str:
        """Each stored key counts once for every position of its span that lies past the audio."""
        g = self.g
        ends = np.arange(SPAN, POSITIONS + 1, SPAN, dtype=np.float32)
        counts = g("Clip", g("Sub", ends, g("Cast", heard, to=FLOAT)), 1e-20, float(SPAN))
        return g("Concat", g("ConstantOfShape", heard), g("Log", counts), axis=0)

    def encode(self, mel: str, silence: Silence | None) -> list[str]:
        """Every layer's keys and values: the encoder's own, then those the decoder attends to."""
        g, states = self.g, list[str]()

        def keys_and_values(x: str, name: str) -> list[str]:
            for part in "k_proj", "v_proj":
                state = self.project(x, f"{name}.{part}")
                states.append(g("Concat", state, silence[len(states)], axis=2) if silence else state)
            return states[-2:]

        x = mel
        for stride in 1, 2:
            weight, offset = (self.weights[f"encoder.conv{stride}.{part}"] for part in ("weight", "bias"))
            x = g.gelu(g("Conv", x, weight, offset, pads=[1, 1], strides=[stride]))
        heard = g.length(x, 2)
        positions = g("Slice", self.weights["encoder.embed_positions.weight"], [0], heard, [0])
        x = g("Add", g("Transpose", x, perm=[0, 2, 1]), positions)
        bias = self.silence_bias(heard) if silence else None
        for index in range(self.config["encoder_layers"]):
            layer = f"encoder.layers.{index}"
            normed = self.norm(x, f"{layer}.self_attn_layer_norm")
            keys, values = keys_and_values(normed, f"{layer}.self_attn")
            x = self.feed_forward(g("Add", x, self.attend(normed, f"{layer}.self_attn", keys, values, bias)), layer)
        x = self.norm(x, "encoder.layer_norm")
        for index in range(self.config["decoder_layers"]):
            keys_and_values(x, f"decoder.layers.{index}.encoder_attn")
        return states

    def silence(self) -> Silence:
        g = self.g = Graph()
        for index, state in enumerate(self.encode(g.input("mel", FLOAT, 3), None)):
            g.output(f"state{index}", state, 4)
        mel = np.full((1, self.config["num_mel_bins"], 2 * POSITIONS), SILENT_MEL, np.float32)
        states = onnxruntime.InferenceSession(g.serialise()).run(None, {"mel": mel})
        return [state.reshape(1, self.heads, POSITIONS // SPAN, SPAN, -1).mean(axis=3) for state in states]

    def encoder(self) -> bytes:
        silence = self.silence()
        g = self.g = Graph()
        # sherpa-onnx appends a frame of zeros, which is not what silence looks like to Whisper.
        mel = g("Slice", g.input("mel", FLOAT, 3), [0], [-1], [2])
        floor = g("Sub", g("ReduceMax", mel, keepdims=0), 2.0)
        padding = MULTILINGUAL_PADDING_FRAMES if self.generation.get("is_multilingual") else PADDING_FRAMES
        mel = g("Slice", g("Pad", mel, [0, 0, 0, 0, 0, padding], floor), [0], [2 * POSITIONS], [2])
        cross = self.encode(mel, silence)[2 * self.config["encoder_layers"] :]
        g.output("n_layer_cross_k", g("Concat", *cross[0::2], axis=0), 4)
        g.output("n_layer_cross_v", g("Concat", *cross[1::2], axis=0), 4)
        return g.serialise(self.metadata())

    def decoder(self) -> bytes:
        g = self.g = Graph()
        tokens = g.input("tokens", INT64, 2)
        past = [g.input(f"in_n_layer_self_{part}_cache", FLOAT, 4) for part in "kv"]
        cross = [g.input(f"n_layer_cross_{part}", FLOAT, 4) for part in "kv"]
        offset = g.input("offset", INT64, 1)
        end = g("Add", offset, g.length(tokens, 1))
        embeddings, context = self.weights["decoder.embed_tokens.weight"], self.config["max_target_positions"]
        x = g("Cast", g("Gather", embeddings.astype(np.float16), tokens), to=FLOAT)
        x = g("Add", x, g("Slice", self.weights["decoder.embed_positions.weight"], offset, end, [0]))
        future = np.triu(np.full((context, context), -1e9, np.float32), 1)
        mask = g("Slice", future, g("Concat", offset, [0], axis=0), g("Concat", end, end, axis=0))
        bias = self.silence_bias(g("Sub", g.length(cross[0], 2), [POSITIONS // SPAN]))
        # The caches arrive as zeros in sherpa-onnx's layout, and from then on in ours.
        layers = self.config["decoder_layers"]
        shape = [layers, self.heads, -1, self.width // self.heads]
        past = [g("Slice", g("Reshape", cache, shape), [0], offset, [2]) for cache in past]
        present: list[str] = []
        for index in range(layers):
            layer = f"decoder.layers.{index}"
            normed = self.norm(x, f"{layer}.self_attn_layer_norm")
            for cache, part in zip(past, "kv", strict=True):
                fresh = self.project(normed, f"{layer}.self_attn.{part}_proj")
                present.append(g("Concat", g("Gather", cache, [index]), fresh, axis=2))
            x = g("Add", x, self.attend(normed, f"{layer}.self_attn", present[-2], present[-1], mask))
            keys, values = (g("Gather", states, [index]) for states in cross)
            normed = self.norm(x, f"{layer}.encoder_attn_layer_norm")
            x = g("Add", x, self.attend(normed, f"{layer}.encoder_attn", keys, values, bias))
            x = self.feed_forward(x, layer)
        # Scores cost more than all the layers do, and nobody wants those of a prompt.
        x = g("Slice", x, g.optional_input("first_scored", [0]), [context], [1])
        x = self.norm(x, "decoder.layer_norm")
        suppressed = np.zeros(len(embeddings), np.float32)
        suppressed[self.generation["eos_token_id"] + 1 :] = -1e9
        suppressed[self.generation.get("suppress_tokens") or []] = -1e9
        g.output("logits", g.linear(x, embeddings, suppressed), 3)
        g.output("out_n_layer_self_k_cache", g("Concat", *present[0::2], axis=0), 4)
        g.output("out_n_layer_self_v_cache", g("Concat", *present[1::2], axis=0), 4)
        # sherpa-onnx takes these three back as outputs.
        g.output("out_n_layer_cross_k", cross[0], 4)
        g.output("out_n_layer_cross_v", cross[1], 4)
        g.output("out_offset", offset, 1, INT64)
        return g.serialise()

    def metadata(self) -> dict[str, Any]:
        generation = self.generation
        start, no_timestamps = generation["decoder_start_token_id"], generation["no_timestamps_token_id"]
        languages = generation.get("lang_to_id", {}) if generation.get("is_multilingual") else {}
        transcribe = no_timestamps - 4
        return {
            "model_type": "whisper-converted",
            "n_mels": self.config["num_mel_bins"],
            "n_vocab": self.config["vocab_size"],
            "n_text_ctx": self.config["max_target_positions"],
            "n_text_state": self.width,
            "n_text_layer": self.config["decoder_layers"],
            "sot": start,
            "eot": generation["eos_token_id"],
            "blank_id": 220,
            "sot_sequence": f"{start},{languages['<|en|>']},{transcribe}" if languages else start,
            "sot_prev": no_timestamps - 2,
            "no_speech": no_timestamps - 1,
            "no_timestamps": no_timestamps,
            "transcribe": transcribe,
            "translate": transcribe - 1,
            "is_multilingual": int(bool(languages)),
            "all_language_tokens": ",".join(map(str, languages.values())),
            "all_language_codes": ",".join(code.strip("<|>") for code in languages),
        }


def _token_table(folder: Path) -> str:
    # Byte-level BPE writes each unprintable byte as a character from U+0100 on.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable} | {chr(256 + n): byte for n, byte in enumerate(others)}
    vocabulary = read_json(folder / "tokenizer.json")["model"]["vocab"]
    return "".join(
        f"{base64.b64encode(bytes(byte_of[letter] for letter in token)).decode()} {number}\n"
        for token, number in vocabulary.items()
        if token
    )


def convert(source: Path, target: Path) -> None:
    whisper = _Whisper(source)
    (target / "whisper-encoder.onnx").write_bytes(whisper.encoder())
    (target / "whisper-decoder.onnx").write_bytes(whisper.decoder())
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    (target / "tokens.txt").write_text(_token_table(source))
