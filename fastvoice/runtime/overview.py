"""What `status`, `stats` and the page show of the conversations and the daemon."""

import contextlib
import time
from typing import Any

from fastvoice.dialogue.turn import Phase
from fastvoice.gateways.control.client import Conversation, Status
from fastvoice.runtime.assistant import Assistant
from fastvoice.storage.files import Files
from fastvoice.storage.latency import summary
from fastvoice.tools.skills import alarms, timers
from fastvoice.tools.skills.common import State


def conversations(assistant: Assistant) -> list[Conversation]:
    found = []
    for number, dialogue in assistant.dialogues.items():
        guest = assistant.guests.get(number)
        phases = {turn.phase for turn in dialogue.open_turns}
        state = "hearing" if Phase.HEARING in phases else "answering" if phases else "idle"
        protocol, address = (guest.joined.protocol, guest.joined.address) if guest else ("local", "")
        found.append(Conversation(id=number, protocol=protocol, address=address, state=state))
    return found


def figures(assistant: Assistant) -> list[dict[str, Any]]:
    return [{**each, **summary(assistant.latencies_ms[each["id"]])} for each in conversations(assistant)]


def for_the_page(status: Status) -> dict[str, Any]:
    state = State(Files(), time.time())
    rows = []
    with contextlib.suppress(OSError):
        for timer in state.read(timers.TIMERS):
            rows.append({"title": timer.title, "left_s": timer.left_s(state.time), "paused": timer.paused})
        for entry in alarms.in_order(state):
            rows.append(
                {"title": entry.describe(state.now), "left_s": max(0, entry.due_at - state.time), "paused": False}
            )
    stages = [{key: value for key, value in stage.items() if key != "pid"} for stage in status["stages"]]
    return {"stages": stages, "warnings": status["warnings"], "timers": rows}
