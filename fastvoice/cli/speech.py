"""talk, ask and say."""

import asyncio
import contextlib
import logging
import signal
import subprocess
import sys
import tempfile
import wave
from argparse import Namespace
from collections.abc import Collection, Coroutine, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import uvloop

from fastvoice import config, models
from fastvoice.cli.arguments import PIPED, configuration
from fastvoice.cli.output import show_event, show_json, show_turn
from fastvoice.gateways.control import client
from fastvoice.gateways.control.protocol import OtherSettings, Request
from fastvoice.gateways.limits import LONGEST_TEXT, checked_text
from fastvoice.listening import recordings
from fastvoice.runtime import instance
from fastvoice.runtime.assistant import Assistant
from fastvoice.runtime.microphone import follow_devices
from fastvoice.runtime.requests import Requests, check_output, perform
from fastvoice.storage import paths
from stages.pipeline.wiring import STAGES
from stages.sound.audio import RATE_HZ, Samples, to_pcm
from stages.sound.devices import Direction, choose, list_devices
from stages.support.errors import BadInput
from stages.support.settings import AudioSettings

log = logging.getLogger(__name__)

T = TypeVar("T")

MOST_PIPED_TEXT_BYTES = 4 * LONGEST_TEXT  # a character takes up to four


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
    log.info("Loading the models…")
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
        while not isinstance(failure := assistant.supervisor.failure, BadInput):  # any other may pass
            await asyncio.sleep(0.5)
        raise failure


def ask(arguments: Namespace) -> None:
    if arguments.file == PIPED:
        turn = _ask_piped_recording(arguments)
    elif arguments.file:
        if not arguments.file.exists() and not arguments.file.suffix:
            raise BadInput(f"{arguments.file}: no such file; a typed question goes after --text")
        recordings.read_question(arguments.file)
        check_output(arguments.out, question=arguments.file)
        turn = _submit(Request("ask", file=str(arguments.file.absolute())), arguments, STAGES)
    else:
        turn = _submit(Request("ask", text=_text(arguments.text)), arguments, STAGES)
    (show_json if arguments.json else show_turn)(turn)


def _ask_piped_recording(arguments: Namespace) -> dict[str, Any]:
    check_output(arguments.out, question=Path("/dev/stdin"))
    with recordings.piped(as_question=True) as recording:
        question = recording.question()
    with _temporary_wav(question) as path:
        try:
            return _submit(Request("ask", file=path), arguments, STAGES)
        except BadInput as error:
            raise BadInput(str(error).replace(path, recording.name)) from error


@contextlib.contextmanager
def _temporary_wav(samples: Samples) -> Iterator[str]:
    """A request names a file. This one is private, and in the state folder, since a daemon may have another /tmp."""
    with tempfile.NamedTemporaryFile(dir=paths.state_dir(), prefix="question-", suffix=".wav", delete=False) as file:
        # The shell removes the file once its input closes, which happens even if this process is killed.
        remover = ["/bin/sh", "-c", 'read -r _; /bin/rm -f "$0"', file.name]
        with subprocess.Popen(remover, stdin=subprocess.PIPE, start_new_session=True):
            with wave.open(file, "wb") as wav:
                wav.setparams((1, 2, RATE_HZ, len(samples), "NONE", ""))
                wav.writeframes(to_pcm(samples).tobytes())
            file.flush()
            yield file.name


def _text(argument: str) -> str:
    return checked_text(_piped_text() if argument == PIPED else argument)


def _piped_text() -> str:
    raw = sys.stdin.buffer.read(MOST_PIPED_TEXT_BYTES + 1) if sys.stdin else b""
    if len(raw) > MOST_PIPED_TEXT_BYTES:
        raise BadInput(f"standard input holds too much text; the limit is {LONGEST_TEXT} characters")
    try:
        text = raw.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise BadInput("standard input is not UTF-8 text") from error
    if "\0" in text:
        raise BadInput("standard input is not UTF-8 text")
    if not text:
        raise BadInput("standard input is empty")
    return text


def say(arguments: Namespace) -> None:
    result = _submit(Request("say", text=_text(arguments.text)), arguments, ("tts", "audio_out"))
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
        await assistant.supervisor.until_ready()
        result = await perform(request, Requests(assistant))
        if problem := assistant.problems.get("llm"):
            log.warning(problem)
        return result
