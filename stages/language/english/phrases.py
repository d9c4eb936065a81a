"""What a few words mean for the conversation, before any model sees them."""

import re

from stages.language import Remark
from stages.language.words import left_open, words

LONGEST_REMARK_WORDS = 7
_REMARKS = {
    Remark.ACKNOWLEDGES: re.compile(
        r"(?:(?:[mh]+|u+h*m*|huh|a+h*a*|o+h*|ugh|ahem|cough|h[ae]h?|yeah|yep|ok|okay|right|sure|i see|got it) )+"
    ),
    Remark.STOPS: re.compile(
        r"(?:(?:ok|okay|oh|no|please|just) )*"
        r"(?:(?:stop(?: it| that| talking)?|never ?mind|be quiet|quiet|shut up"
        r"|(?:that's )?enough|cancel(?: that)?|forget it) )+"
        r"(?:please |now |thanks |thank you )?"
    ),
    Remark.AGREES: re.compile(r"(?:(?:yes|yeah|yep|sure|ok|okay|confirm(?:ed)?|go ahead|do it|please(?: do)?) )+"),
    Remark.DECLINES: re.compile(r"(?:no|nope|don't|do not) (?:thanks |thank you |don't |do it )*"),
}
_GOES_ON = {"and", "in", "on", "at", "for", "to", "with", "called", "named", "plus", "or"}
# Whisper learnt these from subtitles.
_NEVER_MEANT = re.compile(r"(thanks|thank you) for watching.*|(please )?(like and )?subscribe|subtitles by .*")
_OFTEN_INVENTED = {"you", "thank you", "thanks", "bye", "bye bye", "so", "oh", "the", "i", "okay", "yeah", "the end"}


def is_never_meant(transcript: str) -> bool:
    return bool(_NEVER_MEANT.fullmatch(" ".join(words(transcript))))


def is_often_invented(transcript: str) -> bool:
    return " ".join(words(transcript)) in _OFTEN_INVENTED


def remark(text: str) -> Remark:
    said = words(text)
    found = Remark.NONE
    if len(said) <= LONGEST_REMARK_WORDS:
        for kind, pattern in _REMARKS.items():
            if pattern.fullmatch(" ".join(said) + " "):
                found |= kind
    return found


def goes_on(text: str) -> bool:
    return any(word in _GOES_ON for word in words(text)[:1])


def joined(start: str, rest: str) -> str:
    if not start or not rest:
        return start or rest
    keeps_capital = re.split("[' ]", rest)[0].isupper()  # "I", or an acronym
    if not keeps_capital:
        rest = rest[0].lower() + rest[1:]
    return f"{left_open(start)} {rest}"
