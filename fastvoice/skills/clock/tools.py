"""The clock's tools."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from fastvoice.skills.effects import Access, Effect, State, Tool, say


def get_time(
    state: State, zone: str = "", place: str = "", at: str = "", from_zone: str = "", from_place: str = ""
) -> Effect:
    """The time, here or elsewhere; now, or when it is a given time in another place."""
    if not at:
        return Effect(say("clock.time", now=_in_zone(state.now, zone), place=place))
    given = _in_zone(state.now, from_zone)
    given = datetime.combine(given, time.fromisoformat(at), given.tzinfo)
    there = _in_zone(given, zone)
    days = (there.date() - given.date()).days
    return Effect(say("clock.converted", given=given, from_place=from_place, now=there, place=place, days=days))


def get_zone(state: State, zone: str = "", place: str = "") -> Effect:
    """How far a place is from UTC."""
    now = _in_zone(state.now, zone)
    return Effect(say("clock.zone", now=now, place=place, offset=(now.utcoffset() or timedelta()).total_seconds()))


def _in_zone(moment: datetime, zone: str) -> datetime:
    return moment.astimezone(ZoneInfo(zone) if zone else None)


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


TOOLS = (
    Tool(get_time, Access.READS),
    Tool(get_zone, Access.READS),
    Tool(get_date, Access.READS),
    Tool(count_days, Access.READS),
)
