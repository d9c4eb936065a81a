"""Hear the speaker and one sentence of the user's, and say what to change in the room."""

import contextlib
import logging
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastvoice.cli.findings import Finding, synthesise
from fastvoice.listening.acoustics import Acoustics, measure
from fastvoice.runtime import instance
from stages.sound.audio import RATE_HZ, SILENCE, Resampler, Samples, from_bytes
from stages.sound.devices import Stream
from stages.support.errors import FastVoiceError
from stages.support.settings import AudioSettings, TtsSettings
from stages.vad.background import level_db

log = logging.getLogger(__name__)

PROMPT = "From where you usually stand, please ask me anything now."
ECHO_DIES_S, SENTENCE_S = 0.5, 7
FAINTEST_DB = -50
MOST_CLIPPED = 0.002
LEAST_ABOVE_NOISE_DB = 12
LEAST_FALL_DB = 11
LOUDEST_ECHO_DB = 10  # above the user's voice


def record(audio: AudioSettings, voice: TtsSettings) -> tuple[Samples, Samples]:
    """What the microphone heard during the prompt, and after it."""
    prompt = synthesise(PROMPT, voice)
    blocks: list[bytes] = []
    unplayed = SILENCE

    def hear(block: bytes, *_: Any) -> None:
        blocks.append(block)

    def play(_: bytes, frames: int, *__: Any) -> bytes:
        nonlocal unplayed
        block, unplayed = unplayed[:frames], unplayed[frames:]
        return np.pad(block, (0, frames - len(block))).tobytes()

    with (
        instance.talking(),  # or a daemon might answer
        contextlib.closing(Stream("input", audio.input or audio.device, hear)) as microphone,
        contextlib.closing(Stream("output", audio.output or audio.device, play)) as speaker,
    ):
        unplayed = Resampler(RATE_HZ, speaker.device.rate_hz)(prompt)
        log.info(PROMPT)
        microphone.start()
        speaker.start()
        prompt_s = len(prompt) / RATE_HZ + ECHO_DIES_S
        time.sleep(prompt_s + SENTENCE_S)
    heard = Resampler(microphone.device.rate_hz, RATE_HZ)(from_bytes(b"".join(blocks)))
    cut = int(prompt_s * RATE_HZ)
    if len(heard) < cut + RATE_HZ:
        raise FastVoiceError(f"{microphone.device.name} stopped responding; reconnect it, or choose another")
    return heard[:cut], heard[cut:]


def _level(room: Acoustics, speech_db: float) -> Finding:
    if room.clipped_share > MOST_CLIPPED:
        return Finding("level", "warning", "your voice overloads the microphone; turn its input level down")
    if speech_db < FAINTEST_DB:
        advice = "turn the microphone's input level up, or move it closer"
        return Finding("level", "warning", f"your voice is faint, at {speech_db:.0f} dBFS; {advice}")
    return Finding("level", "ok", f"your voice is loud enough, at {speech_db:.0f} dBFS")


def _noise(above_db: float) -> Finding:
    measured = f"your voice is {above_db:.0f} dB above the noise"
    if above_db < LEAST_ABOVE_NOISE_DB:
        advice = "move the microphone toward you, and away from fans, taps and the television"
        return Finding("noise", "warning", f"{measured}, so words will be misheard; {advice}")
    return Finding("noise", "ok", f"{measured}, which is enough")


def _reverberation(fall_db: float) -> Finding:
    if fall_db < LEAST_FALL_DB:
        advice = "move the microphone closer and away from bare walls, or add a rug or curtains"
        return Finding("room", "warning", f"the room's echo blurs your words; {advice}")
    return Finding("room", "ok", "your words die away quickly enough")


def _echo(above_voice_db: float, mode: str) -> Finding:
    if above_voice_db <= LOUDEST_ECHO_DB or mode == "half-duplex":
        return Finding("echo", "ok", "the speaker does not drown your voice")
    advice = "turn it down, or move it away from the microphone"
    measured = f"the microphone hears the speaker {above_voice_db:.0f} dB louder than you"
    return Finding("echo", "warning", f"{measured}, so interrupting may fail; {advice}")


def judge(during_prompt: Samples, after: Samples, echo_mode: str) -> Iterator[Finding]:
    room = measure(after)
    if room.speech_db is None:
        advice = "if you spoke, turn the microphone's input level up or come closer"
        yield Finding("level", "warning", f"no sentence was heard, only noise at {room.noise_db:.0f} dBFS; {advice}")
        return
    yield _level(room, room.speech_db)
    yield (noise := _noise(room.speech_db - room.noise_db))
    if noise.verdict == "ok":  # or it would hide how words die away
        yield _reverberation(room.fall_db)
    yield _echo(level_db(during_prompt - during_prompt.mean()) - room.speech_db, echo_mode)
