"""Times on the clock."""

from dataclasses import dataclass, replace
from datetime import time

from stages.text.patterns import Found

DAY_MINUTES = 24 * 60
SMALL_HOURS = 4  # until then, it is still "tonight"
HOURS = {
    "morning": range(12),
    "afternoon": range(12, 18),
    "evening": range(17, 24),
    "night": (*range(18, 24), *range(SMALL_HOURS)),
}
USUAL_HOUR = {"morning": 9, "afternoon": 14, "evening": 18, "night": 20}


@dataclass(frozen=True)
class Clock:
    hour: int
    minutes: int = 0  # past it, or below zero before it
    half: str = ""  # "am" or "pm", or "24" if the hour needs neither

    def with_half(self, half: str) -> "Clock":
        return self if self.half or half not in ("am", "pm") else replace(self, half=half)

    def options(self, part: str = "") -> list[time]:
        """The times of day that it may mean, earliest first."""
        early = self.hour % 12
        hours = {"24": [self.hour], "am": [early], "pm": [early + 12], "": [early, early + 12]}[self.half]
        if part and len(hours) > 1:
            hours = [hour for hour in hours if hour in HOURS[part]] or hours[1:]
        return sorted(time(*divmod((60 * hour + self.minutes) % DAY_MINUTES, 60)) for hour in hours)


def clock_of(found: Found) -> Clock:
    """Of a match of the rule `when_clock`."""
    hour, minutes, half = found.get("hour", found.get("named_hour")), found.get("minute", 0), found.get("half", "")
    is_24_hour = found.has("named_hour")
    if written := found.get("digital"):
        digits = "".join(filter(str.isdigit, written))
        hour, minutes = divmod(int(digits), 100)
        is_24_hour = digits.startswith("0") and half != "pm"
    minutes += found.get("offset", 0) * found.get("side", 1)
    return Clock(hour, minutes, "24" if is_24_hour or hour > 12 or not hour else half)
