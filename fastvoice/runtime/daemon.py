"""The daemon: an assistant, the socket that drives it, and what it records."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import msgspec

from fastvoice import config, models
from fastvoice.config import Config
from fastvoice.config.serving import page_address
from fastvoice.gateways.control.client import Stage, Status
from fastvoice.gateways.control.protocol import OtherSettings, Request
from fastvoice.gateways.control.server import Server
from fastvoice.runtime import instance, overview
from fastvoice.runtime.assistant import Assistant, Notice
from fastvoice.runtime.microphone import MicrophoneKeeper, follow_devices
from fastvoice.runtime.requests import Requests, perform
from fastvoice.storage import paths
from fastvoice.storage.latency import Records
from fastvoice.tools.describe import describe_tools
from fastvoice.tools.skills import units
from stages.errors import FastVoiceError
from stages.messages.hearing import Listen
from stages.settings import Settings
from stages.wiring import GATEWAY, STAGES

log = logging.getLogger(__name__)

T = TypeVar("T")


def for_daemon(configured: Config) -> Config:
    settings = configured.settings
    if settings.listen.mode == "auto":
        settings = config.changed(settings, {"listen.mode": "wake"})
    return Config(settings, configured.chosen, configured.flags)


def processes_for(settings: Settings) -> list[str]:
    return [*STAGES, GATEWAY] if settings.serve.http or settings.serve.wyoming else list(STAGES)


class Daemon:
    def __init__(self, load_config: Callable[[], Config]) -> None:
        self._load_config = load_config
        self._config = for_daemon(load_config())
        self._server = Server(self._handle)
        self._records = Records(paths.state_dir() / "latency.jsonl")
        self._keeper = MicrophoneKeeper()
        self._running: tuple[Assistant, Requests] | None = None
        self._failure: FastVoiceError | None = None
        self._stopping = False

    async def run(self) -> None:
        for number in signal.SIGTERM, signal.SIGINT:
            asyncio.get_running_loop().add_signal_handler(number, self._stop_assistant, True)
        async with self._server.listening(paths.socket_file()):
            while not self._stopping:
                self._hosting = asyncio.create_task(self._host())
                await asyncio.wait([self._hosting])
                if not self._hosting.cancelled():
                    self._hosting.result()
        log.info("stopped")

    def _stop_assistant(self, stopping: bool) -> None:
        self._stopping |= stopping
        self._running = self._failure = None
        if not self._hosting.cancelling():
            self._hosting.cancel()

    async def _host(self) -> None:
        """A failed daemon stays up, idle, to say why; exiting would only get it launched again."""
        stages = processes_for(self._config.settings)
        try:
            prepared = await _in_background(lambda: models.prepare(self._config, stages))
            async with Assistant.running(prepared, stages) as assistant:
                requests = Requests(assistant)
                self._running = assistant, requests
                assistant.subscribers += [self._server.publish, self._record]
                self._record({"event": "state"})  # stages may have started while tool servers did
                assistant.guests.overview = lambda: overview.for_the_page(self._status())
                assistant.rings_alarms = lambda: not instance.someone_is_talking()
                assistant.tasks.supervise("keeping the microphone", lambda: self._keeper.keep(assistant))
                assistant.tasks.supervise("following the devices", lambda: follow_devices(assistant))
                if assistant.settings.tools.enabled:
                    await asyncio.to_thread(units.load_registry)  # so that the first conversion does not wait
                await asyncio.Future()
        except FastVoiceError as error:
            self._failure = error
            log.error("failed: %s", error)
            await asyncio.Future()

    def _record(self, event: Notice) -> None:
        if event["event"] == "turn":
            if event["latency_ms"]:
                self._records.add(event["latency_ms"])
            if self._config.settings.log.speech:
                log.info("heard %r, said %r", event["transcript"], event["reply"])
        elif event["event"] == "state":
            status = self._status()
            log.info("%s %s", status["state"], status["cause"] or "")
            instance.note_children(stage["pid"] for stage in status["stages"] if stage["pid"])

    def _status(self) -> Status:
        assistant = self._running[0] if self._running else None
        failure = assistant.supervisor.failure if assistant else self._failure
        stages = [
            Stage(
                name=name,
                pid=process.child.pid if process.child else None,
                state=process.state,
                restarts=process.restarts,
            )
            for name, process in (assistant.supervisor.processes.items() if assistant else ())
        ]
        return Status(
            pid=os.getpid(),
            state="failed" if failure else assistant.supervisor.state if assistant else "starting",
            cause=str(failure) if failure else None,
            stages=stages,
            profile=self._config.settings.profile,
            models=assistant.prepared.models if assistant else {},
            mode=(assistant or self._config).settings.listen.mode,
            muted=self._keeper.muted,
            microphone_open=bool(assistant and assistant.microphone and not failure),
            warnings=[*(assistant.warnings if assistant else []), *self._keeper.warnings],
            conversations=overview.conversations(assistant) if assistant else [],
            page=page_address(serve) if (serve := self._config.settings.serve).http else None,
        )

    def _stats(self) -> dict[str, Any]:
        vitals = self._running[0].supervisor.wires.vitals.values() if self._running else ()
        return self._records.summary() | {
            "overruns": sum(stage.overruns.load() for stage in vitals),
            "underruns": sum(stage.underruns.load() for stage in vitals),
            "restarts": {stage["name"]: stage["restarts"] for stage in self._status()["stages"]},
            "conversations": overview.figures(self._running[0]) if self._running else [],
        }

    async def _ready(self) -> tuple[Assistant, Requests]:
        while (status := self._status())["state"] != "ready" or not self._running:
            if status["cause"]:
                raise (self._running and self._running[0].supervisor.failure) or self._failure or FastVoiceError()
            await asyncio.sleep(0.02)
        return self._running

    async def _handle(self, request: Request) -> object:
        self._check_settings(request.settings or {})
        match request.command:
            case "ask" | "say":
                return await self._while_alive(perform(request, (await self._ready())[1]))
            case "tools":
                assistant = (await self._ready())[0]
                return await describe_tools(assistant.tools, assistant.router, request.text)
            case "stats":
                return self._stats()
            case "events":
                return {}
            case "stop":
                asyncio.get_running_loop().call_soon(self._stop_assistant, True)
                return {"pid": os.getpid()}
            case "restart":
                self._config = for_daemon(self._load_config())
                self._stop_assistant(stopping=False)
                await self._ready()
            case "start":
                await self._ready()
            case "mute" | "unmute":
                self._keeper.mute(request.command == "mute", self._running and self._running[0])
            case "listen":
                assistant = (await self._ready())[0]
                if self._keeper.muted:
                    raise FastVoiceError("the microphone is muted; run `fastvoice unmute`")
                assistant.interrupt()
                assistant.supervisor.send("vad", Listen())
            case "interrupt" if self._running:
                self._running[0].interrupt()
            case "reset" if self._running:
                self._running[0].reset()
        return self._status()

    def _check_settings(self, wanted: config.Table) -> None:
        own = dict(config.flatten(msgspec.to_builtins(self._config.settings)))
        as_given = dict(config.flatten(self._config.chosen))  # an address is completed when it is read
        for key, value in config.flatten(wanted):
            if value not in (own.get(key), as_given.get(key)):
                raise OtherSettings(f"the daemon runs with another {key}; `fastvoice restart` takes new settings")

    async def _while_alive(self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        await asyncio.wait([task, self._hosting], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            task.cancel()
            raise FastVoiceError("the daemon was stopped or restarted before it had answered")
        return task.result()


async def _in_background(work: Callable[[], T]) -> T:
    """On a thread that does not hold up the exit, since a download can take minutes."""
    future = Future[T]()

    def run() -> None:
        future.set_running_or_notify_cancel()
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
