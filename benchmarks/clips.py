"""Questions as audio: recordings from a manifest, or text spoken by Piper."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from fastvoice import config
from fastvoice.listening import recordings
from stages.sound.audio import RATE_HZ, Resampler, Samples
from stages.support.errors import BadInput
from stages.support.settings import TtsSettings
from stages.tts.pacing import QUIET, paced
from stages.tts.voice import load_voice

TEXTS = config.read_toml(Path(__file__).parent / "data" / "questions.toml")
MARGIN = RATE_HZ // 4


@dataclass
class Clip:
    name: str
    text: str | None
    samples: Samples
    speech_end_s: float
    answer: str = ""  # a pattern that a right reply holds
    tool: str = ""  # that it should run

    def is_answered_by(self, reply: str) -> bool | None:
        return bool(re.search(self.answer, reply, re.IGNORECASE)) if self.answer else None


def read_rows(path: Path, *keys: str) -> list[dict[str, Any]]:
    try:
        rows = [json.loads(line) for line in path.read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read {path} as JSON lines: {error}") from error
    if not rows or not all(isinstance(row, dict) and row.keys() >= set(keys) for row in rows):
        raise BadInput(f"each line of {path} needs {', '.join(keys)}")
    return rows


def from_manifest(path: Path) -> list[Clip]:
    clips = []
    for row in read_rows(path, "file"):
        samples = recordings.read_question(path.parent / row["file"])
        speech_end_s = row.get("speech_end_s", len(samples) / RATE_HZ)
        clips.append(
            Clip(row["file"], row.get("text"), samples, speech_end_s, row.get("answer", ""), row.get("tool", ""))
        )
    return clips


class Speaker:
    def __init__(self, settings: TtsSettings, repeatable: bool = True) -> None:
        self._voice = load_voice(settings, repeatable)

    def __call__(self, text: str, pause_s: float = 0.6) -> Clip:
        """A bar in `text` becomes a pause."""
        rate_hz, parts = self._voice.rate_hz, list[Samples]()
        for phrase in text.split("|"):
            parts += [*paced(self._voice.speak(phrase), "", rate_hz), np.zeros(int(pause_s * rate_hz), np.float32)]
        speech = Resampler(rate_hz, RATE_HZ)(np.concatenate(parts[:-1]))
        last_sound = int(np.flatnonzero(np.abs(speech) > QUIET)[-1])
        said = " ".join(text.replace("|", " ").split())
        answer = (TEXTS["spoken"] | TEXTS["ordinary"]).get(text, "")
        return Clip(said[:40], said, np.pad(speech, MARGIN), (MARGIN + last_sound) / RATE_HZ, answer)
