"""Decide what to do about a question, before any model speaks. Start at `router.py`."""

from fastvoice.dialogue.routing.router import Router

__all__ = ["Router"]
