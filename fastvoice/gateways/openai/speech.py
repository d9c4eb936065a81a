"""`/v1/audio/speech`. Whatever model or voice is named, ours is used."""

import asyncio
import io
from collections.abc import AsyncIterator
from typing import Annotated, Literal

import av
import msgspec
import numpy as np
from aiohttp import web

from fastvoice.gateways import limits
from fastvoice.gateways.link import Link
from fastvoice.gateways.openai.errors import ApiError
from stages.messages.serving import LINE_RATE_HZ, ReplyOptions
from stages.messages.speaking import Output
from stages.support.errors import FastVoiceError

# The container, the codec and the media type
ENCODINGS = {
    "mp3": ("mp3", "libmp3lame", "audio/mpeg"),
    "opus": ("ogg", "libopus", "audio/ogg"),
    "aac": ("adts", "aac", "audio/aac"),
    "flac": ("flac", "flac", "audio/flac"),
    "wav": ("wav", "pcm_s16le", "audio/wav"),
}
DELTA_BYTES = 24_000  # some clients cannot read a line of 64 kB
NO_USAGE = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}


class _Speech(msgspec.Struct):
    input: str
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: Annotated[float, msgspec.Meta(ge=0.25, le=4)] = 1
    stream_format: Literal["audio", "sse"] = "audio"


async def speak(link: Link, request: web.Request) -> web.StreamResponse:
    try:
        wanted = msgspec.json.decode(await asyncio.wait_for(request.read(), limits.IDLE_S), type=_Speech)
    except (ValueError, RecursionError) as error:
        raise ApiError(str(error)) from error
    text = limits.checked_text(wanted.input)
    reply_options = ReplyOptions(Output(real_time=False, speed=wanted.speed))
    with link.open("speech", request.remote or "", reply_options) as conversation:
        sound = conversation.speech(text)
        if wanted.response_format == "pcm":
            media_type = "audio/pcm"
        else:
            container, codec, media_type = ENCODINGS[wanted.response_format]
            file = await asyncio.to_thread(_encoded, b"".join([part async for part in sound]), container, codec)
            if wanted.stream_format == "audio":
                return web.Response(body=file, content_type=media_type)
            sound = _at_once(file)
        if wanted.stream_format == "sse":
            return await _streamed(request, _events(sound), "text/event-stream")
        return await _streamed(request, sound, media_type)


async def _at_once(file: bytes) -> AsyncIterator[bytes]:
    yield file


async def _events(sound: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    def event(kind: str, **fields: object) -> bytes:
        return b"data: %b\n\n" % msgspec.json.encode({"type": kind, **fields})

    async for part in sound:
        for start in range(0, len(part), DELTA_BYTES):
            yield event("speech.audio.delta", audio=part[start : start + DELTA_BYTES])
    yield event("speech.audio.done", usage=NO_USAGE)


async def _streamed(request: web.Request, body: AsyncIterator[bytes], media_type: str) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": media_type})
    await response.prepare(request)
    try:
        async for part in body:
            await asyncio.wait_for(response.write(part), limits.IDLE_S)
    except (FastVoiceError, OSError):
        request.protocol.force_close()  # too late for a status, and it must not look whole
    return response


def _encoded(pcm: bytes, container_name: str, codec: str) -> bytes:
    file = io.BytesIO()
    with av.open(file, "w", format=container_name) as container:
        stream = container.add_stream(codec, rate=LINE_RATE_HZ, layout="mono")
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm or bytes(2), "<i2")[None], "s16", "mono")
        frame.sample_rate = LINE_RATE_HZ
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
