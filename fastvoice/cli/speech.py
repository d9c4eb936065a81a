"""talk, ask, transcribe and say."""

import asyncio
import contextlib
import itertools
import logging
import signal
from argparse import Namespace
from collections.abc import Collection, Coroutine
from dataclasses import replace
from typing import Any, NoReturn, TypeVar

import uvloop

from fastvoice import config, models
from fastvoice.cli.arguments import configuration
from fastvoice.cli.output import printable, show_event, show_json, show_turn
from fastvoice.gateways.control import client
from fastvoice.gateways.control.protocol import OtherSettings, Request
from fastvoice.listening import recordings, transcription
from fastvoice.runtime import instance
from fastvoice.runtime.assistant import Assistant
from fastvoice.runtime.microphone import follow_devices
from fastvoice.runtime.requests import Requests, check_output, checked_text, perform
from stages.devices import Direction, choose, list_devices
from stages.errors import BadInput
from stages.settings import AudioSettings
from stages.wiring import STAGES

log = logging.getLogger(__name__)

T = TypeVar("T")


def run(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C and SIGTERM cancel the work, so that it cleans up."""

    async def interruptible() -> T:
        task = asyncio.ensure_future(work)
        for number in signal.SIGINT, signal.SIGTERM:
            asyncio.get_running_loop().add_signal_handler(number, task.cancel, 128 + number)
        return await task

    try:
        return uvloop.run(interruptible())
    except asyncio.CancelledError as cancelled:
        raise SystemExit(*cancelled.args[:1] or [130]) from None


def _check_device(audio: AudioSettings, direction: Direction) -> None:
    """Before any model is downloaded or loaded."""
    if audio.device != "none":
        choose(list_devices(), direction, getattr(audio, direction) or audio.device)


def talk(arguments: Namespace) -> None:
    configured = configuration(arguments)
    if configured.settings.audio.device == "none" or configured.settings.listen.mode == "push":
        raise BadInput("talk needs a microphone that listens; audio.device=none and listen.mode=push suit the daemon")
    _check_device(configured.settings.audio, "input")
    _check_device(configured.settings.audio, "output")
    with instance.talking():
        run(_talk(models.prepare(configured), arguments.json))


async def _talk(prepared: models.Prepared, as_json: bool) -> NoReturn:
    async with Assistant.running(prepared) as assistant:
        await assistant.supervisor.until_ready()
        assistant.microphone = True
        assistant.subscribers.append(show_json if as_json else show_event)
        assistant.rings_alarms = lambda: True
        assistant.tasks.supervise("following the devices", lambda: follow_devices(assistant))
        for warning in assistant.warnings[len(prepared.warnings) :]:
            log.warning(warning)
        log.info("Listening. Ctrl-C ends.")
        while not assistant.supervisor.failure:
            await asyncio.sleep(0.5)
        raise assistant.supervisor.failure


def ask(arguments: Namespace) -> None:
    if arguments.file:
        recordings.read_question(arguments.file)
        check_output(arguments.out, question=arguments.file)
        request = Request("ask", file=str(arguments.file.absolute()))
    else:
        request = Request("ask", text=checked_text(arguments.text))
    turn = _submit(request, arguments, STAGES)
    (show_json if arguments.json else show_turn)(turn)


def say(arguments: Namespace) -> None:
    result = _submit(Request("say", text=checked_text(arguments.text)), arguments, ("tts", "audio_out"))
    if arguments.json:
        show_json(result)
    client.require_whole_file(result, arguments.out)


def _submit(request: Request, arguments: Namespace, stages: Collection[str]) -> dict[str, Any]:
    """To the daemon if one is running with these settings, or else to stages of our own."""
    configured = configuration(arguments)
    check_output(arguments.out)
    request.out = arguments.out and str(arguments.out.absolute())
    request.settings = configured.flags
    with contextlib.suppress(client.NoDaemon, OtherSettings):
        return client.send(request)
    changes = {"listen.mode": "open"} | ({"audio.device": "none"} if arguments.out else {})
    configured = replace(configured, settings=config.changed(configured.settings, changes))
    _check_device(configured.settings.audio, "output")
    return run(_perform_here(request, models.prepare(configured, stages), stages))


async def _perform_here(request: Request, prepared: models.Prepared, stages: Collection[str]) -> dict[str, Any]:
    async with Assistant.running(prepared, stages) as assistant:
        for warning in assistant.tools.warnings if "llm" in stages else ():
            log.warning(warning)
        return await perform(request, Requests(assistant))


def transcribe(arguments: Namespace) -> None:
    configured, recording = configuration(arguments), recordings.stream(arguments.file)
    start = next(recording)  # refuse a bad file before loading a model
    settings = models.prepare(configured, ["stt"]).settings
    passages: list[str] = []
    try:
        for passage in transcription.transcribe(itertools.chain([start], recording), settings):
            passages.append(passage)
            if not arguments.json:
                print(printable(passage))
    finally:
        if passages and arguments.json:
            show_json({"transcript": " ".join(passages)})
    if not passages:
        raise BadInput(f"no speech was found in {arguments.file}")
