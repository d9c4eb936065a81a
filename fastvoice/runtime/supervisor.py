"""Own the pool and the stage processes, and keep them running. It is never on the audio path."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Collection
from typing import Protocol, Self

from fastvoice.runtime.process import StageProcess
from ringbuf import Pool, Ring
from stages.errors import BadInput, FastVoiceError
from stages.mailbox import Mailbox
from stages.messages import Message
from stages.messages.health import Failed, Ready
from stages.settings import Settings
from stages.wiring import GATEWAY, STAGES, SUPERVISOR, Launch, Layout, Wires

TICK_S = 0.25
SUSPENDED_AFTER_S = 2
ACTORS = STAGES | {GATEWAY: "fastvoice.gateways.process:Gateway"}

log = logging.getLogger(__name__)


class Owner(Protocol):
    def briefing(self, stage: str, after_fault: bool) -> list[Message]:
        """What a new process must be told."""

    def on_message(self, stage: str, message: Message) -> None: ...

    def on_fault(self, stage: str, cause: str) -> None:
        """What was sent to the stage so far may be lost. What is sent from now on waits for its successor."""

    def on_change(self) -> None:
        """A process or a state has changed."""


def create_pool() -> Pool:
    try:
        return Pool.create()
    except OSError as error:
        raise FastVoiceError(f"cannot reserve 64 MB of shared memory ({error.strerror}); enlarge /dev/shm") from error


class Supervisor:
    def __init__(self, settings: Settings, owner: Owner, stages: Collection[str] = STAGES) -> None:
        self._owner = owner
        self._pool = create_pool()
        self._layout = Layout.allocate(self._pool)
        self.wires = Wires.connect(SUPERVISOR, self._pool, self._layout)
        self._mailbox = Mailbox(self.wires)
        self.processes = {
            stage: StageProcess(Launch(stage, ACTORS[stage], self._layout, settings), self.wires.vitals[stage])
            for stage in stages
        }
        self.failure: FastVoiceError | None = None
        self._check_now = asyncio.Event()
        self._changed = asyncio.Event()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self.wires.bell.read_fd, self._receive)
        for stage in self.processes:
            self._brief(stage, after_fault=False)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._loop.remove_reader(self.wires.bell.read_fd)
        for process in self.processes.values():
            self._kill(process)
        for bell in self._layout.bells.values():
            bell.close()
        self._pool.close()

    @property
    def state(self) -> str:
        """Only the first start waits for the gateway."""
        needed = (process for name, process in self.processes.items() if name != GATEWAY or not process.restarts)
        states = {process.state for process in needed}
        return next(state for state in ("failed", "restarting", "starting", "ready") if state in states)

    async def until_ready(self) -> None:
        while self.state != "ready":
            if self.failure:
                raise self.failure
            self._changed.clear()
            await self._changed.wait()

    def send(self, stage: str, message: Message) -> None:
        if stage in self.processes and not self.failure:
            self._mailbox.send(stage, message)

    def reset_backoff(self) -> None:
        for process in self.processes.values():
            process.failures = 0

    def _receive(self) -> None:
        self.wires.bell.clear()
        self._mailbox.flush()
        for stage, message in self._mailbox.receive():
            if isinstance(message, Failed):
                self._fail(self.processes[stage], (BadInput if message.bad_input else FastVoiceError)(message.cause))
            elif not isinstance(message, Ready):
                self._owner.on_message(stage, message)
            elif self.processes[stage].child:
                self.processes[stage].state = "ready"
                self._announce_change()

    async def watch(self) -> None:
        """Reconcile what runs with what should."""
        checked_at = time.monotonic()
        while not self.failure:
            now = time.monotonic()
            for process in self.processes.values():
                if now - checked_at > SUSPENDED_AFTER_S:  # the whole machine was, so the stages too
                    process.forgive_silence(now)
                if process.child and (cause := process.fault(now)):
                    self._replace(process, cause, now)
                if not process.child and not self.failure and now >= process.start_at:
                    self._start(process, now)
            checked_at = now
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(TICK_S):
                    await self._check_now.wait()
            self._check_now.clear()

    def _start(self, process: StageProcess, now: float) -> None:
        try:
            process.start(now)
        except OSError as error:
            self._fail(process, FastVoiceError(f"cannot start {process.name}: {error.strerror}"))
            return
        self._loop.add_reader(process.output_fd, self._read_output, process)
        self._announce_change()

    def _read_output(self, process: StageProcess) -> None:
        if not process.read_output():
            self._loop.remove_reader(process.output_fd)
            self._loop.call_later(0.01, self._check_now.set)

    def _replace(self, process: StageProcess, cause: str, now: float) -> None:
        self._kill(process)
        self._discard_unread(process.name)
        self._receive()  # its last words may explain more
        if self.failure:
            return
        log.warning("%s %s", process.name, cause)
        process.schedule_restart(now, gives_up=process.name != GATEWAY)
        self._brief(process.name, after_fault=True)
        self._owner.on_fault(process.name, cause)
        if process.state == "failed":
            self._fail(process, FastVoiceError(f"{process.name} keeps failing; it last {cause}"))
        self._announce_change()

    def _fail(self, process: StageProcess, failure: FastVoiceError) -> None:
        process.state = "failed"
        self.failure = self.failure or failure
        for other in self.processes.values():
            self._kill(other)
            other.state = "failed" if other.state == "failed" else "stopped"
        self._announce_change()

    def _discard_unread(self, stage: str) -> None:
        """It is stale, and may be what killed the stage."""
        self._mailbox.forget(stage)
        for (writer, reader), region in self._layout.channels.items():
            if reader == stage:
                Ring(self._pool, region, writer=self._layout.bells[writer]).skip()

    def _brief(self, stage: str, after_fault: bool) -> None:
        for message in self._owner.briefing(stage, after_fault):
            self.send(stage, message)

    def _announce_change(self) -> None:
        self._changed.set()
        self._owner.on_change()

    def _kill(self, process: StageProcess) -> None:
        if process.child:
            self._loop.remove_reader(process.output_fd)
            process.kill()
