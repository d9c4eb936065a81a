"""One conversation's hearing: a source's frames pass Silero and the wake word on their way to the turn-taker."""

from collections.abc import Callable
from pathlib import Path

from stages.messages import Message
from stages.messages.hearing import Ended
from stages.pipeline.floor import Floor
from stages.sound.audio import Centring
from stages.support.settings import Settings
from stages.vad.engines import Silero
from stages.vad.idling import Idling
from stages.vad.sources import Frame, Source
from stages.vad.turn_rule import load_rule
from stages.vad.turn_taker import SETTLE_AFTER_FAULT_S, SETTLE_S, TurnTaker
from stages.vad.utterance import Judge
from stages.vad.wake_word import WakeWord

BREAK_S = 0.4  # of missing sound; less is a busy machine's jitter
LOST_SOUND = "some sound from the microphone was lost"


class VadSession:
    def __init__(
        self,
        settings: Settings,
        floor: Floor,
        judge: Judge | None,
        send: Callable[[Message], None],
        break_s: float = BREAK_S,
        silero: Silero | None = None,
    ) -> None:
        listen = settings.listen
        self.turn_taker = TurnTaker(settings, floor, judge, load_rule(settings.turn), self._pass_on)
        self._break_s = break_s
        self._floor = floor
        self._send = send
        self._silero = silero or Silero()
        self._centre = Centring()
        self._idling = Idling()
        self._wake_word = WakeWord(listen.wake_word, listen.wake_threshold) if listen.mode == "wake" else None
        self._wake_phrase = Path(listen.wake_word).stem
        self._heard_until: float | None = None  # None straight after a break

    @property
    def is_idle(self) -> bool:
        return self._idling.is_idle

    def listen_to(self, source: Source, may_idle: bool = False) -> None:
        for frame in source.frames():
            self.hear(frame, may_idle)
        if self._heard_until is not None:
            self.turn_taker.reconsider(self._heard_until)
        if self._heard_until is not None and self._floor.clock() - self._heard_until > 2 * self._break_s:
            self.break_off(LOST_SOUND, SETTLE_AFTER_FAULT_S)

    def hear(self, frame: Frame, may_idle: bool = False) -> None:
        if self._heard_until is not None and frame.end - self._heard_until > self._break_s:
            self.break_off(LOST_SOUND, SETTLE_AFTER_FAULT_S)
        self._heard_until = frame.end
        centred = Frame(self._centre(frame.samples), frame.end, frame.echo)
        for due in self._idling.due(centred, may_idle and not self.turn_taker.busy):
            self._judge_frame(due)

    def _judge_frame(self, frame: Frame) -> None:
        probability = self._silero(frame.samples)
        self.turn_taker.hear(frame.samples, frame.end, probability, frame.echo)
        if self._wake_word and self.turn_taker.recording is None and self._wake_word(frame.samples, probability):
            self.turn_taker.wake(frame.end, self._wake_phrase)

    def break_off(self, cause: str, settle_s: float = SETTLE_S) -> None:
        self.turn_taker.break_off(cause, settle_s)
        self._silero.reset()
        self._centre = Centring()
        self._idling = Idling()
        self._heard_until = None

    def _pass_on(self, message: Message) -> None:
        if isinstance(message, Ended) and message.epoch:
            self._silero.reset()
        self._send(message)
