"""What the user has asked to have remembered."""

from fastvoice.skills.notes.requests import INTENTS
from fastvoice.skills.notes.tools import TOOLS

__all__ = ["INTENTS", "TOOLS"]
