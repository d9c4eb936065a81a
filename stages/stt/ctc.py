"""A NeMo CTC model in sherpa-onnx's export, such as Parakeet 110M, straight on ONNX Runtime.

sherpa-onnx runs the same file, but gives no probabilities and cannot be aborted.
"""

from itertools import groupby
from pathlib import Path

import numpy as np

from stages.sound.audio import Samples
from stages.sound.mel import nemo_log_mel
from stages.stt.recognition import Recognition, scored
from stages.support.errors import BadInput
from stages.support.onnx_session import open_session, run

WORD_START, BLANK = "▁", "<blk>"
USUAL_BANDS = 80


def find_graph(folder: Path) -> Path | None:
    """The 8-bit one, if there are two."""
    return min(folder.glob("model*.onnx"), key=lambda file: "int8" not in file.name, default=None)


class CtcModel:
    def __init__(self, graph: Path, threads: int) -> None:
        self._session = open_session(graph, threads)
        about = self._session.get_modelmeta().custom_metadata_map
        if "normalize_type" not in about or about.get("is_giga_am") == "1":
            raise BadInput(f"{graph} is not one of NeMo's own models; set stt.engine=sherpa-onnx")
        self._normalises = about["normalize_type"] == "per_feature"
        bands = self._session.get_inputs()[0].shape[1]
        self._bands = bands if isinstance(bands, int) else USUAL_BANDS
        lines = next(graph.parent.glob("*tokens.txt")).read_text(encoding="utf-8").splitlines()
        self._pieces = {int(number): piece for piece, _, number in (line.rpartition(" ") for line in lines)}

    def __call__(self, samples: Samples) -> Recognition:
        features = nemo_log_mel(samples, self._bands)
        if self._normalises:
            features -= features.mean(axis=1, keepdims=True)
            features /= features.std(axis=1, ddof=1, keepdims=True) + 1e-5
        inputs = {"audio_signal": features[None], "length": np.array([features.shape[1]])}
        (frames,) = run(self._session, inputs)[0]
        pieces, scores = [], []
        for token, repeats in groupby(frames, key=np.argmax):
            if (piece := self._pieces[int(token)]) != BLANK:
                pieces.append(piece.replace(WORD_START, " "))
                scores.append(max(float(frame[token]) for frame in repeats))
        return scored("".join(pieces).strip(), pieces, scores)
