"""Failures that reach the user as one line: the cause, then the remedy."""


class FastVoiceError(Exception):
    """Something the user can mend."""


class BadInput(FastVoiceError):
    """A file, setting or request that cannot be used."""
