"""Things to remember, and to forget. Questions about them are matched by meaning, in the router."""

import re

from stages.language.english import moments
from stages.language.english.requests.common import ask, call, content
from stages.language.meaning import WORDS, Clause, Mood, Reading, Role, Situation, Topic

_KEEPING = r"remember(?:ing)?|memori[sz]e|(?:make|take|keep) a note|note(?: down| to self)?"
_DICTATED = re.compile(
    rf"\b(?:{_KEEPING}|forget|(?:keep|bear) in mind)\b(?: for me)?[\s,:]*"
    r"(?:(?:that|this|of)\b[\s,:]*)?"
    r"(.*?)"  # the note
    r"(?:[\s,]+(?:please|thanks|thank you|for me|will you|would you))*[\s.?!]*$",
    re.IGNORECASE | re.DOTALL,
)
_ALL_NOTES = re.compile(
    r"what (?:\w+ )*?(?:do you remember|(?:ask|asked|tell|told) you to remember|have you (?:remembered|noted))$"
    r"|what do you (?:know|remember) about me$"
    r"|(?:what|read|list|show|tell) (?:\w+ )*?(?:my|the) notes$"
    r"|what notes\b"
)
_FORGETTING = re.compile(
    r"forget\b|(?:delete|erase|remove|clear|wipe)\b.*\b(?:notes?|memory|memories|what i (?:told|said))\b"
)
_OTHER_SKILLS = re.compile(r"\b(?:timer|alarm|reminder|list)s?\b")
_ASKS_TO_KEEP = re.compile(rf"(?:{_KEEPING})\b(?! (?:when|what|how|where|who|me$))")
_OWN_WORDS = re.compile(r"\b(?:notes?|memory|memories|told|said|asked|remember(?:ed)?|know)\b")
_ONE_OF = re.compile(r"\b(?:one of|a note)\b")
_PLURAL = re.compile(r"\b(?:notes|memories)\b")


def read(clause: Clause, situation: Situation) -> Reading | None:
    text = clause.text
    if _ALL_NOTES.match(text):
        return call("recall", Topic("note"))
    if clause.mood is Mood.QUESTION:
        return None
    if _ASKS_TO_KEEP.match(text):
        return _remember(clause, situation)
    if _FORGETTING.match(text) and not _OTHER_SKILLS.search(text):
        return _forget(clause, situation)
    return None


def _remember(clause: Clause, situation: Situation) -> Reading | None:
    if clause.text.startswith("remember to"):
        moment = moments.find(clause.text, situation.facts.now().date())
        if moment.clocks or moment.seconds:
            return None  # a reminder
    dictated = _DICTATED.search(clause.sentence)
    note = dictated[1] if dictated else ""
    if not content(note.lower()) and situation.aside:
        note = situation.aside.as_said(situation.aside.text)
    if not content(note.lower()) or note.lower() == "something":
        return ask("note.what", f"remember that {WORDS}")
    return call("remember", Topic("note", things=({"about": note},)), text=note)


def _forget(clause: Clause, situation: Situation) -> Reading | None:
    after_verb = clause.text.partition(" ")[2]
    subject = _OWN_WORDS.sub("", after_verb)
    if content(subject):
        return call("forget", Topic("note"), about=subject.strip())
    if _ONE_OF.search(clause.text):
        return call("forget", Topic("note"))
    if clause.has(Role.ALL) or _PLURAL.search(clause.text):
        return call("forget", all=True)
    topic = situation.about("note")
    return call("forget", Topic("note"), **topic.things[0]) if topic and topic.things[0] else None
