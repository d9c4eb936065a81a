"""Read recordings of any common format, a little at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from stages.audio import RATE_HZ, SILENCE, Samples
from stages.errors import BadInput

LONGEST_QUESTION_S = 120
# Playlists and the like could name other files or addresses.
_OPTIONS = {"format_whitelist": "aac,aiff,amr,au,caf,flac,matroska,mov,mp3,ogg,w64,wav"}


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


def stream(path: Path) -> Iterator[Samples]:
    """Mono at 16 kHz. A file that breaks off yields what it has, then raises."""
    import av

    if not path.is_file():
        raise BadInput(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if not path.stat().st_size:
        raise BadInput(f"{path} is empty")
    read_s = 0.0
    try:
        with path.open("rb") as file:
            header = file.read(8)
        with path.open("rb") as file, av.open(file, "r", options=_OPTIONS, metadata_errors="ignore") as container:
            if not container.streams.audio:
                raise BadInput(f"{path} has no audio track")
            track = container.streams.audio[0]
            resampler = av.AudioResampler("fltp", rate=RATE_HZ)
            decoder = _decoder(track, big_endian=header.startswith(b"RIFX"))
            for frame in (frame for packet in container.demux(track) for frame in decoder.decode(packet)):
                for part in resampler.resample(frame):
                    read_s += part.samples / RATE_HZ
                    planes = [np.frombuffer(bytes(plane), np.float32, part.samples) for plane in part.planes]
                    yield np.clip(np.nan_to_num(np.mean(planes, axis=0)), -1, 1)
            exact = container.format.name != "aac" and track.duration and track.time_base
            promised_s = float(track.duration * track.time_base) if exact else 0  # type: ignore[operator]
    except PermissionError as error:
        raise BadInput(f"cannot read {path}: permission denied") from error
    except (av.FFmpegError, OSError, ValueError) as error:
        fault = f"is truncated or damaged after {read_s:.1f} s" if read_s else "is not audio, or is truncated"
        raise BadInput(f"{path} {fault}") from error
    if read_s < 0.75 * promised_s - 0.2 or path.stat().st_size < _promised_bytes(header):
        raise BadInput(f"{path} is truncated after {read_s:.1f} s")
    if not read_s:
        raise BadInput(f"{path} holds no audio")


def read_question(path: Path) -> Samples:
    parts, length = [SILENCE], 0
    for samples in stream(path):
        parts.append(samples)
        if (length := length + len(samples)) > LONGEST_QUESTION_S * RATE_HZ:
            raise BadInput(f"{path} is longer than {LONGEST_QUESTION_S} s; use `fastvoice transcribe` for it")
    question = np.concatenate(parts)
    if np.abs(question).max() < 1e-4:
        raise BadInput(f"{path} is silent: there is no speech in it")
    return question
