"""The time and the calendar."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from fastvoice.tools.skills.common import say


def get_time(zone: str = "", place: str = "") -> str:
    return say("clock.time", now=datetime.now(ZoneInfo(zone) if zone else None), place=place)


def get_date(day: str = "", name: str = "") -> str:
    if not day:
        return say("clock.date", now=date.today())
    other = date.fromisoformat(day)
    return say("clock.other_date", day=other, name=name, past=other < date.today())


def count_days(day: str, name: str = "") -> str:
    return say("clock.days", days=(date.fromisoformat(day) - date.today()).days, name=name)


TOOLS = (get_time, get_date, count_days)
