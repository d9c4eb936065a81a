"""Alarms, and reminders, which are alarms with something to say."""

from fastvoice.skills.alarms.requests import INTENTS
from fastvoice.skills.alarms.tools import TOOLS

__all__ = ["INTENTS", "TOOLS"]
