"""Paths as users write them."""

import os.path
from pathlib import Path


def user_path(written: str) -> Path:
    """With `~` expanded. Unlike `Path.expanduser`, it leaves an unknown user's as it is."""
    return Path(os.path.expanduser(written))  # noqa: PTH111
