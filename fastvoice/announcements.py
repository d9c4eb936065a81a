"""What the assistant says unasked. The skills make these, and the dialogue delivers them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from stages.messages import LOCAL

RINGS_AT_A_CLIENT_S = 20


@dataclass(frozen=True)
class Alarm:
    """A timer, alarm or reminder that has come due."""

    key: str
    words: str
    event: str  # with `details`, what subscribers are told
    details: dict[str, Any]
    conversation: int = LOCAL  # that set it
    late_s: float = 0

    @property
    def has_message(self) -> bool:
        """Hearing that it rings is not enough."""
        return bool(self.details.get("text"))

    def rings_in(self, clients: Collection[int]) -> int:
        """Where it was set, unless nobody answers there: a phone may have gone to sleep."""
        return self.conversation if self.conversation in clients and self.late_s < RINGS_AT_A_CLIENT_S else LOCAL


@dataclass(frozen=True)
class Notice:
    """To be said before the next answer."""

    key: str
    words: str
