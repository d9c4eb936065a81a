"""`/v1/audio/speech`, `/v1/audio/transcriptions` and `/v1/models`. Whatever model or voice is named, ours is used."""

import asyncio
import io
from collections.abc import Iterator
from http import HTTPStatus
from typing import Annotated, Literal

import av
import msgspec
import numpy as np
from aiohttp import BodyPartReader, http, web

from fastvoice.gateways import limits
from fastvoice.gateways.link import Link
from fastvoice.gateways.openai.errors import ApiError, unsupported
from fastvoice.gateways.scribe import Scribe
from fastvoice.listening.recordings import Recording
from fastvoice.listening.subtitles import Segment, srt_cue, vtt_cue
from stages.audio import RATE_HZ, Samples
from stages.errors import FastVoiceError
from stages.messages.serving import LINE_RATE_HZ, Manner
from stages.messages.speaking import Output
from stages.settings import Settings

MODEL = {"id": "fastvoice", "object": "model", "created": 0, "owned_by": "fastvoice"}
# The container, the codec and the media type
ENCODINGS = {
    "mp3": ("mp3", "libmp3lame", "audio/mpeg"),
    "opus": ("ogg", "libopus", "audio/ogg"),
    "aac": ("adts", "aac", "audio/aac"),
    "flac": ("flac", "flac", "audio/flac"),
    "wav": ("wav", "pcm_s16le", "audio/wav"),
}
TIMED_FORMATS = ("srt", "vtt", "verbose_json")


class _Speech(msgspec.Struct):
    input: str
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: Annotated[float, msgspec.Meta(ge=0.25, le=4)] = 1
    stream_format: Literal["audio"] = "audio"


class AudioApi:
    def __init__(self, settings: Settings, link: Link, scribe: Scribe) -> None:
        self._language = settings.stt.language
        self._link = link
        self._scribe = scribe

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/v1/models", self._models),
            web.get(f"/v1/models/{MODEL['id']}", self._model),
            web.post("/v1/audio/speech", self._speech),
            web.post("/v1/audio/transcriptions", self._transcription),
        ]

    async def _models(self, _: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [MODEL]})

    async def _model(self, _: web.Request) -> web.Response:
        return web.json_response(MODEL)

    async def _speech(self, request: web.Request) -> web.StreamResponse:
        try:
            wanted = msgspec.json.decode(await asyncio.wait_for(request.read(), limits.IDLE_S), type=_Speech)
        except (ValueError, RecursionError) as error:
            raise ApiError(str(error)) from error
        text = limits.checked_text(wanted.input)
        manner = Manner(Output(real_time=False, speed=wanted.speed))
        with self._link.open("speech", request.remote or "", manner) as conversation:
            if wanted.response_format != "pcm":
                pcm = b"".join([part async for part in conversation.speech(text)])
                container, codec, media_type = ENCODINGS[wanted.response_format]
                return web.Response(
                    body=await asyncio.to_thread(_encoded, pcm, container, codec), content_type=media_type
                )
            response = web.StreamResponse(headers={"Content-Type": "audio/pcm"})
            await response.prepare(request)
            try:
                async for part in conversation.speech(text):
                    await asyncio.wait_for(response.write(part), limits.IDLE_S)
            except (FastVoiceError, OSError):
                request.protocol.force_close()  # too late for a status, and it must not look whole
            return response

    async def _transcription(self, request: web.Request) -> web.Response:
        form = await asyncio.wait_for(_read_form(request), limits.IDLE_S)
        file = form.pop("file", None)
        fields = {name: value.decode(errors="replace") for name, value in form.items()}
        form_wanted = fields.get("response_format", "json")
        if file is None:
            raise ApiError("a file is required", "missing_required_parameter")
        if form_wanted not in ("json", "text", *TIMED_FORMATS):
            raise unsupported(f"the format {form_wanted}")
        if fields.get("stream") == "true" or fields.get("timestamp_granularities[]") == "word":
            raise unsupported("streaming, or the times of words,")
        if (fields.get("language") or self._language).partition("-")[0] != self._language:
            raise unsupported(f"a language other than stt.language, which is {self._language},")
        audio = _Measured(Recording(io.BytesIO(file), "the file"))
        segments = await self._scribe.segments(audio, as_subtitles=form_wanted in TIMED_FORMATS)
        return self._formatted(segments, form_wanted, audio.length_s)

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
        stated_s = self._recording.stated_length_s() or 0
        for samples in self._recording.stream():
            self.length_s += len(samples) / RATE_HZ
            if max(stated_s, self.length_s) > limits.LONGEST_UPLOAD_S:
                raise ApiError(f"the file is longer than {limits.LONGEST_UPLOAD_S} s", "audio_too_long")
            yield samples


async def _read_form(request: web.Request) -> dict[str, bytearray]:
    """Into memory. aiohttp's own way would put the recording on the disk."""
    too_large = ApiError(
        f"the limit is {limits.LARGEST_UPLOAD >> 20} MB", "file_too_large", HTTPStatus.REQUEST_ENTITY_TOO_LARGE
    )
    if (request.content_length or 0) > limits.LARGEST_UPLOAD:
        raise too_large
    if request.content_type != "multipart/form-data":
        raise ApiError("send the file as multipart/form-data")
    form: dict[str, bytearray] = {}
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader):
                raise ApiError("a form cannot hold another")
            value = form[part.name or ""] = bytearray()
            while request.content.total_bytes <= limits.LARGEST_UPLOAD and (chunk := await part.read_chunk(1 << 16)):
                value += chunk
            if request.content.total_bytes > limits.LARGEST_UPLOAD:
                raise too_large
    except (ValueError, AssertionError, RuntimeError, http.HttpProcessingError) as error:
        raise ApiError(f"the form is malformed: {error}") from error
    return form


def _encoded(pcm: bytes, container_name: str, codec: str) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format=container_name) as container:
        stream = container.add_stream(codec, rate=LINE_RATE_HZ, layout="mono")
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm or bytes(2), "<i2")[None], "s16", "mono")
        frame.sample_rate = LINE_RATE_HZ
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
