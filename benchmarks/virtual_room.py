"""A private PulseAudio server that stands in for a microphone and a speaker, behind real PortAudio.

One three-channel bus is recorded: what the microphone hears, what the speaker plays, and a marker
that is high while the user speaks. All three therefore share a clock.
"""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from benchmarks.endurance import until
from stages.sound.audio import RATE_HZ, Samples, to_pcm
from stages.support.errors import FastVoiceError

MICROPHONE, SPEAKER, MARKER = range(3)
AUDIBLE = 0.01
HISS = 10  # -70 dBFS in 16-bit samples: no real microphone gives zeros
_BUS = "front-left,front-right,rear-left"
_MONO = "remix=no channels=1 channel_map=mono master_channel_map="


def _modules(socket: Path) -> list[str]:
    modules = [
        f"native-protocol-unix auth-anonymous=1 socket={socket}",
        f"null-sink sink_name=bus rate=48000 channels=3 channel_map={_BUS} norewinds=1",
        f"remap-sink sink_name=speaker master=bus {_MONO}front-right",
        f"remap-sink sink_name=air master=bus {_MONO}front-left",
        f"remap-source source_name=microphone master=bus.monitor {_MONO}front-left",
        f"remap-source source_name=leak master=bus.monitor {_MONO}front-right",
    ]
    return [*(f"load-module module-{m}" for m in modules), "set-default-sink speaker", "set-default-source microphone"]


class Room:
    def __init__(self, folder: Path) -> None:
        self._recording = folder / "bus.raw"
        self.environment = {"PULSE_SERVER": f"unix:{folder}/socket", "ALSA_CONFIG_PATH": str(folder / "asound.conf")}

    def client(self, *arguments: str) -> list[str]:
        bus = [f"--rate={RATE_HZ}", "--channels=3", f"--channel-map={_BUS}", "--format=s16le"]
        return ["pacat", f"--server={self.environment['PULSE_SERVER']}", *bus, *arguments]

    def pactl(self, *arguments: str) -> str:
        return subprocess.check_output(["pactl", *arguments], env=os.environ | self.environment, text=True)

    def has_listener(self) -> bool:
        return "ALSA" in self.pactl("list", "source-outputs")

    def until_heard_quiet(self) -> None:
        """Speech that is under way when a microphone opens gets no answer."""
        until(self.has_listener)
        self.play(np.zeros(RATE_HZ, np.float32))

    def now(self) -> int:
        return self._recording.stat().st_size // 6

    def since(self, start: int) -> Samples:
        recorded = np.fromfile(self._recording, np.int16, 3 * (self.now() - start), offset=6 * start)
        return (recorded.reshape(-1, 3) / 32768).astype(np.float32)

    def sounds(self, start: int) -> np.ndarray:
        """When the speaker was audible, in seconds after `start`."""
        return np.flatnonzero(np.abs(self.since(start)[:, SPEAKER]) > AUDIBLE) / RATE_HZ

    def play(self, samples: Samples, speech: slice = slice(0)) -> None:
        bus = np.zeros((len(samples), 3), np.float32)
        bus[:, MICROPHONE], bus[speech, MARKER] = samples, 0.5
        with tempfile.NamedTemporaryFile() as file:  # at the end of a pipe, pacat would spin on a whole core
            to_pcm(bus).tofile(file.name)
            subprocess.run(self.client("--device=bus", "--latency-msec=200", "--raw", file.name), check=True)


def _pour(blocks: Iterable[bytes], pipe: IO[bytes] | None) -> None:
    """On a thread of its own, until either end is closed."""

    def pour() -> None:
        with contextlib.suppress(OSError, ValueError):
            for block in blocks:
                assert pipe
                os.write(pipe.fileno(), block)

    threading.Thread(target=pour, daemon=True).start()


def _scaled(pipe: IO[bytes] | None, gain_db: float) -> Iterator[bytes]:
    while pipe and (block := pipe.read(2 * 480)):
        yield (np.frombuffer(block, np.int16) * 10 ** (gain_db / 20)).astype(np.int16).tobytes()


@contextlib.contextmanager
def virtual_room(echo_db: float | None = None, hiss: bool = False) -> Iterator[Room]:
    if not shutil.which("pulseaudio"):
        raise FastVoiceError("this needs Linux with PulseAudio; `make dev` installs it")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        room = Room(folder)

        def launch(command: list[str], **streams: Any) -> subprocess.Popen[bytes]:
            private = os.environ | {"HOME": str(folder), "XDG_RUNTIME_DIR": str(folder)}
            process = stack.enter_context(subprocess.Popen(command, env=private, stderr=subprocess.DEVNULL, **streams))
            stack.callback(process.kill)
            return process

        (folder / "asound.conf").write_text("pcm.!default {\n type pulse\n}\n")
        (folder / "start.pa").write_text("\n".join(_modules(folder / "socket")) + "\n")
        launch(["pulseaudio", "-n", f"--file={folder}/start.pa", "--exit-idle-time=-1"])
        probe = ["pactl", f"--server={room.environment['PULSE_SERVER']}", "get-sink-volume", "air"]
        for _ in range(200):
            if not subprocess.run(probe, capture_output=True, check=False).returncode:
                break
            time.sleep(0.05)
        recording = stack.enter_context((folder / "bus.raw").open("wb"))
        launch(room.client("--record", "--device=bus.monitor", "--latency-msec=10"), stdout=recording)
        while not room.now() and not subprocess.run(probe, capture_output=True, check=False).returncode:
            time.sleep(0.05)
        mono = ["pacat", f"--server={room.environment['PULSE_SERVER']}", "--channels=1", "--rate=48000"]
        if hiss:
            noise = np.random.default_rng(0).normal(0, HISS, 5 * 48_000).astype(np.int16).tobytes()
            player = launch([*mono, "--device=air", "--latency-msec=500"], stdin=subprocess.PIPE)
            _pour(itertools.repeat(noise), player.stdin)
        if echo_db is not None:
            # Not module-loopback: fed back into its own sink, it splits the stream ever finer and soon takes a core.
            leak = launch([*mono, "--record", "--device=leak", "--latency-msec=10"], stdout=subprocess.PIPE)
            player = launch([*mono, "--device=air", "--latency-msec=80"], stdin=subprocess.PIPE)
            _pour(_scaled(leak.stdout, echo_db), player.stdin)
        yield room
