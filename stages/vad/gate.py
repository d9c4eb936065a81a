"""Whether speech is meant for the assistant."""

import math
from collections.abc import Callable

from stages.support.settings import ListenSettings
from stages.vad.segmenter import FRAME_S
from stages.vad.voiceprint import Voiceprint

LONGEST_QUESTION_S = 300
LONGEST_FOLLOW_UP_S = 15
AFTER_A_RING_S = 5
MOST_TALK_S, TALK_FADES_S = 4, 20  # overheard before the wake word
VOICE_KEPT_S = 60


class Gate:
    """A wake word or a push buys one question and a few follow-ups, so a television runs out of turns."""

    def __init__(self, settings: ListenSettings, merge_s: float) -> None:
        self._always = settings.mode == "open"
        self._window_s, self._merge_s = settings.window_s, merge_s
        self._follow_ups = settings.follow_ups if settings.mode == "wake" else 0
        self._turns = 1
        self._turns_left = 0
        self._open_until = self._may_go_on_until = self._ringing_until = 0.0
        self._talk_s = self._talk_at = 0.0
        self.voice: Voiceprint | None = None  # of whoever woke it

    def overhear(self, now: float) -> None:
        """A frame of speech that was not let in."""
        self._talk_s = self._recent_talk_s(now) + FRAME_S
        self._talk_at = now

    def _recent_talk_s(self, now: float) -> float:
        return self._talk_s * math.exp(min(0, self._talk_at - now) / TALK_FADES_S)

    def wake(self, now: float) -> None:
        """Where a television or other people were talking just before, there are no follow-ups."""
        self._turns = 1 if self._recent_talk_s(now) > MOST_TALK_S else 1 + self._follow_ups
        self.voice = None
        self.invite(now)

    def invite(self, now: float) -> None:
        """The assistant has asked something."""
        if now > self._open_until + VOICE_KEPT_S:
            self.voice = None
        self._turns_left = self._turns
        self._open_until = now + self._window_s

    def learn_voice(self, describe: Callable[[], Voiceprint]) -> None:
        if not (self._always or self.voice):
            self.voice = describe()

    def ring(self, now: float) -> None:
        """Follow-ups end, or each ring would hold their window open."""
        self._ringing_until = now + AFTER_A_RING_S
        if self._turns_left < self._turns:
            self.close()

    def is_ringing(self, now: float) -> bool:
        return now < self._ringing_until

    def close(self) -> None:
        self._turns_left, self._may_go_on_until = 0, 0

    def admits(self, now: float) -> bool:
        return self._always or now < self._may_go_on_until or self.is_awake(now)

    def is_awake(self, now: float) -> bool:
        return self._turns_left > 0 and now < self._open_until

    def turn_ended(self, now: float) -> None:
        self._may_go_on_until = now + self._merge_s if self._turns_left else 0
        self._turns_left, self._open_until = max(0, self._turns_left - 1), now + self._window_s

    def replying(self, now: float) -> None:
        """The follow-up window starts when the reply ends."""
        if self.is_awake(now):
            self._open_until = now + self._window_s
        if self.is_ringing(now):
            self._ringing_until = now + AFTER_A_RING_S

    @property
    def longest_s(self) -> float:
        return LONGEST_QUESTION_S if self._always or self._turns_left == self._turns else LONGEST_FOLLOW_UP_S
