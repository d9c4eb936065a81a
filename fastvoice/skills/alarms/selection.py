"""Which alarms or reminders are meant."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from fastvoice.skills.alarms.entries import ALARMS, Entry
from fastvoice.skills.effects import State, Unclear, key_words, keys_of, say


@dataclass
class Selection:
    kind: str
    times: Sequence[str]
    hours: Sequence[int]
    days: Sequence[int]
    words: str
    latest: bool
    keys: Sequence[str]
    day: str  # of a series, only the occurrence on this day is meant
    all: bool = False

    def among(self, state: State) -> list[Entry]:
        found = list(filter(self._fits, state.read(ALARMS)))
        if self.words:
            shared = [len(key_words(self.words) & _key_words_of(entry)) for entry in found]
            most = max([1, *shared])
            found = [entry for entry, count in zip(found, shared, strict=True) if count == most]
        if len(found) > 1 and not (self.all or self.latest):
            raise Unclear(
                say(f"{self.kind}.which", entries=[entry.describe(state.now) for entry in found]), keys_of(found)
            )
        return found[-1:] if self.latest else found

    def matches_partly(self, entry: Entry) -> bool:
        return bool(self.words) and not key_words(self.words) <= _key_words_of(entry)

    def _fits(self, entry: Entry) -> bool:
        return (
            entry.kind == self.kind
            and (not self.keys or entry.key in self.keys)
            and (not self.times or f"{entry.local:%H:%M}" in self.times)
            and (not self.hours or entry.local.hour in self.hours)
            and (not self.days or not set(self.days).isdisjoint(entry.days or [entry.local.weekday()]))
            and (not self.day or entry.rings_on(date.fromisoformat(self.day)))
        )


def _key_words_of(entry: Entry) -> frozenset[str]:
    return key_words(entry.text or entry.name)
