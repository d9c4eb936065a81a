"""When an alarm or a reminder is for: a time on the clock, with its days, or a length of time from now."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

from stages.language.english import days, durations
from stages.language.english.days import WEEKDAYS

FURTHEST_S = timedelta(days=365_000).total_seconds()  # dates end with the year 9999

# Ways of saying a time. Each function is given the groups of its pattern, and writes the time in digits.
_SAYINGS: list[tuple[str, Callable[..., str]]] = [
    (r"\b(?:12 )?(?:noon|midday)\b", lambda: "12:00 pm"),
    (r"\b(?:12 )?midnight\b", lambda: "12:00 am"),
    (
        r"\b(at|for|past|to|half) one\b(?! (?:hour|minute|day|week))|\bone(?= [ap]m| oclock)",
        lambda word: f"{word or ''} 1",
    ),
    (r"\bhalf (?:past )?(\d{1,2})\b", lambda hour: f"{hour}:30"),
    (r"\b(?:a )?quarter (?:past|after) (\d{1,2})\b", lambda hour: f"{hour}:15"),
    (r"\b(?:a )?quarter (?:to|till) (\d{1,2})\b", lambda hour: f"{int(hour) - 1 or 12}:45"),
    (r"\b([1-5]?\d) (?:minutes )?(?:past|after) (\d{1,2})\b", lambda minute, hour: f"{hour}:{int(minute):02}"),
    (r"(?<=at |or )(5|10|20|25) to (\d{1,2})\b", lambda minute, hour: f"{int(hour) - 1 or 12}:{60 - int(minute)}"),
    (r"(?<![\d:.])([012]?\d)[. ]?([0-5]\d)\b(?![:.]| (?:hour|min|sec|day))", lambda hour, minute: f"{hour}:{minute}"),
]
# A bare number is a time only where a word beside it says so.
_CLOCK = re.compile(
    r"(?:\b(at|for|to|by|from|it|that|my|the|an?) |^|(?<= ))"  # the word before
    r"(?:about |around )?"
    r"(?<![\d:.])([012]?\d)(?::([0-5]\d))?\b"  # hour and minute
    r"(?: (oclock))?"
    r"(?: ([ap])m\b)?"
)
_KEPT_BEFORE_A_TIME = ("my", "the", "it", "that", "a", "an")
_PART_OF_DAY = re.compile(r"\b(?:in the |this |at )?(morning|afternoon|evening|night|tonight)s?\b")
_DURATION = re.compile(
    r"(?:\b(?:in|for|after|by) |^|(?<=\ba )|(?<=snooze ))"
    r"(?:about |another )?"
    rf"(?:{durations.PATTERN})"
    r"(?:'s?)?(?: time| from now)?"
    r"(?! (?:past|to) \d)"  # "10 minutes past 6" is on the clock
)
_DAYS_OR_WEEKS = re.compile(r"day|week")
_AT_A_TIME = re.compile(r"\bat \d")
_ANY_WEEKDAY = "|".join(WEEKDAYS)
_REPEATS = {
    r"(?:(?:on|for|every|each) )*(?:week ?|work ?|school )days?|mondays? (?:to|through|thru) fridays?": range(5),
    r"(?:(?:on|for|at|the) )*weekends|every weekend": range(5, 7),
    r"(?:every|each) (?:single )?day|daily|everyday|(?:every|each)(?= *$| at| for| to)": range(7),
}
_NAMED_REPEATS = re.compile(
    r"\b(?:on |for )?"
    rf"(?:(?:every|each) (?:{_ANY_WEEKDAY})|(?:{_ANY_WEEKDAY})s)"  # "every monday", "mondays"
    rf"(?: (?:and )?(?:{_ANY_WEEKDAY})s?)*\b"  # "and friday"
)
_AFTER_A_TIME = re.compile(
    r" ?(?:$|to |on |in |and |about |that |alarm|reminder|one\b|for |so |sharp|instead|remind|wake)"
)
_LEVEL = re.compile(r"\b\d+(?:\.\d+)? (?:percent|degrees|kelvin)\b")
_LAST_NUMBER = re.compile(r" \d+$")  # "to 20", "bedroom 2"
_NAMED_FOR_A_TIME = re.compile(r"(?<!\bin )\bthe (?:morning|afternoon|evening|night)(?= \w)")  # "the night light"
# A place takes an article ("at the door"), and a time of day takes none ("at dusk", "around 10").
_WHEN_WITHOUT_A_CLOCK = re.compile(r"\b(?:at|around|towards?) (?!(?:the|my|our) )\w|\b(?:during|overnight)\b")


@dataclass
class Moment:
    rest: str  # the text without all this
    clocks: list[list[time]] = field(default_factory=list)  # each time that was named, as the times it may mean
    day: date | None = None
    weekdays: list[int] = field(default_factory=list)  # on which it repeats
    seconds: int = 0
    names_weekday: bool = False

    def next_time(self, now: datetime, earliest_hour: int) -> datetime:
        """With no "AM" or "PM" it is the next such time; or on a given day, the first from `earliest_hour`."""
        options = self.clocks[-1]
        on_another_day = self.day and self.day != now.date()
        if self.weekdays or on_another_day:
            late_enough = (option for option in options if option.hour >= earliest_hour)
            options = [next(late_enough, options[0])]
        dates = self._possible_dates(now.date())
        weekdays = self.weekdays or range(7)
        moments = (datetime.combine(day, option) for day in dates for option in options)
        coming = (moment for moment in moments if moment > now and moment.weekday() in weekdays)
        return next(coming, datetime.combine(dates[0], options[0]))

    def _possible_dates(self, today: date) -> list[date]:
        first = self.day or today
        if self.weekdays or not self.day:
            return [first + timedelta(ahead) for ahead in range(8)]
        if self.names_weekday:
            return [first, first + timedelta(weeks=1)]
        return [first]


def find(text: str, today: date) -> Moment:
    moment = Moment(text)
    _take_duration(moment)
    part = _take(moment, _PART_OF_DAY)
    _take_repeats(moment)
    if dated := days.find(moment.rest, today):
        moment.day, moment.rest = dated
        moment.names_weekday = WEEKDAYS[moment.day.weekday()] in text
    elif part and part[0].startswith("this"):
        moment.day = today
    _take_clocks(moment, part[1] if part else "")
    return moment


def is_named_in(text: str) -> bool:
    """The text says when, or for how long, even if no alarm could be set for it."""
    text = _LEVEL.sub("the level", _NAMED_FOR_A_TIME.sub("the", text))
    if _WHEN_WITHOUT_A_CLOCK.search(text):
        return True
    text = _LAST_NUMBER.sub("", text)
    return find(text, date.today()).rest != text


def _take(moment: Moment, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
    if found := re.search(pattern, moment.rest):
        rest = f"{moment.rest[: found.start()]} {moment.rest[found.end() :]}"
        moment.rest = " ".join(rest.split())
    return found


def _take_duration(moment: Moment) -> None:
    text = durations.with_decimals(moment.rest)
    found = _DURATION.search(text)
    if not found:
        return
    names_a_day = _DAYS_OR_WEEKS.search(found[0]) and _AT_A_TIME.search(text)  # "in 2 days at 9"
    seconds = durations.find(found[0])[0].seconds
    if names_a_day or seconds > FURTHEST_S:
        return
    moment.rest = text
    moment.seconds = seconds
    _take(moment, _DURATION)


def _take_repeats(moment: Moment) -> None:
    for pattern, weekdays in _REPEATS.items():
        if _take(moment, rf"\b(?:{pattern})\b"):
            moment.weekdays = list(weekdays)
            return
    if found := _take(moment, _NAMED_REPEATS):
        moment.weekdays = [number for number, name in enumerate(WEEKDAYS) if name in found[0]]


def _rewritten(text: str, pattern: str, write: Callable[..., str]) -> str:
    return re.sub(pattern, lambda found: write(*found.groups()), text)


def _take_clocks(moment: Moment, part_of_day: str) -> None:
    text = moment.rest
    for pattern, write in _SAYINGS:
        text = _rewritten(text, pattern, write)

    def take(found: re.Match[str]) -> str:
        before, hour, minute, oclock, half = found.groups()
        marked = minute or oclock or half
        ends_the_text = found.end() == len(text)
        placed = (before or ends_the_text) and _AFTER_A_TIME.match(text, found.end())
        if int(hour) > 23 or not (marked or placed):
            return found[0]
        if part_of_day and not half:
            half = "a" if part_of_day == "morning" else "p"
        hours = _hours(hour, half, part_of_day)
        moment.clocks.append([time(option, int(minute or 0)) for option in hours])
        return before if before in _KEPT_BEFORE_A_TIME else ""

    rest = _CLOCK.sub(take, text)
    if moment.clocks:
        moment.rest = " ".join(rest.split())


def _hours(written: str, half: str | None, part_of_day: str) -> list[int]:
    """The hours of the day that may be meant. `half` is "a" for AM and "p" for PM."""
    hour = int(written)
    is_24_hour = hour > 12 or (written.startswith("0") and half != "p")
    if is_24_hour:
        return [hour]
    morning_hour = hour % 12
    in_the_small_hours = part_of_day.endswith("night") and morning_hour < 4
    if in_the_small_hours or half == "a":
        return [morning_hour]
    if half == "p":
        return [morning_hour + 12]
    return [morning_hour, morning_hour + 12]
