"""What a few words mean for the conversation, before any model sees them."""

import re

from stages.language import Remark
from stages.language.english.normal import normalise, without_punctuation
from stages.language.english.politeness import bare, without_fillers
from stages.language.words import left_open, words

LONGEST_REMARK_CHARS = 100
_MURMURS = r"[mh]+|u+h*m*|huh|a+h*a*|o+h*|ugh|ahem|cough|h[ae]h?"
_ASSENTS = r"yes|yeah|yep|yup|ok|okay|sure"
_REACTIONS = r"(?:all )?right|alright|i see|got it|go on|great|good|nice|cool|wow|fine|true|exactly|indeed|of course"
_WHAT_WAS_SAID = r"that|it|this|yourself|what you (?:just )?said|(?:the|that|your) last \w+"
_WHAT_RINGS = r"(?:(?:the|that|this|my) )?(?:\w+ )?(?:alarm|timer|reminder|ringing|beeping|noise)"
_A_WHILE = r"(?:(?:\d+|one|an?|half|couple|of|another|more) ){1,4}(?:minute|min|hour|second)s?(?: more)?"
_REMARKS = {  # each word is followed by a space
    Remark.ACKNOWLEDGES: rf"(?:(?:{_MURMURS}|{_ASSENTS}|{_REACTIONS}) )+",
    Remark.STOPS: (
        r"(?:(?:ok|okay|oh|no|please|just) )*"
        r"(?:(?:stop(?: it| that| talking)?|never ?mind|be quiet|quiet|shut up"
        r"|(?:that is )?enough|cancel(?: that)?|forget (?:about )?(?:it|all (?:of )?that)) )+"
        r"(?:please |now |thanks |thank you )?"
    ),
    Remark.DISMISSES: (
        r"(?:(?:ok|okay|yes|all right) )*"
        rf"(?:(?:stop|silence|dismiss|cancel|end|kill|(?:turn|switch|shut) off) {_WHAT_RINGS}"
        rf"|(?:(?:turn|switch|shut) )?(?:it|that|{_WHAT_RINGS}) off"
        r"|dismiss(?: it| that)?|(?:i )?(?:got it|heard you)|i am (?:up|awake)) "
    ),
    Remark.SNOOZES: (
        rf"(?:(?:hit |press )?snooze(?: it| that| {_WHAT_RINGS})?(?: for)?(?: {_A_WHILE})?"
        rf"|(?:get |give me |remind me again in )?(?=.*(?:more|another)){_A_WHILE}|remind me again in {_A_WHILE}) "
    ),
    Remark.AGREES: rf"(?:(?:{_ASSENTS}|confirm(?:ed)?|correct|go ahead|do it|please(?: do)?) )+",
    Remark.DECLINES: r"(?:no|nope|do not) (?:thanks |thank you |do not |do it )*",
    Remark.ASKS_AGAIN: (
        rf"(?:(?:say|repeat|run|go over) (?:{_WHAT_WAS_SAID})(?: (?:by|past) me)?(?: again| one more time| once more)?"
        r"|repeat|(?:say|come) again|pardon(?: me)?|what|one more time"
        r"|what (?:was that|did you (?:just )?say)(?: again)?"
        r"|i (?:did not (?:quite )?(?:catch|hear|get)|missed) (?:that|you)) "
    ),
    Remark.ASKS_FOR_MORE: r"(?:(?:go|carry) on|continue|keep going|(?:tell me )?more|what (?:is )?next|then what) ",
}
_APOLOGY = re.compile(
    r"(?:i am (?:so |very )?(?:sorry|afraid|unable|not able)|sorry|i apologi[sz]e|i (?:can|do) not|as an? )"
)
_NEW_QUESTION = re.compile(r"(?:wh\w+|how)(?:'s| (?:is|are|was|were|do|does|did|many|much|long|time))\b")
_GOES_ON = {"and", "in", "on", "at", "for", "to", "with", "called", "named", "plus", "or"}
# Whisper learnt these from subtitles.
_NEVER_MEANT = re.compile(r"(thanks|thank you) for watching.*|(please )?(like and )?subscribe|subtitles by .*")
_OFTEN_INVENTED = {"you", "thank you", "thanks", "bye", "bye bye", "so", "oh", "the", "i", "okay", "yeah", "the end"}


def is_never_meant(transcript: str) -> bool:
    return bool(_NEVER_MEANT.fullmatch(" ".join(words(transcript))))


def is_often_invented(transcript: str) -> bool:
    return " ".join(words(transcript)) in _OFTEN_INVENTED


def remark(text: str) -> Remark:
    found = Remark.NONE
    if len(text) <= LONGEST_REMARK_CHARS:
        said = normalise(text)
        for form in said, bare(without_fillers(said)).text:
            for kind, pattern in _REMARKS.items():
                if re.fullmatch(pattern, " ".join(without_punctuation(form)) + " "):
                    found |= kind
    return found


def is_apology(reply: str) -> bool:
    return bool(_APOLOGY.match(normalise(reply[:40])))


def goes_on(text: str) -> bool:
    return any(word in _GOES_ON for word in words(text)[:1])


def joined(start: str, rest: str) -> str:
    if not start or not rest:
        return start or rest
    keeps_capital = re.split("[' ]", rest)[0].isupper()  # "I", or an acronym
    if not keeps_capital:
        rest = rest[0].lower() + rest[1:]
    return f"{left_open(start)}{',' if _NEW_QUESTION.match(rest) else ''} {rest}"
