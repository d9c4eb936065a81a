"""The time and the calendar."""

from fastvoice.skills.clock.requests import INTENTS, WARM_UP
from fastvoice.skills.clock.tools import TOOLS

__all__ = ["INTENTS", "TOOLS", "WARM_UP"]
