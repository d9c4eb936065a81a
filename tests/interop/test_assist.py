"""A real Home Assistant hears, thinks and speaks through the Wyoming service, while it is also our tool."""

import asyncio
import contextlib
import json
import socket
import statistics
import time

import numpy as np
import pytest
from wyoming.audio import AudioChunk
from wyoming.client import AsyncTcpClient
from wyoming.event import async_read_event, async_write_event
from zeroconf import ServiceBrowser, Zeroconf

from benchmarks.clips import TEXTS, Speaker
from benchmarks.endurance import daemon, until
from benchmarks.realtime import free_port
from stages.sound.audio import RATE_HZ, to_pcm
from tests.interop.home import furnished_home
from tests.servers import Server
from tests.support import TINY, hiss

PACKET = RATE_HZ // 50
ENGINES = {"conversation_engine": "conversation.fastvoice", "tts_engine": "tts.fastvoice"}


def use_pipeline(house, stt_engine):
    until(lambda: stt_engine in house.states())
    languages = dict.fromkeys(["language", "stt_language", "conversation_language", "tts_language"], "en")
    unused = dict.fromkeys(["tts_voice", "wake_word_entity", "wake_word_id"])
    about = {"name": stt_engine, "stt_engine": stt_engine, **ENGINES, **languages, **unused}
    house.pipeline = house.ask("assist_pipeline/pipeline/create", **about)["id"]


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    with furnished_home(tmp_path_factory.mktemp("home-assistant")) as house:
        house.port = free_port()
        settings = TINY | house.settings | {"listen.mode": "push", "serve.wyoming": f"0.0.0.0:{house.port}"}
        with daemon(settings) as house.client:
            house.add_integration("wyoming", host="127.0.0.1", port=house.port)
            use_pipeline(house, "stt.fastvoice")
            yield house


def test_home_assistant_alone_is_admitted(house):
    with socket.create_connection(("127.0.0.1", house.port), 10, ("127.0.0.2", 0)) as stranger:
        assert "serve.wyoming_clients" in stranger.makefile().read()
    until(lambda: any("refused 127.0.0.2" in warning for warning in house.client.status()["warnings"]))


def assist(house, clip, end_stage="tts"):
    """Speak in real time. Returns the pipeline's events by type, each with its delay after the end of speech."""
    events = {}

    def receive(timeout):
        message = json.loads(house.socket.recv(timeout))
        event = message["event"]
        assert event["type"] != "error", event
        events[event["type"]] = (event["data"] or {}) | {"after_ms": 1000 * (time.monotonic() - speech_end)}

    house.ask(
        "assist_pipeline/run",
        pipeline=house.pipeline,
        start_stage="stt",
        end_stage=end_stage,
        input={"sample_rate": RATE_HZ},
    )
    speech_end = 0
    receive(10)
    handler = bytes([events["run-start"]["runner_data"]["stt_binary_handler_id"]])
    samples = np.pad(clip.samples, (0, 5 * RATE_HZ))
    samples += hiss(len(samples) / RATE_HZ + 1, 3e-4)[: len(samples)]
    started = time.monotonic()
    speech_end = started + clip.speech_end_s
    for end in range(PACKET, len(samples), PACKET):
        while (left_s := started + end / RATE_HZ - time.monotonic()) > 0:
            try:
                receive(left_s)
            except TimeoutError:
                break
        if "stt-end" in events:
            break
        house.socket.send(handler + to_pcm(samples[end - PACKET : end]).tobytes())
    while "run-end" not in events:
        receive(30)
    return events


def test_a_pipeline_from_a_recording_to_speech(house, tiny):
    speak = Speaker(tiny.tts)
    for question, answer in ("What is the capital of France?", "Paris"), ("Turn on the bed light.", "Turned on"):
        events = assist(house, speak(question))
        reply = events["intent-end"]["intent_output"]["response"]["speech"]["plain"]["speech"]
        print(events["stt-end"]["stt_output"]["text"], "->", reply)
        assert answer in reply
        assert len(house.http.get(events["tts-end"]["tts_output"]["url"]).raise_for_status().content) > 3000
    assert house.states()["light.bed_light"]["state"] == "on"


def test_a_request_that_comes_back_is_not_sent_round_again(house):
    request = {"agent_id": "conversation.fastvoice"}
    question = house.ask("conversation/process", text="Start the echo routine", **request)
    answer = house.ask("conversation/process", text="Yes", conversation_id=question["conversation_id"], **request)
    assert "passed that request back" in answer["response"]["speech"]["plain"]["speech"]


def test_it_is_announced(house):
    with Zeroconf() as browser:
        names = []
        ServiceBrowser(browser, "_wyoming._tcp.local.", [lambda name, **_: names.append(name)])
        until(lambda: names, 20)
        assert browser.get_service_info("_wyoming._tcp.local.", names[0]).port == house.port


@contextlib.contextmanager
def relayed(port):
    """The same recogniser as an ordinary Wyoming service, which answers only once Home Assistant has ended the turn."""

    async def serve(reader, writer):
        async with AsyncTcpClient("127.0.0.1", port) as service:
            held = []
            while event := await async_read_event(reader):
                held.append(event)
                if event.type not in ("describe", "audio-stop"):
                    continue
                sound = b"".join(each.payload or b"" for each in held)
                if sound:
                    await service.write_event(AudioChunk(RATE_HZ, 2, 1, sound).event())
                await service.write_event(event)
                answer = await service.read_event()
                if answer.type == "info":
                    answer.data = {"asr": [answer.data["asr"][0] | {"name": "relayed", "requires_external_vad": True}]}
                await async_write_event(answer, writer)
        writer.close()

    host = Server([])
    relay = host.run(asyncio.start_server(serve, "127.0.0.1", 0))
    with contextlib.closing(relay):
        yield relay.sockets[0].getsockname()[1]


def test_the_time_to_the_transcript_beside_home_assistants_own_detection(house, tiny):
    clips = list(map(Speaker(tiny.tts), list(TEXTS["spoken"])[:5]))
    with relayed(house.port) as port:
        house.add_integration("wyoming", host="127.0.0.1", port=port)
        for engine in "stt.relayed", "stt.fastvoice":
            use_pipeline(house, engine)
            runs = [assist(house, clip, end_stage="stt") for clip in clips]
            for moment in "stt-vad-end", "stt-end":
                print(
                    engine,
                    moment,
                    round(statistics.median([run[moment]["after_ms"] for run in runs if moment in run] or [0])),
                    "ms",
                )
            print([run["stt-end"]["stt_output"]["text"] for run in runs])
            assert all(run["stt-end"]["stt_output"]["text"] and run["stt-end"]["after_ms"] > 0 for run in runs)
