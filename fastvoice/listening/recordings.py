"""Read recordings of any common format, a little at a time."""

import contextlib
import itertools
import math
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from stages.audio import RATE_HZ, SILENCE, Samples
from stages.errors import BadInput

LONGEST_QUESTION_S = 120
MOST_PIPED_MIB = 4096
MOST_PIPED_QUESTION_MIB = 256
STANDARD_INPUT = "standard input"
_MIB = 1024 * 1024
# Containers whose beginning alone may not decode: their index can come last, or a large picture first.
_SIGNATURE = re.compile(rb"(?s)ID3|fLaC|OggS|RIF[FX]|RF64|riff|FORM|caff|\x1aE\xdf\xa3|.{4}(ftyp|moov|mdat|wide)")
# Playlists and the like could name other files or addresses.
_OPTIONS = {"format_whitelist": "aac,aiff,amr,au,avi,caf,flac,matroska,mov,mp3,ogg,w64,wav"}


class TooLong(BadInput):
    """A recording is longer than a question may be."""


def _promised_bytes(header: bytes) -> int:
    """The length that a WAV or AIFF header states. Streamed files state none."""
    magic, size = header[:4], header[4:8]
    length = int.from_bytes(size, "little" if magic == b"RIFF" else "big")
    return length if magic in (b"RIFF", b"RIFX", b"FORM") and length < 0x7FFF0000 else 0


def _decoder(track: Any, big_endian: bool) -> Any:
    """FFmpeg reads a big-endian WAV's header correctly, but would decode its samples as little-endian."""
    given = track.codec_context
    if not (big_endian and given.name.endswith("le")):
        return given
    decoder = given.create(f"{given.name[:-2]}be", "r")
    decoder.sample_rate, decoder.layout = given.sample_rate, given.layout
    return decoder


class _Mixer:
    """Add channels up so that none cancels another, at the level of the loudest. No channel is ever left out."""

    MEMORY_S = 1.0
    FADE_S = 0.01
    OPPOSED = -0.5  # the correlation with the loudest channel below which a channel is turned over

    def __init__(self, channels: int) -> None:
        self._covariance = np.zeros((channels, channels))
        self._signs = np.ones(channels)
        self._weights: NDArray[np.float64] | None = None

    def __call__(self, block: Samples) -> Samples:
        """`block` has one row for each channel."""
        if len(block) == 1:
            return block.ravel()
        self._observe(block)
        wanted = self._signs * self._gain()
        previous = wanted if self._weights is None else self._weights
        fade = np.exp(-np.arange(1, block.shape[1] + 1) / (self.FADE_S * RATE_HZ))
        weights = wanted[:, None] + np.outer(previous - wanted, fade)  # a sudden change would click
        self._weights = weights[:, -1]
        mixed: Samples = (weights * block).sum(axis=0).astype(np.float32)
        return mixed.clip(-1, 1)

    def _observe(self, block: Samples) -> None:
        centred = block - block.mean(axis=1, keepdims=True)
        self._covariance *= np.exp(-block.shape[1] / (self.MEMORY_S * RATE_HZ))
        self._covariance += centred @ centred.T
        energies = self._covariance.diagonal()
        loudest = energies.argmax()
        correlations = self._covariance[loudest] / np.sqrt(energies * energies[loudest] + 1e-20)
        opposed = correlations * self._signs * self._signs[loudest] < self.OPPOSED
        self._signs[opposed] *= -1

    def _gain(self) -> float:
        average = 1 / len(self._signs)
        energy_of_sum = self._signs @ self._covariance @ self._signs
        if energy_of_sum < 1e-12:
            return average
        matching_loudest = math.sqrt(self._covariance.diagonal().max() / energy_of_sum)
        return min(1, max(average, matching_loudest))


@dataclass(frozen=True)
class Recording:
    file: IO[bytes]
    name: str  # for messages

    def _open(self) -> Any:
        import av

        self.file.seek(0)
        return av.open(self.file, "r", options=_OPTIONS, metadata_errors="ignore")

    def stated_length_s(self) -> float | None:
        """What the header says, if anything. Ask before `stream`, which reads from the same file."""
        import av

        with contextlib.suppress(av.FFmpegError, OSError, ValueError), self._open() as container:
            return float(container.duration / av.time_base) if container.duration else None
        return None

    def stream(self) -> Iterator[Samples]:
        """Mono at 16 kHz. A file that breaks off yields what it has, then raises."""
        import av

        size = self.file.seek(0, os.SEEK_END)
        if not size:
            raise BadInput(f"{self.name} is empty")
        self.file.seek(0)
        header = self.file.read(8)
        read_s = 0.0
        try:
            with self._open() as container:
                if not container.streams.audio:
                    raise BadInput(f"{self.name} has no audio track")
                track = container.streams.audio[0]
                decoder = _decoder(track, big_endian=header.startswith(b"RIFX"))
                frames = _decoded(container.demux(track), decoder, may_be_joined=container.format.name == "mp3")
                for samples in _mono(frames):
                    read_s += len(samples) / RATE_HZ
                    yield samples
                exact = container.format.name not in ("aac", "avi") and track.duration and track.time_base
                promised_s = float(track.duration * track.time_base) if exact else 0
        except (av.FFmpegError, OSError, ValueError) as error:
            fault = f"is truncated or damaged after {read_s:.1f} s" if read_s else "is not audio, or is truncated"
            raise BadInput(f"{self.name} {fault}") from error
        if read_s < 0.75 * promised_s - 0.2 or size < _promised_bytes(header):
            raise BadInput(f"{self.name} is truncated after {read_s:.1f} s")
        if not read_s:
            raise BadInput(f"{self.name} holds no audio")

    def question(self) -> Samples:
        parts = [SILENCE]
        length = 0
        for samples in self.stream():
            parts.append(samples)
            length += len(samples)
            if length > LONGEST_QUESTION_S * RATE_HZ:
                raise TooLong(f"{self.name} is longer than {LONGEST_QUESTION_S} s; use `fastvoice transcribe` for it")
        question = np.concatenate(parts)
        if np.abs(question).max() < 1e-4:
            raise BadInput(f"{self.name} is silent: there is no speech in it")
        return question


def _decoded(packets: Iterable[Any], decoder: Any, may_be_joined: bool) -> Iterator[Any]:
    """Where MP3 files were joined, the second one's tags look like a damaged packet."""
    import av

    for packet in packets:
        with contextlib.suppress(*[av.InvalidDataError] if may_be_joined else []):
            yield from decoder.decode(packet)


def _mono(frames: Iterable[Any]) -> Iterator[Samples]:
    import av

    for _, alike in itertools.groupby(frames, lambda frame: (frame.sample_rate, frame.layout.name)):
        resampler = av.AudioResampler("fltp", rate=RATE_HZ)
        mix = None
        for part in (part for frame in alike for part in resampler.resample(frame)):
            block = np.stack([np.frombuffer(bytes(plane), np.float32, part.samples) for plane in part.planes])
            mix = mix or _Mixer(channels=len(block))
            yield mix(np.nan_to_num(block).clip(-1, 1))


@contextlib.contextmanager
def opened(path: Path) -> Iterator[Recording]:
    if not path.is_file():
        raise BadInput(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    try:
        file = path.open("rb")
    except OSError as error:
        raise BadInput(f"cannot read {path}: {str(error.strerror).lower()}") from error
    with file:
        yield Recording(file, str(path))


@contextlib.contextmanager
def piped(*, as_question: bool = False) -> Iterator[Recording]:
    """Standard input. Some formats need seeking, so it goes to a file, which has no name and ends with the process."""
    if sys.stdin is None or sys.stdin.isatty():
        raise BadInput("nothing is piped to standard input; pipe a recording in, or name a file")
    most_mib = MOST_PIPED_QUESTION_MIB if as_question else MOST_PIPED_MIB
    with tempfile.TemporaryFile() as file:
        recording = Recording(file, STANDARD_INPUT)
        size = 0
        while chunk := sys.stdin.buffer.read(_MIB):
            is_first = not size
            size += len(chunk)
            if size > most_mib * _MIB:
                raise BadInput(f"{STANDARD_INPUT} holds more than {most_mib} MiB; give the recording as a file")
            file.seek(0, os.SEEK_END)
            file.write(chunk)
            if is_first and not _SIGNATURE.match(chunk):
                next(recording.stream())  # refuses what is not audio, without waiting for its end
            has_doubled = size.bit_count() == 1
            if as_question and has_doubled:
                _refuse_if_too_long_already(recording)
        yield recording


def _refuse_if_too_long_already(beginning: Recording) -> None:
    try:
        beginning.question()
    except TooLong:
        raise
    except BadInput:
        pass  # the rest may mend any other fault


def stream(path: Path) -> Iterator[Samples]:
    with opened(path) as recording:
        yield from recording.stream()


def read_question(path: Path) -> Samples:
    with opened(path) as recording:
        return recording.question()
