"""`/v1/audio/transcriptions`. Whatever model is named, ours is used."""

import asyncio
import io
from collections.abc import Iterator
from http import HTTPStatus

from aiohttp import BodyPartReader, http, web

from fastvoice.config.languages import language_code
from fastvoice.gateways import limits
from fastvoice.gateways.openai.errors import ApiError, unsupported
from fastvoice.gateways.transcriber import RecordingTranscriber
from fastvoice.listening.recordings import Recording
from fastvoice.listening.subtitles import Segment, srt_cue, vtt_cue
from stages.sound.audio import RATE_HZ, Samples

TIMED_FORMATS = ("srt", "vtt", "verbose_json")
PADDING_S = 1  # encoders add a little at each end
FIELD_BYTES = 100  # every field that is read is one word
FIELDS = ("response_format", "language", "stream", "timestamp_granularities[]")


class Transcriptions:
    def __init__(self, language: str, transcriber: RecordingTranscriber) -> None:
        self._language = language
        self._transcriber = transcriber
        self._uploads = asyncio.Semaphore(limits.MOST_TRANSCRIPTIONS)

    async def create(self, request: web.Request) -> web.Response:
        if self._uploads.locked():
            raise limits.Busy(f"{limits.MOST_TRANSCRIPTIONS} files are being sent or transcribed already; try again")
        async with self._uploads:
            # Closing it frees the upload, though the traceback of a lost connection still refers to it.
            with io.BytesIO() as file:
                async with asyncio.timeout(limits.IDLE_S):
                    fields = await _read_form(request, file)
                return await self._transcribe(Recording(file, "the file"), fields)

    async def _transcribe(self, recording: Recording, fields: dict[str, str]) -> web.Response:
        form = fields.get("response_format", "json")
        if form not in ("json", "text", *TIMED_FORMATS):
            raise unsupported(f"the format {form}")
        if fields.get("stream") == "true" or fields.get("timestamp_granularities[]") == "word":
            raise unsupported("streaming, or the times of words,")
        if language_code(fields.get("language") or self._language, "language") != self._language:
            raise unsupported(f"a language other than stt.language, which is {self._language},")
        if await asyncio.to_thread(recording.lasts_longer_than, limits.LONGEST_UPLOAD_S + PADDING_S):
            raise ApiError(f"the file is longer than {limits.LONGEST_UPLOAD_S} s", "audio_too_long")
        audio = _Measured(recording)
        segments = await self._transcriber.segments(audio, as_subtitles=form in TIMED_FORMATS)
        return self._formatted(segments, form, audio.length_s)

    def _formatted(self, segments: list[Segment], form: str, length_s: float) -> web.Response:
        text = " ".join(segment.text for segment in segments)
        match form:
            case "json":
                return web.json_response({"text": text})
            case "text":
                return web.Response(text=f"{text}\n")
            case "srt":
                return web.Response(text="\n".join(srt_cue(*numbered) for numbered in enumerate(segments, 1)))
            case "vtt":
                return web.Response(text="\n".join(["WEBVTT\n", *map(vtt_cue, segments)]))
        timed = [{"id": n, "start": s.start_s, "end": s.end_s, "text": s.text} for n, s in enumerate(segments)]
        return web.json_response({"text": text, "language": self._language, "duration": length_s, "segments": timed})


class _Measured:
    def __init__(self, recording: Recording) -> None:
        self.length_s = 0.0
        self._recording = recording

    def __iter__(self) -> Iterator[Samples]:
        for samples in self._recording.stream():
            self.length_s += len(samples) / RATE_HZ
            yield samples


async def _read_form(request: web.Request, file: io.BytesIO) -> dict[str, str]:
    """Returns the other fields. aiohttp's own way would put the recording on the disk."""
    _check_size(request.content_length or 0)
    if request.content_type != "multipart/form-data":
        raise ApiError("send the file as multipart/form-data")
    fields: dict[str, str] = {}
    has_file = False
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader):
                raise ApiError("a form cannot hold another")
            if part.name == "file" and has_file:
                raise ApiError("send one file at a time")
            has_file |= part.name == "file"
            value = b""
            while not part.at_eof():
                chunk = await part.read_chunk(1 << 16)
                _check_size(request.content.total_bytes)
                if part.name == "file":
                    file.write(chunk)
                else:
                    value = (value + chunk)[:FIELD_BYTES]
            if part.name in FIELDS:
                fields[part.name] = value.decode(errors="replace")
    except (ValueError, AssertionError, RuntimeError, http.HttpProcessingError) as error:
        raise ApiError(f"the form is malformed: {error}") from error
    if not has_file:
        raise ApiError("a file is required", "missing_required_parameter")
    return fields


def _check_size(size: int) -> None:
    if size > limits.LARGEST_UPLOAD:
        message = f"the limit is {limits.LARGEST_UPLOAD >> 20} MB"
        raise ApiError(message, "file_too_large", HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
