"""Own the pool and the stage processes, and keep them running. It is never on the audio path."""

import asyncio
import contextlib
import logging
import time
from collections.abc import Collection
from typing import Protocol, Self

from fastvoice.runtime.process import StageProcess
from ringbuf import Pool, Ring
from stages.messages import Message
from stages.messages.health import Failed, Raised, Ready
from stages.pipeline.mailbox import Mailbox
from stages.pipeline.wiring import GATEWAY, STAGES, SUPERVISOR, Launch, Layout, Wires
from stages.support.errors import BadInput, FastVoiceError
from stages.support.settings import Settings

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

    def on_down(self, stage: str, cause: str) -> None:
        """Nothing may wait for this stage. This is repeated at every tick, until the stage is up again."""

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
        self._last_trace = ""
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
        states = {process.state for process in self._essential()}
        return next(state for state in ("failed", "restarting", "starting", "ready") if state in states)

    @property
    def failure(self) -> FastVoiceError | None:
        return self._failure_among(ACTORS)

    @property
    def restarts(self) -> int:
        return sum(process.restarts for process in self.processes.values())

    def is_up(self, stage: str) -> bool:
        return stage in self.processes and self.processes[stage].state == "ready"

    def is_ready(self, needed: Collection[str] = ACTORS) -> bool:
        """No stage is still loading. Raises the failure of a `needed` one that is down."""
        if failure := self._failure_among(needed):
            raise failure.with_traceback(None)
        return all(process.state in ("ready", "failed") for process in self._essential())

    async def until_ready(self, needed: Collection[str] = ACTORS) -> None:
        while not self.is_ready(needed):
            self._changed.clear()
            await self._changed.wait()

    def send(self, stage: str, message: Message) -> None:
        process = self.processes.get(stage)
        if process and (process.child or not process.failure):
            self._mailbox.send(stage, message)

    def reset_backoff(self) -> None:
        for process in self.processes.values():
            process.reset_backoff()

    def _essential(self) -> list[StageProcess]:
        """Only the first start waits for the gateway."""
        return [process for name, process in self.processes.items() if name != GATEWAY or not process.restarts]

    def _failure_among(self, stages: Collection[str]) -> FastVoiceError | None:
        return next((each.failure for each in self._essential() if each.failure and each.name in stages), None)

    def _receive(self) -> None:
        self.wires.bell.clear()
        self._mailbox.flush()
        for stage, message in self._mailbox.receive():
            if isinstance(message, Failed):
                self.processes[stage].refusal = (BadInput if message.bad_input else FastVoiceError)(message.cause)
            elif isinstance(message, Raised):
                self._log_trace(f"{stage} raised {message.trace}")
            elif not isinstance(message, Ready):
                self._owner.on_message(stage, message)
            elif self.processes[stage].child:
                self.processes[stage].become_ready()
                self._announce_change()

    def _log_trace(self, trace: str) -> None:
        if trace != self._last_trace:
            self._last_trace = trace
            log.warning("%s", trace)

    async def watch(self) -> None:
        """Reconcile what runs with what should."""
        checked_at = time.monotonic()
        while True:
            now = time.monotonic()
            for process in self.processes.values():
                if now - checked_at > SUSPENDED_AFTER_S:  # the whole machine was, so the stages too
                    process.forgive_silence(now)
                self._reconcile(process, now)
            checked_at = now
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(TICK_S):
                    await self._check_now.wait()
            self._check_now.clear()

    def _reconcile(self, process: StageProcess, now: float) -> None:
        if process.child and (cause := process.fault(now)):
            self._replace(process, cause, now)
        if process.failure:
            self._owner.on_down(process.name, f"is down: {process.failure}")
        if process.failure and not process.child:
            self._discard_unread(process.name)  # a full ring would stop its writer
        if not process.child and now >= process.start_at:
            self._start(process, now)

    def _start(self, process: StageProcess, now: float) -> None:
        try:
            process.start(now)
        except OSError as error:
            process.refusal = FastVoiceError(f"cannot start {process.name}: {error.strerror}")
            self._replace(process, "could not be started", now)
            return
        self._loop.add_reader(process.output_fd, self._read_output, process)
        if process.failure:  # nothing was kept for it while it was down
            self._brief(process.name, after_fault=True)
        self._announce_change()

    def _read_output(self, process: StageProcess) -> None:
        if not process.read_output():
            self._loop.remove_reader(process.output_fd)
            self._loop.call_later(0.01, self._check_now.set)

    def _replace(self, process: StageProcess, cause: str, now: float) -> None:
        self._kill(process)
        self._discard_unread(process.name)
        self._receive()  # its last words may explain more
        process.schedule_restart(cause, now)
        if not process.failure:
            log.warning("%s %s", process.name, cause)
        self._brief(process.name, after_fault=True)
        self._owner.on_fault(process.name, f"is down: {process.failure}" if process.failure else cause)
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
