"""What a few words mean for the conversation, before any model sees them."""

import re
from difflib import SequenceMatcher

from stages.llm.rewind import left_open
from stages.messages import ToolCall
from stages.words import words

_ACKNOWLEDGES = re.compile(
    r"(?:(?:[mh]+|u+h*m*|huh|a+h*a*|o+h*|ugh|ahem|cough|h[ae]h?|yeah|yep|ok|okay|right|sure|i see|got it) )+"
)
_STOPS = re.compile(
    r"(?:(?:ok|okay|oh|no|please|just) )*"
    r"(?:(?:stop(?: it| that| talking)?|never ?mind|be quiet|quiet|shut up"
    r"|(?:that's )?enough|cancel(?: that)?|forget it) )+"
    r"(?:please |now |thanks |thank you )?"
)
_AGREES = re.compile(r"(?:(?:yes|yeah|yep|sure|ok|okay|confirm(?:ed)?|go ahead|do it|please(?: do)?) )+")
_DECLINES = re.compile(r"(?:no|nope|don't|do not) (?:thanks |thank you |don't |do it )*")
_GOES_ON = {"and", "in", "on", "at", "for", "to", "with", "called", "named", "plus", "or"}


def _says(pattern: re.Pattern[str], text: str) -> bool:
    said = words(text)
    return len(said) < 8 and bool(pattern.fullmatch(" ".join(said) + " "))


def only_acknowledges(text: str) -> bool:
    return _says(_ACKNOWLEDGES, text)


def says_stop(text: str) -> bool:
    return _says(_STOPS, text)


def agrees(text: str) -> bool:
    return _says(_AGREES, text)


def declines(text: str) -> bool:
    return _says(_DECLINES, text)


def goes_on(text: str) -> bool:
    """It cannot stand alone: "… and ten minutes"."""
    return any(word in _GOES_ON for word in words(text)[:1])


def is_echo(text: str, reply: str) -> bool:
    heard = words(text)
    blocks = SequenceMatcher(None, heard, words(reply), autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) >= 0.7 * len(heard)


def joined(start: str, rest: str) -> str:
    if not start:
        return rest
    first_word = rest.split()[0]
    return f"{left_open(start)} {rest if first_word.split(chr(39))[0].isupper() else rest[0].lower() + rest[1:]}"


def confirmation(call: ToolCall) -> str:
    details = "".join(f", {name} {value}" for name, value in call.arguments.items() if value is not None)
    return f"Should I {call.name}{details}?".replace("_", " ")
