"""What surrounds a request without changing it: fillers, courtesies and indirect ways of asking."""

import re
from typing import NamedTuple

_FILLERS = re.compile(
    r"\b(?:u+h*m+|u+h+|e+r+m*|h+m+"
    r"|please|kindly|just|quickly|real quick|possibly|maybe|perhaps|for (?:me|us)"
    r"|if you (?:do not mind|would not mind|could|can|would|please)(?= ?[,.?!]|$)"
    r"|if that is (?:ok|okay|alright|all right)|if it is no(?:t too much)? trouble"
    r"|when you (?:get|have) a \w+|while you are at it|while you are there"
    r"|go ahead and|(?:be a \w+|do me a favou?r) (?:, )?and"
    r"|(?<=, )(?:you know|like|oh|say|what|well)(?= ,)"  # only between commas
    r"|or so|on earth|by any chance|in the end|after all"
    r"|at (?:the minute|the moment|present)|so far)\b"
)
_REPEATED_COMMAS = re.compile(r",(?: +,)+")
_CLOSING = (
    r"[,.?!]|thanks(?: a lot)?|thank you(?: (?:very|so) much)?|cheers|ta|then"
    r"|(?<=, )(?:mate|love|dear|buddy|pal|yeah|ok|okay)"
    r"|(?:would|will|could|can) you(?: not)?|shall we"
)
_CLOSINGS = re.compile(rf"(?:(?:^| )(?:{_CLOSING}))+$")
_CONTINUING = r"and|also|plus|then|now|next|(?:what|how) about"
_CORRECTING = r"no(?! need| more)|nope|actually|sorry|wait|oops|i meant?|i said|hang on|on second thoughts?|never mind"
_NEUTRAL = (
    r"[,.?!]|hey|hi|hello|ok|okay|o+h|a+h|wow|man|so|well|right|alright|all right|yes|yeah|great|cool|fine|but|anyway"
    r"|listen|look(?= ,)|excuse me|by the way|thanks|thank you|cheers|jarvis|alexa|computer|assistant"
)
_OPENING = re.compile(rf"(?:(?P<continues>{_CONTINUING})|(?P<corrects>{_CORRECTING})|{_NEUTRAL})(?: |$)")
_AFTERTHOUGHT = re.compile(r" (?:, )?(?:(?P<continues>too|as well|also)|(?P<corrects>instead))$")
REQUEST = (
    r"(?:can|could|would|will) (?:you|we)(?: be able to| mind)?|do you mind|(?:is it|would it be) possible to"
    r"|(?:do you (?:think|reckon)|i (?:wonder|was wondering) if|i do not suppose|any chance) you (?:could|can|would)"
)
_WANTS_TO_BE_TOLD = (
    r"do you (?:happen to )?(?:know|remember|recall)"
    r"|tell me|check|see|find out|remind me|i wonder|i was wondering|know|let me know|any idea|work out"
)
_BEFORE_A_QUESTION = (
    rf"(?:{_WANTS_TO_BE_TOLD})(?: again)?(?= (?:, )?(?:what|how|where|which|who) )"
    r"|do you (?:know|remember)(?= when )"
)
# Indirect openings, each with the direct words that replace it.
_FRAMES = [
    (re.compile(rf"^(?:{pattern}) (?:, )?"), replacement)
    for pattern, replacement in [
        (r"(?:can|could|may) (?:i|we) (?:have|get)|let us have|any chance of", "get "),
        (REQUEST, ""),
        (r"(?:(?:you|i|we) (?:would|had) )?(?:better|best)(?= \w+ (?:the|an?|it|them|another|me|us)\b)", ""),
        (r"you (?:might as well|will have to|need to)|do(?= (?:un)?lock| turn| set| put| add| remember| remind)", ""),
        (r"(?:i|we) (?:want|need|would like|would love|have got|have|will need) (?:you )?to|let us|you can", ""),
        (r"do not (?:let me|let us) forget|make sure i (?:do not forget|remember)", "remind me "),
        (r"do not forget(?= to (?:set|add|put|turn|remind|lock|close))(?: to)", ""),
        (r"do not forget|keep in mind|bear in mind", "remember "),
        (r"(?:i|we) (?:will )?(?:want|need|require|fancy|would like|could do with|could use)", "get "),
        (_BEFORE_A_QUESTION, ""),
        (r"(?:do you know|tell me|check|see|find out|i wonder|let me know)(?: to see)? (?:if|whether)", "is "),
    ]
]
_TAG = re.compile(
    r" , (?:is|are|did|do|does|has|have|was|were)(?: not)? (?:it|they|i|we|you|there)$| , (?:right|correct)$"
)
# "You couldn't …, could you?" is no negation.
_POLITE_NEGATION = re.compile(r"\byou (?:could|would) not (?=.* , (?:could|would) you\b)")
_OPENING_ADVERB = re.compile(r"^(?:also|\w+ly) (?=\w)")


class Bare(NamedTuple):
    text: str
    requested: bool  # it was framed as a request
    continues: bool
    corrects: bool
    tagged: bool  # "…, didn't I?"


def without_fillers(text: str) -> str:
    text = _FILLERS.sub(" ", text)
    return " ".join(_REPEATED_COMMAS.sub(",", text).split())


def bare(text: str) -> Bare:
    """`text` is normalised, and has no fillers."""
    marks: set[str | None] = set()
    text = _POLITE_NEGATION.sub("could you ", text)
    text = _CLOSINGS.sub("", text)
    text, tags = _TAG.subn("", text)
    while opening := _OPENING.match(text):
        marks.add(opening.lastgroup)
        text = text[opening.end() :]
    if afterthought := _AFTERTHOUGHT.search(text):
        marks.add(afterthought.lastgroup)
        text = text[: afterthought.start()]
    unframed = text
    for pattern, replacement in _FRAMES:
        unframed = pattern.sub(replacement, unframed)
    requested = unframed != text
    if requested:
        unframed = _OPENING_ADVERB.sub("", unframed)
    return Bare(unframed, requested, "continues" in marks, "corrects" in marks, bool(tags))
