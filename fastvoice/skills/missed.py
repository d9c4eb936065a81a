"""Timers, alarms and reminders that rang with nobody to hear them."""

from datetime import datetime

from msgspec import Struct

from fastvoice.skills.effects import State, Timestamp, say
from fastvoice.storage.formats import Format

STAY_ONCE_TOLD_S = 24 * 3600


class Missed(Struct, frozen=True):
    key: str  # of what rang, so that a series keeps only its last
    kind: str
    text: str
    due_at: Timestamp
    told_at: Timestamp = 0

    def words(self, now: datetime) -> str:
        return say("missed.any", kind=self.kind, text=self.text, at=datetime.fromtimestamp(self.due_at), now=now)


MISSED = Format("missed", Missed)


def recent(state: State) -> list[Missed]:
    """Once it has been told, one can be asked for during another day."""
    return [each for each in state.read(MISSED) if not each.told_at or state.time - each.told_at < STAY_ONCE_TOLD_S]
