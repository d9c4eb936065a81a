"""Catch a model saying that it did something, when no tool ran."""

import re

from stages.language.words import words

_ASKS_TO_ACT = re.compile(
    r"\W*(?:(?:hey|ok|okay|please|now|(?:can|could|would|will) you|i (?:want|need) you to)\W+)*"
    r"(?:turn|switch|set|start|open|close|lock|unlock|play|pause|resume|skip|call|phone|dial|text|e-?mail|send"
    r"|order|book|buy|pay|transfer|remind me (?:to|at|in)|schedule|cancel|delete|dim|activate|deactivate"
    r"|(?:add|put) .* (?:list|calendar)|put .* o(?:n|ff)|empty|feed"
    r"|wake me|print|post|download|install|reserve|mute|raise|lower)\b",
    re.IGNORECASE,
)
_CLAIMS = re.compile(
    r"\b(?:i(?:'ve| have|'ll| will|'m| am)\b(?! (?:not|sorry|unable|afraid|an?|no)\b)|i \w+ed\b|i (?:set|sent|put)\b"
    r"|(?:has|have) been|(?:is|are) (?:now|set|on|off|\w+ed)\b|done\b|i can help with that)"
    r"|^(?:sure|ok|okay|alright|of course|\w+ing|\w+ed)\b",
    re.IGNORECASE,
)


def asks_to_act(question: str) -> bool:
    return bool(_ASKS_TO_ACT.match(question))


def falsely_claims(question: str, reply: str) -> bool:
    """Repeating a command back sounds like obeying it, so that counts too."""
    repeats = words(reply)[:2] == words(question)[:2]
    return asks_to_act(question) and (repeats or bool(_CLAIMS.search(reply.replace("’", "'"))))
