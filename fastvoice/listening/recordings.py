"""Read recordings of any common format, a little at a time."""

import contextlib
import itertools
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from fastvoice.listening.mixing import Mixer
from fastvoice.listening.soundtrack import LONGEST_GAP_S, Part, Soundtrack, main_track
from stages.sound.audio import RATE_HZ, SILENCE, Samples
from stages.support.errors import BadInput

LONGEST_QUESTION_S = 120
MOST_PIPED_MIB = 4096
MOST_PIPED_QUESTION_MIB = 256
DEEPEST_PROBE_MIB = 128
STANDARD_INPUT = "standard input"
_MIB = 1024 * 1024
# Containers whose beginning alone may not decode: their index can come last, or pictures first.
_SIGNATURE = re.compile(
    rb"""(?sx) ID3 | fLaC | OggS | RIF[FX] | RF64 | riff | FORM | caff | FLV | \.RMF | .{4}(ftyp|moov|mdat|wide)
    | \x1aE\xdf\xa3  # Matroska
    | 0&\xb2u  # ASF
    | \x06\x0e\+4  # MXF
    | \0\0\x01\xba  # an MPEG program stream
    | .{0,191}? ((G.{187}){5} | (G.{191}){5})  # an MPEG transport stream, which may be cut anywhere
    """
)
# Playlists and the like could name other files or addresses. So neither they nor any way to open one is allowed.
_FORMATS = "aac ac3 aiff amr asf au avi caf dts eac3 flac flv matroska mov mp3 mpeg mpegts mxf ogg rm w64 wav wv"
_OPTIONS = {"format_whitelist": ",".join(_FORMATS.split()), "protocol_whitelist": "none"}


class TooLong(BadInput):
    """A recording is longer than a question may be."""


def _promised_bytes(header: bytes) -> int:
    """The length that a WAV or AIFF header states. Streamed files state none."""
    magic, size = header[:4], header[4:8]
    length = int.from_bytes(size, "little" if magic == b"RIFF" else "big")
    return length if magic in (b"RIFF", b"RIFX", b"FORM") and length < 0x7FFF0000 else 0


@dataclass(frozen=True)
class Header:
    length_s: float | None = None  # may be a guess
    track: int = 0  # the audio track that is read, counted from 1
    tracks: int = 0


@dataclass(frozen=True)
class Recording:
    file: IO[bytes]
    name: str  # for messages

    def _open(self) -> Any:
        """Some containers mention a track only where it starts, which can be far in."""
        import av

        def probed(**depth: str) -> Any:
            self.file.seek(0)
            return av.open(self.file, "r", options=_OPTIONS | depth, metadata_errors="ignore")

        container = probed()
        if container.streams.audio:
            return container
        container.close()
        return probed(probesize=str(DEEPEST_PROBE_MIB * _MIB), analyzeduration=str(LONGEST_GAP_S * av.time_base))

    def header(self) -> Header:
        """Ask before `stream`, which reads from the same file, and which reports any fault."""
        import av

        with contextlib.suppress(av.FFmpegError, OSError, ValueError), self._open() as container:
            length_s = container.duration / av.time_base if container.duration else None
            tracks, chosen = list(container.streams.audio), main_track(container)
            return Header(length_s, tracks.index(chosen) + 1 if chosen else 0, len(tracks))
        return Header()

    def lasts_longer_than(self, limit_s: float) -> bool:
        """By decoding it, since a header may only guess."""
        lengths_s = (part.length_s for part in self._parts())
        return any(read_s > limit_s for read_s in itertools.accumulate(lengths_s))

    def stream(self) -> Iterator[Samples]:
        """Mono at 16 kHz, in time with any picture. A file that breaks off yields what it has, then raises."""
        import av

        try:
            yield from _mono(self._parts())
        except (av.FFmpegError, ValueError) as error:
            raise BadInput(f"{self.name} has sound that cannot be converted") from error

    def _parts(self) -> Iterator[Part]:
        import av

        size = self.file.seek(0, os.SEEK_END)
        if not size:
            raise BadInput(f"{self.name} is empty")
        self.file.seek(0)
        header = self.file.read(8)
        read_s = 0.0
        try:
            with self._open() as container:
                if not (track := main_track(container)):
                    raise BadInput(f"{self.name} has no audio track that can be decoded")
                soundtrack = Soundtrack(container, track, big_endian=header.startswith(b"RIFX"))
                for part in soundtrack:
                    read_s += part.length_s
                    yield part
                is_truncated = soundtrack.ended_early() or size < _promised_bytes(header)
        except (av.FFmpegError, OSError, ValueError) as error:
            fault = f"is truncated or damaged after {read_s:.1f} s" if read_s else "is not audio, or is truncated"
            raise BadInput(f"{self.name} {fault}") from error
        if is_truncated:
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


def _mono(parts: Iterable[Part]) -> Iterator[Samples]:
    def kind(part: Part) -> tuple[int, str, str] | None:
        return part.frame and (part.frame.sample_rate, part.frame.layout.name, part.frame.format.name)

    for is_sound, alike in itertools.groupby(parts, kind):
        if is_sound:
            yield from _mixed(part.frame for part in alike)
        else:
            yield from _silence(sum(part.length_s for part in alike))


def _mixed(frames: Iterable[Any]) -> Iterator[Samples]:
    import av

    resampler = av.AudioResampler("fltp", rate=RATE_HZ)
    mix = None
    for frame in itertools.chain(frames, [None]):  # None gets what the resampler still holds
        for part in resampler.resample(frame):
            block = np.stack([np.frombuffer(bytes(plane), np.float32, part.samples) for plane in part.planes])
            mix = mix or Mixer(channels=len(block))
            yield mix(np.nan_to_num(block).clip(-1, 1))


def _silence(length_s: float) -> Iterator[Samples]:
    for left in range(round(length_s * RATE_HZ), 0, -RATE_HZ):
        yield np.zeros(min(left, RATE_HZ), np.float32)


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
