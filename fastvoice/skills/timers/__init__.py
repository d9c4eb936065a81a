"""Timers."""

from fastvoice.skills.timers.requests import INTENTS
from fastvoice.skills.timers.tools import TOOLS

__all__ = ["INTENTS", "TOOLS"]
