"""What the skills share."""

import secrets
from contextvars import ContextVar

from stages.language import load_language
from stages.language.meaning import Role
from stages.messages import LOCAL

LATE_AFTER_S = 60

asking = ContextVar("asking", default=LOCAL)  # the conversation that a skill is running for

say = load_language().say


class Unclear(Exception):
    """More than one thing may be meant. The argument is the question to ask."""


def new_key() -> str:
    return f"{asking.get()}@{secrets.token_hex(6)}"


def where_set(key: str) -> int:
    conversation = key.partition("@")[0]
    return int(conversation) if "@" in key and conversation.isdecimal() else LOCAL


def key_words(text: str) -> set[str]:
    """By which names are compared, so that "egg" finds "the eggs"."""
    telling = (Role.CONTENT, Role.NUMBER, Role.ACTION)
    return {word.stem for word in load_language().analyse(text) if word.role in telling} or {text.lower()}
