"""One conversation's use of the voice: its chunks in order, and a guess at how its next reply begins."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

from stages.messages import Message
from stages.messages.speaking import Chunk, End, Prevoice, Sound
from stages.pipeline.floor import Floor, Mark, State
from stages.tts.synthesis import Synthesis
from stages.tts.voice import Voice

GUESSING = 1e6  # as a rank: after every chunk that is really wanted
RESTING = math.inf


class TtsSession:
    def __init__(
        self, conversation: int, voice: Voice, floor: Floor, reuses: bool, send: Callable[[Message], None]
    ) -> None:
        self.conversation = conversation
        self._voice = voice
        self._floor = floor
        self._reuses = reuses
        self._send = send
        self._queue = deque[Chunk | End]()
        self._windows: Iterator[Sound] | None = None
        self._opening: Synthesis | None = None  # how the coming reply is expected to begin

    def take(self, message: Chunk | End | Prevoice) -> None:
        if isinstance(message, Prevoice):
            self._expect(message.spoken)
        else:
            self._queue.append(message)

    def forget_opening(self) -> None:
        self._opening = None

    @property
    def rank(self) -> float:
        """The lowest goes first, so a first chunk goes before anyone's later ones."""
        if not self._queue:
            return GUESSING if self._opening and not self._opening.begun else RESTING
        epoch = self._queue[0].epoch
        voiced = self._floor.noted(epoch, Mark.CHUNKS_VOICED) or 0
        if voiced and self._floor.state(epoch) is State.DRAFT:
            return RESTING  # the rest can wait until the user has finished
        return voiced if isinstance(self._queue[0], Chunk) else 0

    @property
    def speed(self) -> float:
        """Times the usual one. It is 0 for a reply that is only written."""
        noted = self._floor.noted(self._queue[0].epoch, Mark.SPEED) if self._queue else None
        return 1 if noted is None else noted

    @property
    def is_awaited(self) -> bool:
        return any(self._floor.is_live(message.epoch) for message in self._queue)

    def is_overtaken_by(self, message: Message) -> bool:
        if not isinstance(message, Chunk | Prevoice):
            return False
        if message.conversation != self.conversation:
            return not self._queue and isinstance(message, Chunk)
        if not self._queue:
            return bool(self._opening and message.spoken != self._opening.spoken)
        first = self._queue[0]
        return isinstance(first, Chunk) and not self._floor.is_live(first.epoch) and message.spoken != first.spoken

    def step(self) -> None:
        if not self._queue:
            next(iter(self._opening or ()))
            return
        first = self._queue[0]
        if self._floor.state(first.epoch) is State.COMMITTED and self._floor.noted(first.epoch, Mark.CHUNKS_VOICED):
            self._opening = None  # no sound is kept from one turn for the next
        if isinstance(first, End):
            self._pass_on(first)
        elif self._floor.is_live(first.epoch):
            self._windows = self._windows or self._speak(first)
            if sound := next(self._windows, None):
                self._pass_on(sound)
                return
        self._queue.popleft()
        self._windows = None

    def _pass_on(self, message: Sound | End) -> None:
        self._send(message)
        if self._floor.noted(message.epoch, Mark.SOUND_PENDING):
            self._floor.note(message.epoch, Mark.SOUND_PENDING, 0)

    def _expect(self, spoken: str) -> Synthesis:
        if not self._opening or self._opening.spoken != spoken:
            self._opening = Synthesis(self._voice, spoken)
        return self._opening

    def _speak(self, chunk: Chunk) -> Iterator[Sound]:
        voiced = self._floor.noted(chunk.epoch, Mark.CHUNKS_VOICED) or 0
        sound = partial(Sound, chunk.epoch, self._voice.rate_hz, conversation=chunk.conversation)
        if self.speed:
            may_be_reused = self._reuses and not voiced and self.speed == 1
            synthesis = self._expect(chunk.spoken) if may_be_reused else Synthesis(self._voice, chunk.spoken)
            chunk.times.prevoiced = synthesis.begun
            for index, samples in enumerate(synthesis):
                chunk.times.first_samples = time.monotonic()
                yield sound(samples.tobytes(), None if index else chunk)
        yield sound(b"", None if self.speed else chunk)
        self._floor.note(chunk.epoch, Mark.CHUNKS_VOICED, voiced + 1)
