"""Greedy decoding of a converted Whisper, straight on ONNX Runtime.

sherpa-onnx runs the same graphs, but spends longer on its spectrogram than the encoder takes, and
cannot check the previous pass's words in one batch.
"""

import base64
from pathlib import Path

import numpy as np

from stages.audio import RATE_HZ, Samples
from stages.errors import BadInput
from stages.mel import WINDOW, log_mel
from stages.onnx_session import open_session

MOST_TOKENS_PER_S = 8
_OUTPUTS = ["logits", "out_n_layer_self_k_cache", "out_n_layer_self_v_cache"]


def _loop_length(tokens: list[int]) -> int:
    """How many of the last tokens only repeat the ones before, once that looks like a loop."""
    for period in range(1, 13):
        repeats = 8 if period < 3 else 3
        if tokens[-period * repeats :] == tokens[-period:] * repeats:
            return period * (repeats - 1)
    return 0


class OnnxWhisper:
    def __init__(self, folder: Path, language: str, threads: int) -> None:
        import onnxruntime

        if not self.can_run(folder):
            raise BadInput("stt.engine=onnxruntime runs only Whisper checkpoints; set stt.engine=auto")
        self._encoder = open_session(folder / "whisper-encoder.onnx", threads)
        self._decoder = open_session(folder / "whisper-decoder.onnx", threads)
        self._lazily = onnxruntime.RunOptions()
        self._lazily.only_execute_path_to_fetches = True
        about = self._encoder.get_modelmeta().custom_metadata_map
        self._bands, self._end = int(about["n_mels"]), int(about["eot"])
        self._opening = [*map(int, about["sot_sequence"].split(",")), int(about["no_timestamps"])]
        if about["is_multilingual"] == "1":
            codes, tokens = (about[f"all_language_{part}"].split(",") for part in ("codes", "tokens"))
            if language not in codes:
                raise BadInput(f"Whisper knows no language {language!r}; set stt.language to a code such as en")
            self._opening[1] = int(tokens[codes.index(language)])
        rows = (line.split() for line in (folder / "tokens.txt").read_text().splitlines())
        self._pieces = {int(number): base64.b64decode(piece) for piece, number in rows}
        self._no_past = np.zeros((int(about["n_text_layer"]), 1, 1, int(about["n_text_state"])), np.float32)
        self._previous: tuple[bytes, list[int]] = (b"", [])

    @staticmethod
    def can_run(folder: Path) -> bool:
        return (folder / "whisper-encoder.onnx").exists()

    def transcribe(self, samples: Samples) -> str:
        if len(samples) < WINDOW:
            return ""
        mel = np.pad(log_mel(samples, self._bands), [(0, 0), (0, 1)])
        cross = self._encoder.run(None, {"mel": mel[None]})
        start = samples[:WINDOW].tobytes()
        guess = self._previous[1] if self._previous[0] == start else []  # the same window, grown
        tokens = self._decode(cross, guess, limit=min(220, 4 + MOST_TOKENS_PER_S * len(samples) // RATE_HZ))
        self._previous = start, tokens
        return b"".join(self._pieces.get(token, b"") for token in tokens).decode(errors="ignore").strip()

    def _decode(self, cross: list[Samples], guess: list[int], limit: int) -> list[int]:
        """Greedy search. A `guess` that proves right only makes it quicker."""
        past = [self._no_past, self._no_past]

        def read(tokens: list[int], offset: int) -> Samples:
            inputs = {"tokens": np.array([tokens]), "offset": np.array([offset])}
            for part, cache, states in zip("kv", past, cross, strict=True):
                inputs |= {f"in_n_layer_self_{part}_cache": cache, f"n_layer_cross_{part}": states}
            logits, past[0], past[1] = self._decoder.run(_OUTPUTS, inputs, self._lazily)
            return np.asarray(logits[0])

        rows = read(self._opening + guess, 0)[len(self._opening) - 1 :]
        tokens: list[int] = []
        while len(tokens) < limit:
            token = int(rows[0][: self._end + 1].argmax())
            if token == self._end:
                break
            guessed = len(rows) > 1 and guess[len(tokens)] == token
            rows = rows[1:] if guessed else read([token], len(self._opening) + len(tokens))
            tokens.append(token)
            if repeated := _loop_length(tokens):
                del tokens[-repeated:]
                break
        return tokens
