"""What `status`, `stats` and the page show of the conversations and the daemon."""

import contextlib
import time
from typing import Any

from fastvoice.dialogue.turn import Phase
from fastvoice.gateways.control.client import Conversation, Status
from fastvoice.runtime.assistant import Assistant
from fastvoice.storage.latency import summary
from fastvoice.tools import skills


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
    timers = []
    with contextlib.suppress(OSError):
        timers += [{"title": t.title, "left_s": t.left_s, "paused": t.paused} for t in skills.timers.running()]
        for entry in skills.alarms.stored():
            timers.append({"title": entry.describe(), "left_s": max(0, entry.due_at - time.time()), "paused": False})
    stages = [{key: value for key, value in stage.items() if key != "pid"} for stage in status["stages"]]
    return {"stages": stages, "warnings": status["warnings"], "timers": timers}
