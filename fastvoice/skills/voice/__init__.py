"""Louder, quieter, faster and slower."""

from fastvoice.skills.voice.requests import INTENTS
from fastvoice.skills.voice.tools import TOOLS

__all__ = ["INTENTS", "TOOLS"]
