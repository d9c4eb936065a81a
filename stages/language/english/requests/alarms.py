"""Alarms and reminders."""

import re
from dataclasses import replace
from datetime import time
from typing import Any

from stages.language.english import moments
from stages.language.english.moments import Moment
from stages.language.english.replies import say
from stages.language.english.requests.common import (
    ask,
    call,
    content,
    has_unknown_verb,
    is_general,
    means_what_rang,
    stems,
)
from stages.language.meaning import VALUE, WORDS, Clause, Mood, Reading, Role, Sense, Situation, Topic

# With no "AM" or "PM", a time on another day is the first from this hour.
EARLIEST_HOUR = {"alarm": 4, "reminder": 7}
_WAKING = re.compile(r"\bwake (?:me|us|up)\b|\bget (?:me|us) up\b|^(?:be|get) (?:up|awake|woken)\b|\bwaking\b")
_REMINDING = re.compile(
    r"\bremind(?:ing)? (?:me|us)\b|\breminders?\b|^remember to\b"
    r"|^(?:(?:nudge|tell|ping|prompt) me|give (?:me|us) a (?:nudge|shout))(?=.* to \w)"  # "ping me at 5 to leave"
)
_OTHER_ALARMS = re.compile(r"\b(?:fire|smoke|car|burglar|security|house|false) alarm|\b(?:dis)?arm\b")
_OWN_WORDS = stems(
    "alarm reminder remind wake call clock next last latest coming upcoming time active tell need new one miss once"
)
_WHAT_OF = re.compile(r"^(?:\w+ )*?(?:to|about|that|of|for|saying) (.+)$")
_UP_TO_REMIND_ME = re.compile(r"^.*?\b(?:remind(?:ing|er)?|me|us)\b ?(?:me|us)? ?|^remember ")
_LOOSE_PREPOSITIONS = re.compile(r"^to |(?: (?:at|on|for|in))+$")
_NAMES_THE_SKILL = re.compile(r"\b(?:alarm|remind|wake)")
_ALARM = re.compile(r"\balarms?\b")
_EXISTING_ALARM = re.compile(r"\b(?:the|my|that) (?:\S+ )?alarm")
_PLURAL = re.compile(r"\b(?:alarms|reminders)\b")
_ALL_OF_THEM = re.compile(r"^(?!.*\bone of\b).*\b(?:alarms|reminders|them)\b")
_NEXT_ONE = re.compile(r"\b(?:next|this) (?:alarm|reminder|one|time)\b|\bonce\b")
_ANOTHER = re.compile(r"\b(?:another|one)\b")
_DICTATES = re.compile(r"\bremind(?:ing)? (?:me|us)\b|^remember\b|\breminder (?:to|that)\b")
_DICTATING_VERBS = ("", "remind", "remember", "set", "get")
_SNOOZE = re.compile(r"(?:hit |press )?snooze\b")
_MORE_MINUTES = re.compile(r"(?:give me |remind me again in )?(?:another )?\S+ (?:more )?minutes?(?: more)?")
_BEFORE_THE_LENGTH = re.compile(r"^\D*(?=\d|an? hour|half|a quarter)")


def read(clause: Clause, situation: Situation) -> Reading | None:
    asks_for_longer = situation.ringing and _MORE_MINUTES.fullmatch(clause.text)
    if _SNOOZE.match(clause.text) or asks_for_longer:
        return _snooze(clause, situation)
    kind = _kind(clause, situation)
    if not kind or clause.mood is Mood.STATEMENT or is_general(clause, "alarm|reminder"):
        return None
    moment = moments.find(clause.text, situation.facts.now().date())
    topic = situation.about(kind)
    is_named = bool(_NAMES_THE_SKILL.search(clause.text) or _REMINDING.search(clause.text))
    only_implied = not is_named and not _WAKING.search(clause.text)
    if only_implied and content(moment.rest):
        return None
    if _wants_a_listing(clause, moment):
        return _listing(kind, clause) if is_named or clause.has(Role.PRONOUN) else None
    senses = _own_senses(clause)
    if senses & {Sense.REMOVE, Sense.OFF}:
        if Sense.OFF in senses and not (moment.clocks or moment.day) and means_what_rang(clause, situation):
            return Reading(words=say("dialogue.okay", {}), acknowledges=True)
        once = clause.verb == "skip" or bool(_NEXT_ONE.search(clause.text))
        return call(f"cancel_{kind}", Topic(kind), once=once, **_selection(clause, moment, topic))
    restates_the_topic = topic and not is_named and _restates(clause)
    if Sense.CHANGE in senses or restates_the_topic:
        return _move(kind, clause, moment, topic)
    if only_implied and not moment.clocks:
        return None
    if kind == "reminder":
        return _new_reminder(clause, moment, situation)
    return _new_alarm(clause, moment, situation)


def _kind(clause: Clause, situation: Situation) -> str:
    """Either "alarm" or "reminder", or empty if the clause is about neither."""
    if _REMINDING.search(clause.text):
        return "reminder"
    if _WAKING.search(clause.text) or _ALARM.search(clause.text):
        return "" if _OTHER_ALARMS.search(clause.text) else "alarm"
    topic = situation.about("alarm") or situation.about("reminder")
    follows_up = situation.fresh and (clause.continues or clause.corrects)
    points_back = clause.has(Role.PRONOUN) or follows_up
    if topic and points_back and "timer" not in clause.text:
        return topic.kind
    return ""


def _wants_a_listing(clause: Clause, moment: Moment) -> bool:
    if clause.asks:
        return True
    if moment.clocks or moment.seconds:
        return False
    only_names_them = bool(_PLURAL.search(clause.text)) and not clause.senses
    return clause.verb == "tell" or only_names_them


def _own_senses(clause: Clause) -> frozenset[Sense]:
    """Those in dictated words do not count: "remind me to cancel the milk" cancels nothing."""
    dictates = _DICTATES.search(clause.text) and clause.verb in _DICTATING_VERBS
    return frozenset() if dictates else clause.senses


def _restates(clause: Clause) -> bool:
    """As "make it 7" does."""
    wants_another = clause.continues or _ANOTHER.search(clause.text)
    if wants_another:
        return False
    return clause.corrects or clause.verb == "make" or clause.has(Role.PRONOUN)


def _latest(kind: str) -> Topic:
    return Topic(kind, things=({"latest": True},))


def _written(times: list[time]) -> list[str]:
    return [f"{option:%H:%M}" for option in times]


def _snooze(clause: Clause, situation: Situation) -> Reading:
    if not situation.ringing:
        return Reading(words=say("alarm.nothing_to_snooze", {}))
    length = _BEFORE_THE_LENGTH.sub("", clause.text)
    seconds = moments.find(length, situation.facts.now().date()).seconds
    reading = call("snooze_alarm", _latest("alarm"), seconds=seconds, text=situation.ringing.get("text"))
    return replace(reading, acknowledges=True)


def _listing(kind: str, clause: Clause) -> Reading | None:
    of_mine = clause.personal or clause.has(Role.DEFINITE) or len(content(clause.text, _OWN_WORDS)) <= 1
    return call(f"list_{kind}s", Topic(kind)) if of_mine else None


def _selection(clause: Clause, moment: Moment, topic: Topic | None) -> dict[str, Any]:
    words = " ".join(word for word in content(moment.rest, _OWN_WORDS) if word != clause.verb)
    selection: dict[str, Any] = {
        "times": _written(moment.clocks[0]) if moment.clocks else [],
        "days": moment.weekdays,
        "day": moment.day.isoformat() if moment.day else "",
        "words": words,
        "all": clause.has(Role.ALL) or bool(_ALL_OF_THEM.search(clause.text)),
    }
    if topic and clause.has(Role.PRONOUN) and not (words or selection["times"]):
        return selection | dict(topic.things[0])
    return selection


def _move(kind: str, clause: Clause, moment: Moment, topic: Topic | None) -> Reading | None:
    if not moment.clocks:
        if clause.means(Sense.CHANGE) and not moment.seconds:
            return ask("alarm.to_when", f"{clause.text} to {VALUE}")
        return None
    new_times = _written(moment.clocks.pop())  # any time that is left says which one to move
    selection = _selection(clause, moment, topic) | {"all": False}
    if not any(selection.values()) and topic:
        selection = dict(topic.things[0])
    return call(f"move_{kind}", _latest(kind), to=new_times, **selection)


def _when(kind: str, moment: Moment, situation: Situation) -> dict[str, Any]:
    if not moment.clocks:
        return {"seconds": moment.seconds}
    at = moment.next_time(situation.facts.now(), EARLIEST_HOUR[kind])
    return {"at": at.isoformat(timespec="minutes"), "days": moment.weekdays}


def _new_alarm(clause: Clause, moment: Moment, situation: Situation) -> Reading | None:
    if has_unknown_verb(clause) and _EXISTING_ALARM.search(clause.text):
        return None
    if not moment.clocks:
        if moment.seconds:
            return call("set_alarm", _latest("alarm"), seconds=moment.seconds)
        is_about_something_else = len(content(moment.rest, _OWN_WORDS)) > 1
        return None if is_about_something_else else ask("alarm.when", f"{clause.text} at {VALUE}")
    for options in moment.clocks if _WAKING.search(clause.text) else ():
        if options[0].hour >= EARLIEST_HOUR["alarm"]:
            del options[1:]  # people are woken in the morning
    each_alarm = (replace(moment, clocks=[options]) for options in moment.clocks)
    readings = (call("set_alarm", **_when("alarm", alarm, situation)) for alarm in each_alarm)
    calls = tuple(made for reading in readings for made in reading.calls)
    return Reading(calls, topic=_latest("alarm"))


def _new_reminder(clause: Clause, moment: Moment, situation: Situation) -> Reading | None:
    has_time = bool(moment.clocks or moment.seconds)
    what = _WHAT_OF.match(_UP_TO_REMIND_ME.sub("", moment.rest))
    if not what and moment.seconds and clause.verb == "remind":
        return None  # with nothing to say, it is a timer
    if not has_time and clause.verb in ("tell", "remember"):
        return None
    if not what:
        return ask("reminder.what", f"{clause.text} to {WORDS}")
    if not has_time:
        return ask("reminder.when", f"{clause.text} at {VALUE}")
    text = what[1]
    lost_its_negation = "not to" in moment.rest and "not to" not in text
    if lost_its_negation:
        text = f"not to {text}"
    text = _LOOSE_PREPOSITIONS.sub("", clause.as_said(text))
    return call("set_reminder", _latest("reminder"), text=text, **_when("reminder", moment, situation))
