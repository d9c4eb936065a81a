"""What a conversation remembers."""

from stages.messages.writing import Exchange
from stages.settings import LlmSettings

SPARE_TURNS = 2  # dropping a turn means reading the rest again, so drop a few at a time


class History:
    def __init__(self, settings: LlmSettings) -> None:
        self.exchanges: list[Exchange] = []  # replaced, never changed, so that a message can share it
        self._turns_kept = settings.history_turns
        self._forget_after_s = settings.forget_after_s
        self._spoke_at = 0.0

    def remember(self, exchange: Exchange, now: float) -> None:
        self._spoke_at = now
        if not self._turns_kept:
            return
        self.exchanges = [*self.exchanges, exchange]
        if len(self.exchanges) > self._turns_kept + SPARE_TURNS:
            self.exchanges = self.exchanges[-self._turns_kept :]

    def age(self, now: float, slept_s: float) -> None:
        self._spoke_at -= slept_s
        if 0 < self._forget_after_s < now - self._spoke_at:
            self.clear()

    def clear(self) -> None:
        self.exchanges = []
