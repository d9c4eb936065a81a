"""The record of one turn, and how its latency is split into spans."""

from dataclasses import dataclass
from typing import Any

from stages.messages import Timeline, ToolCall, TurnDone

# Each span ends at a stamp, and starts where the one before it ended.
SPANS = {
    "vad": "pause",
    "asr": "transcript",
    "ttft": "first_token",
    "tool": "tools_done",
    "gen": "first_chunk",
    "tts": "first_samples",
    "hold": "committed",
    "out": "audible",
}
KEYS = ("mouth_to_ear", *SPANS, "text_ready", "after_turn_end")


def latency_ms(times: Timeline) -> dict[str, float]:
    def since_speech(stamp: float) -> float:
        return round(1000 * max(0, min(stamp, times.audible) - times.speech_end), 1)

    latency, reached = {"mouth_to_ear": since_speech(times.audible)}, 0.0
    for span, stamp in SPANS.items():
        end = max(reached, since_speech(getattr(times, stamp)))
        latency[span], reached = round(end - reached, 1), end
    latency["text_ready"] = round(1000 * (times.first_chunk - (times.recognising or times.speech_end)), 1)
    latency["after_turn_end"] = round(1000 * max(0, times.audible - times.due), 1)
    return latency


@dataclass
class Turn:
    done: TurnDone
    calls: list[ToolCall]

    @property
    def latency_ms(self) -> dict[str, float] | None:
        """None if no answer was heard."""
        times = self.done.played.times
        return latency_ms(times) if times else None

    @property
    def draft_ready(self) -> bool:
        times = self.done.played.times
        return bool(times and times.first_samples <= times.due)

    def to_json(self) -> dict[str, Any]:
        played = self.done.played
        return {
            "transcript": self.done.transcript,
            "reply": played.text,
            "interrupted": played.interrupted,
            "tool_calls": [
                {"name": c.name, "arguments": c.arguments, "result": c.result, "ok": c.ok} for c in self.calls
            ],
            "latency_ms": self.latency_ms,
            "draft_ready": self.draft_ready,
            "underruns": played.underruns,
        }
