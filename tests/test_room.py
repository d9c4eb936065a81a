"""Through real PortAudio, in a virtual room."""

import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from benchmarks.acoustics import STORY, interrupt, occupied_room, turns
from benchmarks.clips import Clip
from benchmarks.endurance import family, until
from benchmarks.virtual_room import virtual_room
from fastvoice import neighbour, paths
from stages.words import words
from tests.support import TINY

pytestmark = [pytest.mark.models, pytest.mark.skipif(not shutil.which("pulseaudio"), reason="needs PulseAudio")]
FRANCE = "What is the capital of France?"


def pactl(room, *arguments):
    return subprocess.check_output(["pactl", *arguments], env=os.environ | room.environment, text=True)


def recording(room):
    return "ALSA" in pactl(room, "list", "source-outputs")


def ask_aloud(room, events, samples):
    events.clear()
    room.play(samples)
    until(lambda: turns(events), 30)
    return turns(events)[0]


@pytest.mark.parametrize("echo", ["cancel", "half-duplex"])
def test_it_never_answers_itself(home, speak, echo):
    with occupied_room(TINY | {"audio.echo": echo}, echo_db=-15) as (room, client, events):
        start = room.now()
        turn = ask_aloud(room, events, speak(FRANCE))
        assert "Paris" in turn["reply"] and not turn["interrupted"] and len(room.sounds(start))
        client.say(STORY[:100])
        time.sleep(2)
        assert len(turns(events)) == 1
        if echo == "cancel":
            heard = interrupt(room, client, events, Clip("question", FRANCE, speak(FRANCE), 0))["heard"]
            assert "france" in words(heard[-1])


def test_wake_word_follow_up_and_push_to_talk(home, speak):
    with occupied_room(TINY | {"listen.mode": "wake", "listen.follow_ups": 1}, echo_db=-15) as (room, client, events):
        recogniser = psutil.Process(client.status()["stages"][1]["pid"])
        cpu_s = recogniser.cpu_times().user
        room.play(speak(FRANCE))
        time.sleep(1.5)
        assert not [e for e in events if e["event"] == "hearing"] and recogniser.cpu_times().user - cpu_s < 0.03
        assert words(ask_aloud(room, events, speak(f"Hey Jarvis, {FRANCE}"))["transcript"]) == words(FRANCE)
        assert ask_aloud(room, events, speak("What time is it?"))["reply"]
        events.clear()
        room.play(speak(FRANCE))
        time.sleep(2)
        assert not turns(events)
        client.listen()
        assert ask_aloud(room, events, speak(FRANCE))["reply"]


def test_devices_are_held_only_while_needed(home, tiny):
    with occupied_room(TINY | {"audio.close_output_after_s": 1}, echo_db=None) as (room, client, _):
        until(lambda: any("only zeros" in warning for warning in client.status()["warnings"]), 10)
        client.say("Hi.")
        until(lambda: "ALSA" not in pactl(room, "list", "sink-inputs"), 10)
        assert recording(room)
        with neighbour.talking():
            until(lambda: not recording(room), 10)
        until(lambda: recording(room), 10)
        client.mute()
        until(lambda: not recording(room), 10)
        os.kill(client.status()["stages"][0]["pid"], signal.SIGKILL)
        until(lambda: client.stats()["restarts"]["vad"] and client.status()["state"] == "ready")
        assert not recording(room)


def test_recovery_from_overflow_and_from_a_stalled_device(home, speak):
    with occupied_room(TINY, echo_db=None) as (room, client, events):
        vad = client.status()["stages"][0]["pid"]
        os.kill(vad, signal.SIGSTOP)
        time.sleep(2)
        os.kill(vad, signal.SIGCONT)
        time.sleep(1)
        assert ask_aloud(room, events, speak(FRANCE))["reply"]
        assert len(paths.log_file().read_text().splitlines()) < 10
        pactl(room, "suspend-sink", "bus", "1")
        until(lambda: client.stats()["restarts"]["vad"], 20)
        pactl(room, "suspend-sink", "bus", "0")
        until(lambda: client.status()["state"] == "ready" and recording(room))
        time.sleep(2)
        assert ask_aloud(room, events, speak(FRANCE))["reply"]
        pactl(room, "suspend-sink", "bus", "1")  # stopping must not wait for audio that never comes
        processes = family(client)
        client.stop()
        assert not psutil.wait_procs(processes, 10)[1]


def test_talk(home, speak):
    command = [sys.executable, "-m", "fastvoice", "talk", "--profile", "tiny"]
    with virtual_room() as room:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(command, env=os.environ | room.environment, **pipes) as talk:
            try:
                assert any("Listening" in line for line in talk.stdout)
                room.play(np.pad(speak(FRANCE), (16_000, 0)))
                assert "Paris" in next(line for line in talk.stdout if line.startswith("fastvoice:"))
            finally:
                talk.terminate()
