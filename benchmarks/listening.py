"""Rewind-Listen's claims: what reading ahead saves and costs, and when to end a turn."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.bench import Bench, Experiment, Row, measures
from benchmarks.clips import TEXTS, Clip, read_rows
from benchmarks.report import column, median
from fastvoice import config, recordings
from fastvoice.config import Table
from stages.audio import RATE_HZ, Blocks
from stages.llm.engine import load_engine
from stages.llm.responder import Responder
from stages.llm.rewind import finish
from stages.settings import Settings, TurnSettings
from stages.stt.engines import load_recogniser
from stages.stt.window import Window
from stages.vad.engines import Silero, SmartTurn
from stages.vad.segmenter import FRAME, Event, Segmenter
from stages.vad.turn_rule import looks_s, wait_s

READINGS: dict[str, Table] = {
    "rewind": {},
    "re-reading": {"llm.rewind": False},
    "offline cascade": {"turn.read_ahead": False},
    "written": {},
}
RULES: dict[str, Table] = {
    **{f"fixed {ms} ms": {"rule": "fixed", "fixed_ms": ms} for ms in range(200, 1300, 100)},
    "published": {"rule": "published"},
    **{f"combined × {patience}": {"rule": "combined", "patience": patience} for patience in (0.5, 0.75, 1, 1.5, 2)},
}
FLUENT_S = 0.3  # a fluent clip has no longer pause inside it


def _choices(bench: Bench) -> list[tuple[Clip, str]]:
    """Each question, with a pattern for the right answer."""
    if folder := bench.options.voicebench:
        return [
            (Clip(row["file"], row["prompt"], recordings.read_question(folder / row["file"]), 0), row["reference"])
            for row in read_rows(folder / "manifest.jsonl", "file", "prompt", "reference")
        ]
    return [
        (bench.speak(f"{question} A, {a}, B, {b}, or C, {c}?"), right) for question, a, b, c, right in TEXTS["choices"]
    ]


def chosen(reply: str, question: str) -> str:
    """The option that the reply names first, by its letter or by its last word."""
    found = [(match.start(), match[1]) for match in re.finditer(r"\b([A-D])(?=[.,:)]|$)", reply)]
    for letter, option in re.findall(r"\b([A-D])[.,] ([^,?\n]+)", question):
        if (position := reply.lower().find(option.split()[-1].lower())) >= 0:
            found.append((position, letter))
    return min(found)[1] if found else ""


async def _rewind(bench: Bench) -> None:
    questions = _choices(bench)
    for name, run, rows in bench.trials(READINGS):
        async with bench.pipeline(READINGS[name] | {"turn.speculate": False, "turn.rule": "fixed"}) as pipeline:
            for clip, right in questions[run :: bench.options.runs]:
                text = clip.text or ""
                row = measures([await pipeline.ask(text)] if name == "written" else await pipeline.hear(clip))
                rows.append(row | {"right": chosen(row.get("reply", ""), text) == right})
                pipeline.assistant.reset()


class Pause(NamedTuple):
    q_end: float
    hesitation_s: float
    verdicts: list[float | None]  # Smart Turn's, at each look
    may_end_s: list[float]  # the silences at which no sound was stirring


class _Replay:
    """The pipeline's own policy and models on a clock of samples, so one hearing serves every rule."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._recogniser = load_recogniser(settings.stt)
        self._responder = Responder(load_engine(settings.llm), settings.llm)
        self._judge = SmartTurn(Path(settings.turn.model)) if settings.turn.model else None

    def pauses(self, clip: Clip) -> list[Pause]:
        samples, turn = np.pad(clip.samples, (0, 3 * RATE_HZ)), self._settings.turn
        silero, segmenter = Silero(), Segmenter(self._settings.listen.speech_threshold, turn.pause_ms)
        window, pauses, text = Window(self._recogniser), list[Pause](), ""
        for frame in Blocks(FRAME)(samples):
            window.extend(frame)
            if segmenter.feed(frame, silero(frame)) is Event.PAUSE and (text := window.transcribe(window.length, True)):
                pauses.append(Pause(finish(self._responder.listen(text, False)), segmenter.hesitation_s, [], []))
            if segmenter.paused and text:
                if any(map(segmenter.just_reached, looks_s(turn))):
                    pauses[-1].verdicts.append(self._judge(samples[: window.length]) if self._judge else None)
                if pauses[-1].verdicts and not segmenter.stirring:
                    pauses[-1].may_end_s.append(segmenter.silence_s)
        return pauses


def _ends_after_s(pause: Pause, rule: TurnSettings) -> float | None:
    for silence_s in pause.may_end_s:
        verdict = pause.verdicts[-1 if silence_s > looks_s(rule)[1] else 0]
        if silence_s >= wait_s(rule, pause.q_end, verdict, pause.hesitation_s):
            return silence_s
    return None


async def _turn_rules(bench: Bench) -> None:
    settings = bench.prepare({}).settings
    hesitant = [bench.speak(text, 0.4 + 0.12 * number) for number, text in enumerate(TEXTS["hesitant"])]
    heard = list(filter(None, map(_Replay(settings).pauses, bench.clips + ([] if bench.options.clips else hesitant))))
    for name, _, rows in bench.trials(RULES, runs=1):  # a replay has no noise to average out
        rule = config.changed(settings.turn, RULES[name])
        for pauses in heard:
            *inner, last = (_ends_after_s(pause, rule) for pause in pauses)
            wait_ms, fluent = last and 1000 * last, all(max(p.may_end_s, default=0) < FLUENT_S for p in pauses[:-1])
            rows.append({"wait_ms": wait_ms, "fluent_wait_ms": wait_ms if fluent else None, "cut_off": any(inner)})


def _savings(rows: list[Row]) -> list[str]:
    curve = {name: (np.mean(column(rows, name, "cut_off")), median(rows, name, "wait_ms")) for name in RULES}
    lines = []
    for name in "published", "combined × 1":
        cut_off, wait_ms = curve[name]
        if equal := [wait for other, (cut, wait) in curve.items() if other.startswith("fixed") and cut <= cut_off]:
            lines.append(
                f"{name} waits {wait_ms:.0f} ms; the shortest fixed timeout with no more cut-offs waits "
                f"{min(equal):.0f} ms: a saving of {100 - 100 * wait_ms / min(equal):.0f} %, and of "
                f"{100 - 100 * median(rows, name, 'fluent_wait_ms') / min(equal):.0f} % on fluent speech"
            )
    return lines


EXPERIMENTS = {
    "rewind": Experiment(
        "Rewinding, re-reading and the offline cascade",
        _rewind,
        ("token_after_turn_end_ms",),
        ("read_ratio",),
        ("right",),
    ),
    "turn-rules": Experiment(
        "Wait against cut-offs", _turn_rules, ("wait_ms",), ("fluent_wait_ms",), ("cut_off",), _savings
    ),
}
