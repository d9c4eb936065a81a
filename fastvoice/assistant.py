"""The running assistant: what must outlive a stage, and the events that it publishes."""

import asyncio
import contextlib
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from typing import Any, Self

from fastvoice.models import Prepared
from fastvoice.supervisor import Supervisor
from fastvoice.tools.toolbox import ToolRunner
from fastvoice.turn import Turn
from stages import messages as m
from stages.floor import State
from stages.wiring import STAGES

OUTCOMES_KEPT = 64

Event = dict[str, Any]


class Assistant:
    def __init__(self, prepared: Prepared, stages: Collection[str] = STAGES) -> None:
        self.prepared, self.settings = prepared, prepared.settings
        self.supervisor = Supervisor(self.settings, self, stages)
        self.floor = self.supervisor.wires.floor
        self.tools = ToolRunner(self.settings.tools, self._share_tools)
        self.subscribers: list[Callable[[Event], None]] = []
        self.problems: dict[str, str] = {}
        self.outcomes = OrderedDict[int, Turn | m.Played | None]()  # by epoch; None if dismissed
        self.fed: m.Fed | None = None
        self.faults = 0
        self.last_fault = ""
        self.addressed_at = 0.0
        self._memory = m.Memory([], 0)
        self._microphone = False
        self._state = ""
        self._lost: list[int] = []
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    @contextlib.asynccontextmanager
    async def running(cls, prepared: Prepared, stages: Collection[str] = STAGES) -> AsyncIterator[Self]:
        assistant = cls(prepared, stages)
        async with contextlib.AsyncExitStack() as stack:
            await stack.enter_async_context(assistant.supervisor)
            stack.push_async_callback(assistant._stop_tasks)
            if "llm" in stages:
                await stack.enter_async_context(assistant.tools)
            yield assistant

    async def _stop_tasks(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def spawn(self, work: Coroutine[None, None, None]) -> None:
        """Run `work` for as long as the assistant does."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def publish(self, event: str, **details: Any) -> None:
        for subscriber in list(self.subscribers):
            subscriber({"event": event, **details})

    @property
    def warnings(self) -> list[str]:
        return [*self.prepared.warnings, *filter(None, self.problems.values()), *self.tools.warnings]

    @property
    def microphone(self) -> bool:
        return self._microphone

    @microphone.setter
    def microphone(self, wanted: bool) -> None:
        audio = self.settings.audio
        if (wanted := wanted and (audio.input or audio.device) != "none") != self._microphone:
            self._microphone = wanted
            self.supervisor.send("vad", m.Microphone(wanted))
            self.publish("microphone", open=wanted)

    def interrupt(self) -> None:
        self.addressed_at = time.monotonic()
        for epoch in self.floor.epochs():
            self.floor.cancel(epoch)

    def reset(self) -> None:
        self._memory = m.Memory([], 0)
        self.supervisor.send("llm", self._memory)
        self.interrupt()

    def _share_tools(self) -> None:
        self.supervisor.send("llm", m.Toolbox(self.tools.specs))

    def briefing(self, stage: str) -> list[m.AnyMessage]:
        if stage == "llm":
            return [m.Toolbox(self.tools.specs), self._memory]
        return [m.Microphone(self._microphone)] if stage == "vad" else []

    def on_change(self) -> None:
        if (state := self.supervisor.state) != self._state:
            self._state = state
            self.publish("state", state=state)

    def on_fault(self, stage: str, cause: str) -> None:
        self.faults, self.last_fault = self.faults + 1, f"{stage} {cause}"
        self.problems.pop(stage, None)
        self._lost = self.floor.epochs()
        for epoch in self._lost:
            self.floor.cancel(epoch)
        self.floor.resume()
        self.publish("error", message=self.last_fault, turn_lost=bool(self._lost))
        if self._lost:
            self.supervisor.send("audio_out", m.Cue("error"))

    def on_message(self, stage: str, message: m.AnyMessage) -> None:
        match message:
            case m.Hearing():
                self.publish("hearing", text=message.text)
            case m.TurnDone() if message.played.epoch not in self._lost:
                self._end_turn(message)
            case m.Played() if message.epoch not in self.outcomes:
                self._record(message.epoch, message)
            case m.Dismissed():
                self._record(message.epoch, None)
            case m.Fed():
                self.fed = message
            case m.Memory():
                self._memory = message
            case m.ToolRequest() if self.floor.state(message.epoch) is State.COMMITTED:
                self.spawn(self._run_tool(message))
            case m.Woke():
                self.addressed_at = time.monotonic()
                self.publish("wake")
            case m.Problem():
                self.problems[stage] = message.text
                if message.text:
                    self.publish("error", message=message.text, turn_lost=False)

    def _end_turn(self, done: m.TurnDone) -> None:
        turn = Turn(done, self.tools.calls(done.played.epoch))
        self._record(done.played.epoch, turn)
        self.addressed_at = time.monotonic()
        if done.played.text:
            self.supervisor.reset_backoff()
        if done.awaits_answer and not done.played.interrupted:
            self.supervisor.send("vad", m.Listen(cue=False))
        if done.played.times or turn.calls or not done.merged:
            self.publish("turn", **turn.to_json())

    def _record(self, epoch: int, outcome: Turn | m.Played | None) -> None:
        self.outcomes[epoch] = outcome
        if len(self.outcomes) > OUTCOMES_KEPT:
            self.outcomes.popitem(last=False)

    async def _run_tool(self, request: m.ToolRequest) -> None:
        call = await self.tools.run(request)
        self.supervisor.send("llm", m.ToolResult(request.epoch, call))
