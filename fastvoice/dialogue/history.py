"""What the model is shown of the conversation. Small models copy it, so it holds only chat that is worth copying."""

from difflib import SequenceMatcher

from stages.messages.writing import Exchange
from stages.support.settings import LlmSettings
from stages.text.language import Language
from stages.text.words import words

SPARE_TURNS = 2  # dropping a turn means reading the rest again, so drop a few at a time
RECENT_REPLIES = 30
SAME_REPLY_SHARE = 0.8
SAME_OPENING_WORDS = 8


def is_same_reply(first: str, second: str) -> bool:
    ours, theirs = words(first), words(second)
    same_opening = len(ours) >= SAME_OPENING_WORDS and ours[:SAME_OPENING_WORDS] == theirs[:SAME_OPENING_WORDS]
    return same_opening or SequenceMatcher(None, ours, theirs, autojunk=False).ratio() >= SAME_REPLY_SHARE


class History:
    def __init__(self, settings: LlmSettings, language: Language) -> None:
        self.exchanges: list[Exchange] = []  # replaced, never changed, so that a message can share it
        self.recent_replies: tuple[str, ...] = ()  # even those that are not worth copying
        self._language = language
        self._turns_kept = settings.history_turns
        self._forget_after_s = settings.forget_after_s
        self._spoke_at = 0.0

    def remember(self, exchange: Exchange, now: float) -> None:
        self._spoke_at = now
        self.recent_replies = (*self.recent_replies, exchange.reply)[-RECENT_REPLIES:]
        parrots = is_same_reply(exchange.question, exchange.reply)
        if not self._turns_kept or parrots or self._language.is_apology(exchange.reply):
            return
        others = [earlier for earlier in self.exchanges if not is_same_reply(earlier.reply, exchange.reply)]
        if len(others) < len(self.exchanges):  # a rut is forming: take away every copy that could deepen it
            self.exchanges = others
            return
        self.exchanges = [*self.exchanges, exchange]
        if len(self.exchanges) > self._turns_kept + SPARE_TURNS:
            self.exchanges = self.exchanges[-self._turns_kept :]

    def amend(self, sent: str, heard: str) -> None:
        """Of the reply that was `sent`, only the beginning was `heard`."""
        if not self.exchanges:
            return
        *earlier, last = self.exchanges
        before, found, _ = sent.partition(last.reply)
        if found:
            kept = " ".join(last.reply.split()[: max(0, len(heard.split()) - len(before.split()))])
            self.exchanges = [*earlier, Exchange(last.question, kept)] if kept else earlier

    def without(self, unfinished: Exchange) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if not unfinished.reply or exchange != unfinished]

    def keep_fresh(self, now: float) -> None:
        self._spoke_at = now

    def has_expired(self, now: float, slept_s: float) -> bool:
        self._spoke_at -= slept_s
        return 0 < self._forget_after_s < now - self._spoke_at

    def clear(self) -> None:
        self.recent_replies = ()
        self.exchanges = []
