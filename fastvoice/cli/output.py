"""What commands print. Text from a user, a model or a tool never reaches the terminal as an escape."""

import json
import logging
import re
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_ERASE_LINE = "\r\x1b[K"
_NOT_SPANS = ("mouth_to_ear", "text_ready", "after_turn_end")


def printable(text: object) -> str:
    return _CONTROL.sub(" ", str(text))


class Formatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))


def show_json(value: object) -> None:
    print(json.dumps(value))


def show_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def spans(latency_ms: Mapping[str, float]) -> str:
    parts = " + ".join(f"{span} {value:.0f}" for span, value in latency_ms.items() if span not in _NOT_SPANS)
    return f"{latency_ms['mouth_to_ear']:.0f} ms = {parts}"


def show_turn(turn: Mapping[str, Any]) -> None:
    print(f"you:       {printable(turn['transcript'])}")
    for call in turn["tool_calls"]:
        print(printable(f"tool:      {call['name']} {json.dumps(call['arguments'])}: {call['result']}"))
    print(f"fastvoice: {printable(turn['reply'])}{' [interrupted]' * turn['interrupted']}")
    if source := turn.get("source"):
        print(printable(f"source:    {source['name']} ({source['path']})"))
    if turn["latency_ms"]:
        print(f"           {spans(turn['latency_ms'])}")


def show_event(event: Mapping[str, Any]) -> None:
    live = sys.stdout.isatty()
    print(end=_ERASE_LINE * live)
    if event["event"] == "turn":
        show_turn(event)
    elif event["event"] == "hearing":
        line = f"hearing:   {printable(event['text'])[-(shutil.get_terminal_size().columns - 12) :]}"
        print(line, end="" if live else "\n", flush=True)
    else:
        print(printable(" ".join(f"{value}" if key == "event" else f"{key}={value}" for key, value in event.items())))
