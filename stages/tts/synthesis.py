"""One reading of a chunk, which can be begun before it is needed."""

import itertools
from collections.abc import Iterator

from stages.sound.audio import Samples
from stages.support.aborting import Overtaken
from stages.tts.pacing import paced
from stages.tts.voice import Voice


class Synthesis:
    """Iterating yields its windows from the first. Each is made only once."""

    def __init__(self, voice: Voice, spoken: str) -> None:
        self.spoken = spoken
        self._voice = voice
        self._start_afresh()

    @property
    def begun(self) -> bool:
        return bool(self._made)

    def __iter__(self) -> Iterator[Samples]:
        for index in itertools.count():
            if index == len(self._made) and not self._make_window():
                return
            yield self._made[index]

    def _make_window(self) -> bool:
        try:
            samples = next(self._rest, None)
        except Overtaken:
            self._start_afresh()
            raise
        if samples is not None:
            self._made.append(samples)
        return samples is not None

    def _start_afresh(self) -> None:
        self._made: list[Samples] = []
        self._rest = paced(self._voice.speak(self.spoken), self.spoken, self._voice.rate_hz)
