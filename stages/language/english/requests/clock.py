"""The time here and elsewhere, today's date, and other days."""

import re
from datetime import date, timedelta

from stages.language.english import days
from stages.language.english.places import zone_of
from stages.language.english.replies import say
from stages.language.english.requests.common import call, content, stems
from stages.language.meaning import Clause, Mood, Reading, Situation, Topic

_PLAIN = "sort kind current exact exactly local tell know happen got today today's moment"
_TIME_WORDS = stems(f"time clock late hour {_PLAIN}")
_DATE_WORDS = stems(f"date day week month year fall land tomorrow's {_PLAIN}")
_PLACE = re.compile(
    r"\b(?:over |out )?in (?:the )?([a-z' ]+?)(?: (?:right now|now|at the moment|currently|today|is it|it is))*$"
)
_COUNTING = re.compile(
    r"(?:how (?:many|long|far)|count|days|number of days)\b.*?\b(?:until|till|til|before|to|since|away is|off is) (.+)"
)
_DAYS_AWAY = re.compile(r"(?:how many days (?:is )?)?(.+?) (?:is how many days )?away")
_DAYS_UNTIL = re.compile(r"\b(?:days|weeks) (?:\w+ ){0,2}(?:until|till)\b")
_END_OF_YEAR = re.compile(r"the end of (?:the|this) year")
_AFTER_A_HOLIDAY = re.compile(r" (?:on|this year)$")
_MOST_HOLIDAY_WORDS = 5
_TELLING_VERBS = ("tell", "give", "get", "count", "say", "know")

_MENTIONS_THE_TIME = re.compile(r"\btime\b|\bhow late\b|\bthe clock say")
_OTHER_SENSE_OF_TIME = re.compile(r"\d|\ban? time|^what is time$")
_TIME_FILLERS = re.compile(r"\bat the moment\b|\bsay\b")
_NOT_ABOUT_NOW = re.compile(r"\b(?:should|was|did|will|there)\b|\bdo i\b")  # "what time was it"

_ASKS_WHICH_DAY = re.compile(
    r"when is (.+)"
    r"|(?:on )?(?:what|which) (?:day|date|weekday)(?: of the week)? (?:is|does|did|will|was) "
    r"(.+?)(?: fall| be| land)?(?: on)?$"
)
_MENTIONS_THE_DATE = re.compile(r"\b(?:date|day|month|year|today)\b")
_OTHER_SENSE_OF_DAY = re.compile(r"\b(?:an?|how|my|your|you doing)\b")  # "how was your day"
_ASKS_ABOUT_PLANS = re.compile(r"\d|\b(?:on|up|do|should|doing)$|\bdo (?:i|we)\b")  # "what is on today"
_OPENING_PREPOSITIONS = re.compile(r"^(?:over |in |until |till |to )+")


def read(clause: Clause, situation: Situation) -> Reading | None:
    wants_to_know = clause.asks or clause.mood is Mood.FRAGMENT or clause.verb in _TELLING_VERBS
    if not wants_to_know or clause.general:
        return None
    today = situation.facts.now().date()
    return _count(clause, today) or _time(clause) or _date(clause, today) or _follow_up(clause, situation)


def _day_named(text: str, today: date) -> dict[str, str] | None:
    """As a tool's arguments, if `text` names a day and nothing else."""
    if found := days.find(text, today):
        day, rest = found
        if not content(rest, _DATE_WORDS):
            return {"day": day.isoformat()}
    if len(text.split()) > _MOST_HOLIDAY_WORDS:
        return None
    if holiday := days.holiday(_AFTER_A_HOLIDAY.sub("", text), today):
        day, name = holiday
        return {"day": day.isoformat(), "name": name}
    return None


def _count(clause: Clause, today: date) -> Reading | None:
    found = _COUNTING.match(clause.text) or _DAYS_AWAY.fullmatch(clause.text)
    if not found:
        return None
    earliest = today - timedelta(364) if " since " in clause.text else today
    day = _day_named(_END_OF_YEAR.sub("december 31", found[1]), earliest)
    if not day:
        is_ours = clause.personal and _DAYS_UNTIL.search(clause.text)
        return Reading(words=say("clock.unknown_day", {})) if is_ours else None
    if earliest != today and _is_relative(found[1], today, earliest):
        return None
    return call("count_days", Topic("clock", "count_days"), **day)


def _is_relative(text: str, today: date, earliest: date) -> bool:
    """As "Monday" is, which cannot be looked for a year back."""
    now, then = days.find(text, today), days.find(text, earliest)
    return bool(now and then and (now[0].month, now[0].day) != (then[0].month, then[0].day))


def _time(clause: Clause) -> Reading | None:
    if not _MENTIONS_THE_TIME.search(clause.text) or _OTHER_SENSE_OF_TIME.search(clause.text):
        return None
    text = _TIME_FILLERS.sub("", clause.text).strip()
    others = " ".join(content(text, _TIME_WORDS))
    if not others:
        return None if _NOT_ABOUT_NOW.search(text) else call("get_time", Topic("clock", "get_time"))
    place = _PLACE.search(text)
    if not place or content(text[: place.start()], _TIME_WORDS):
        return _time_in(others, clause)
    if reading := _time_in(place[1], clause):
        return reading
    return Reading(words=say("clock.unknown_place", {"place": clause.as_said(place[1])}))


def _time_in(place: str, clause: Clause) -> Reading | None:
    zone = zone_of(place)
    return call("get_time", Topic("clock", "get_time"), zone=zone, place=clause.as_said(place)) if zone else None


def _date(clause: Clause, today: date) -> Reading | None:
    text = clause.text
    topic = Topic("clock", "get_date")
    asked = _ASKS_WHICH_DAY.match(text)
    if asked and (day := _day_named(asked[1] or asked[2], today)):
        is_just_today = day == {"day": today.isoformat()}
        return call("get_date", topic) if is_just_today else call("get_date", topic, **day)
    if not _MENTIONS_THE_DATE.search(text) or _OTHER_SENSE_OF_DAY.search(text):
        return None
    day_found, rest = days.find(text, today) or (today, text)
    if content(rest, _DATE_WORDS) or _ASKS_ABOUT_PLANS.search(rest.replace("are we on", "")):
        return None
    return call("get_date", topic, day=day_found.isoformat() if day_found != today else "")


def _follow_up(clause: Clause, situation: Situation) -> Reading | None:
    topic = situation.just_about("clock")
    if not topic or clause.mood is not Mood.FRAGMENT:
        return None
    subject = _OPENING_PREPOSITIONS.sub("", clause.text)
    if topic.tool == "get_time":
        return _time_in(subject, clause)
    day = _day_named(subject, situation.facts.now().date())
    return call(topic.tool, topic, **day) if day else None
