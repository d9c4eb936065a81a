"""What `status`, `stats` and the page show of the conversations and the daemon."""

import contextlib
import time
from typing import Any

from fastvoice.dialogue.turn import Phase
from fastvoice.gateways.control.client import Conversation, Status
from fastvoice.runtime.assistant import Assistant
from fastvoice.runtime.latency import summary
from fastvoice.skills.alarms import entries as alarms
from fastvoice.skills.effects import State
from fastvoice.skills.timers import tools as timers
from fastvoice.storage.files import Files


def conversations(assistant: Assistant) -> list[Conversation]:
    found = []
    for number, dialogue in assistant.dialogues.items():
        remote = assistant.remotes.get(number)
        phases = {turn.phase for turn in dialogue.open_turns}
        state = "hearing" if Phase.HEARING in phases else "answering" if phases else "idle"
        protocol, address = (remote.joined.protocol, remote.joined.address) if remote else ("local", "")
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
