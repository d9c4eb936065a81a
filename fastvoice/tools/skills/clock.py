"""The time and the calendar."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from fastvoice.tools.skills.common import Access, Effect, State, Tool, say


def get_time(state: State, zone: str = "", place: str = "") -> Effect:
    """The time, here or elsewhere."""
    now = datetime.fromtimestamp(state.time, ZoneInfo(zone) if zone else None)
    return Effect(say("clock.time", now=now, place=place))


def get_date(state: State, day: str = "", name: str = "") -> Effect:
    """Today's date, or another day's."""
    today = state.now.date()
    if not day:
        return Effect(say("clock.date", now=today))
    other = date.fromisoformat(day)
    return Effect(say("clock.other_date", day=other, name=name, past=other < today))


def count_days(state: State, day: str, name: str = "") -> Effect:
    """The days until a date or a holiday."""
    return Effect(say("clock.days", days=(date.fromisoformat(day) - state.now.date()).days, name=name))


TOOLS = (Tool(get_time, Access.READS), Tool(get_date, Access.READS), Tool(count_days, Access.READS))
