"""Time, date and timers. Each returns a sentence that says what really happened."""

import time
from collections.abc import Callable
from datetime import datetime

import msgspec

from fastvoice import config, paths
from fastvoice.tools import timers
from fastvoice.tools.timers import Timer, duration
from stages.messages import ToolCall, ToolSpec

MOST_TIMERS = 50


def get_time() -> str:
    now = datetime.now()
    return f"It is {now.hour % 12 or 12}:{now:%M} {'AM' if now.hour < 12 else 'PM'}."


def get_date() -> str:
    now = datetime.now()
    return f"It is {now:%A, %B} {now.day}, {now.year}."


def set_timer(seconds: int, name: str = "") -> str:
    with timers.editing() as running:
        if len(running) >= MOST_TIMERS:
            return f"No timer was set, because {MOST_TIMERS} are running already."
        running.append(Timer(int(seconds), time.time() + seconds, name.lower()))
    return f"{f'{name} timer'.strip().capitalize()} set for {duration(int(seconds))}."


def cancel_timer(name: str = "", seconds: int = 0, all: bool = False) -> str:
    with timers.editing() as running:
        found = list(running) if all else _matching(running, name, seconds)
        if not found:
            return "There is no such timer." if running else "There are no timers."
        if not all and len({timer.title for timer in found}) > 1:
            return f"Nothing was cancelled. Say which one: the {', or the '.join(timer.title for timer in found)}."
        found = found if all else found[-1:]
        running[:] = [timer for timer in running if timer not in found]
    return f"Cancelled the {found[0].title}." if len(found) == 1 else f"Cancelled {len(found)} timers."


def list_timers(name: str = "", seconds: int = 0) -> str:
    running = timers.running()
    reports = [
        f"The {timer.title} has {duration(max(0, round(timer.ends_at - time.time())))} left."
        for timer in _matching(running, name, seconds)
    ]
    return " ".join(reports) or ("There is no such timer." if running else "There are no timers.")


def _matching(running: list[Timer], name: str, seconds: int) -> list[Timer]:
    return [timer for timer in running if name.lower() in ("", timer.name) and seconds in (0, timer.seconds)]


def undo(call: ToolCall) -> None:
    """Take back a timer that was set from half a sentence."""
    if call.name == "set_timer" and call.ok:
        with timers.editing() as running:
            for timer in _matching(running, call.arguments.get("name", ""), call.arguments["seconds"])[-1:]:
                running.remove(timer)


FUNCTIONS: dict[str, Callable[..., str]] = {
    function.__name__: function for function in (get_time, get_date, set_timer, cancel_timer, list_timers)
}


def specs() -> list[ToolSpec]:
    table = config.read_toml(paths.DATA / "tools.toml")
    found = []
    for name in FUNCTIONS:
        tool = table[name]
        properties = {parameter: table["parameters"][parameter] for parameter in tool.get("parameters", [])}
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        schema |= {"required": tool["required"]} if "required" in tool else {}
        templates = [_expanded(template, table["phrases"]) for template in tool["templates"]]
        found.append(msgspec.convert(tool | {"name": name, "schema": schema, "templates": templates}, ToolSpec))
    return found


def _expanded(template: str, phrases: dict[str, str]) -> str:
    for name, phrase in phrases.items():
        template = template.replace(f"<{name}>", f"({phrase})")
    return template
