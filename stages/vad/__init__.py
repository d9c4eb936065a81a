"""Hear speech, and decide when a turn ends."""
