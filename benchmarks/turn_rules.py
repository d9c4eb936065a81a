"""Wait against cut-offs for each turn rule. The real turn-taker is driven on a clock of samples."""

from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Experiment, Row
from benchmarks.clips import TEXTS, Clip
from benchmarks.report import column, median
from fastvoice import config
from fastvoice.config import Table
from stages.audio import RATE_HZ, Blocks, Centring, Samples
from stages.floor import Floor, Mark
from stages.language import load_language
from stages.llm.engine import load_engine
from stages.llm.responder import Responder
from stages.llm.rewind import finish
from stages.messages import Message
from stages.messages.hearing import Checkpoint, Ended, Speech, Transcript
from stages.settings import Settings
from stages.stt.engines import load_recogniser
from stages.stt.transcriber import Transcriber
from stages.vad.engines import Silero, SmartTurn
from stages.vad.segmenter import FRAME, FRAME_S
from stages.vad.turn_rule import hears_sound
from stages.vad.turn_taker import TurnTaker

RULES: dict[str, Table] = {
    **{f"fixed {ms} ms": {"turn.rule": "fixed", "turn.fixed_ms": ms} for ms in range(200, 1300, 100)},
    "published": {"turn.rule": "published"},
    **{f"combined × {n}": {"turn.rule": "combined", "turn.patience": n} for n in (0.5, 0.75, 1, 1.5, 2)},
}
SAME_END_S = 0.25  # a turn that ends on speech this near the labelled end has heard it all


class RememberingModels:
    """The real models. Every rule hears the same clips, so each input is worked out once."""

    def __init__(self, settings: Settings) -> None:
        self._recogniser = load_recogniser(settings.stt)
        self.vocabulary = self._recogniser.vocabulary
        self._responder = Responder(load_engine(settings.llm), settings.llm, load_language())
        self._smart_turn = SmartTurn(Path(settings.turn.model)) if settings.turn.model else None
        self._texts: dict[int, str] = {}
        self._scores: dict[int | str, float] = {}

    def transcribe(self, samples: Samples) -> str:
        if (key := hash(samples.tobytes())) not in self._texts:
            self._texts[key] = self._recogniser.transcribe(samples)
        return self._texts[key]

    def q_end(self, text: str) -> float:
        return self._score(text, lambda: finish(self._responder.listen(text, may_end=False)))

    def judge(self, samples: Samples) -> Future[float]:
        smart_turn = self._smart_turn
        assert smart_turn
        verdict = Future[float]()
        verdict.set_result(self._score(hash(samples.tobytes()), lambda: smart_turn(samples)))
        return verdict

    def _score(self, key: int | str, compute: Callable[[], float]) -> float:
        if key not in self._scores:
            self._scores[key] = compute()
        return self._scores[key]


class Replay:
    """One clip under one rule, up to the first turn that ends."""

    def __init__(self, settings: Settings, models: RememberingModels) -> None:
        self._models = models
        self._now = 0.0
        self._ended: Ended | None = None
        self._floor = Floor.private(lambda: self._now)
        self._transcriber = Transcriber(models, load_language(), self._floor.clock, self._read)
        judge = models.judge if hears_sound(settings.turn) else None
        self._turn_taker = TurnTaker(settings, self._floor, judge, self._take)

    def first_end(self, frames: list[tuple[Samples, float]]) -> Ended | None:
        for frame, probability in frames:
            self._now += FRAME_S
            self._turn_taker.hear(frame, self._now, probability)
            if self._ended:
                break
        return self._ended

    def _take(self, message: Message) -> None:
        if isinstance(message, Speech | Checkpoint):
            self._transcriber.take(message)
            self._transcriber.work()
        elif isinstance(message, Ended) and message.epoch:
            self._ended = message

    def _read(self, transcript: Transcript) -> None:
        if transcript.text:
            self._floor.note(transcript.epoch, Mark.Q_END, self._models.q_end(transcript.text))
        else:
            self._floor.drop(transcript.epoch)


def judged_frames(clip: Clip) -> list[tuple[Samples, float]]:
    silero = Silero()
    frames = map(Centring(), Blocks(FRAME)(np.pad(clip.samples, (0, 3 * RATE_HZ))))
    return [(frame, silero(frame)) for frame in frames]


def outcome(clip: Clip, ended: Ended | None) -> Row:
    cut_off = ended is not None and ended.speech_end < clip.speech_end_s - SAME_END_S
    wait_ms = 1000 * (ended.at - ended.speech_end) if ended and not cut_off else None
    return {"clip": clip.name, "wait_ms": wait_ms, "cut_off": cut_off}


async def _turn_rules(bench: Bench) -> None:
    settings = bench.prepare({}).settings
    models = RememberingModels(settings)
    hesitant = [bench.speak(text, 0.4 + 0.12 * number) for number, text in enumerate(TEXTS["hesitant"])]
    heard = [(clip, judged_frames(clip)) for clip in bench.clips + ([] if bench.options.clips else hesitant)]
    for name, _, rows in bench.trials(RULES, runs=1):  # a replay has no noise to average out
        rule = config.changed(settings, RULES[name])
        rows += [outcome(clip, Replay(rule, models).first_end(frames)) for clip, frames in heard]


def _savings(rows: list[Row]) -> list[str]:
    curve = {name: (np.mean(column(rows, name, "cut_off")), median(rows, name, "wait_ms")) for name in RULES}
    lines = []
    for name in "published", "combined × 1":
        cut_off, wait_ms = curve[name]
        if equal := [wait for other, (cut, wait) in curve.items() if other.startswith("fixed") and cut <= cut_off]:
            lines.append(
                f"{name} waits {wait_ms:.0f} ms; on the same clips, the shortest fixed timeout with no more "
                f"cut-offs waits {min(equal):.0f} ms: a saving of {100 - 100 * wait_ms / min(equal):.0f} %"
            )
    return lines


EXPERIMENTS = {
    "turn-rules": Experiment("Wait against cut-offs", _turn_rules, ("wait_ms",), (), ("cut_off",), _savings),
}
