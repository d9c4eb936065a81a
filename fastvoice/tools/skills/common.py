"""What the skills share."""

import secrets

from stages.language import load_language
from stages.language.meaning import Role

LATE_AFTER_S = 60

say = load_language().say


class Unclear(Exception):
    """More than one thing may be meant. The argument is the question to ask."""


def new_key() -> str:
    return secrets.token_hex(6)


def key_words(text: str) -> set[str]:
    """By which names are compared, so that "egg" finds "the eggs"."""
    telling = (Role.CONTENT, Role.NUMBER, Role.ACTION)
    return {word.stem for word in load_language().analyse(text) if word.role in telling} or {text.lower()}
