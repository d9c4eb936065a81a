"""Time, date and timers. Each returns a sentence that says what really happened."""

import time
from collections.abc import Callable
from datetime import datetime

import msgspec

from fastvoice import config
from fastvoice.storage import paths
from fastvoice.tools import timers
from fastvoice.tools.timers import Timer
from stages.language import load_language
from stages.messages.writing import ToolCall, ToolSpec

MOST_TIMERS = 50

_language = load_language()
say = _language.say


def get_time() -> str:
    return say("clock.time", now=datetime.now())


def get_date() -> str:
    return say("clock.date", now=datetime.now())


def set_timer(seconds: int, name: str = "") -> str:
    with timers.editing() as running:
        if len(running) >= MOST_TIMERS:
            return say("timer.too_many", count=MOST_TIMERS)
        running.append(Timer(int(seconds), time.time() + seconds, name.lower(), key=timers.new_key()))
    return say("timer.set", name=name, seconds=seconds)


def cancel_timer(name: str = "", seconds: int = 0, all: bool = False) -> str:
    with timers.editing() as running:
        found = list(running) if all else _matching(running, name, seconds)
        if not found:
            return say("timer.no_such" if running else "timer.none")
        if not all and len({timer.title(_language) for timer in found}) > 1:
            return say("timer.which", titles=[timer.title(_language) for timer in found])
        found = found if all else found[-1:]
        running[:] = [timer for timer in running if timer not in found]
    return say("timer.cancelled", titles=[timer.title(_language) for timer in found])


def list_timers(name: str = "", seconds: int = 0) -> str:
    running = timers.running()
    reports = [
        say("timer.left", title=timer.title(_language), seconds=max(0, timer.ends_at - time.time()))
        for timer in _matching(running, name, seconds)
    ]
    return " ".join(reports) or say("timer.no_such" if running else "timer.none")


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
