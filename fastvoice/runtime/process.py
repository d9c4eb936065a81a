"""One stage's process: start it, tell a hang from hard work, and decide when to try again."""

import contextlib
import os
import signal
import subprocess
import sys
from typing import Literal

import msgspec
import psutil

from fastvoice.runtime.retrying import retry_s
from stages.pipeline.wiring import Launch, Vitals
from stages.support.errors import FastVoiceError

BACKOFF_S = (0, 0.25, 0.5, 1, 2, 4)  # one more failure in a row is a crash loop
HEALTHY_AFTER_S = 60
# How long a stage may miss heartbeats: when stopped, when using no CPU (a GPU call looks like
# that), and when computing.
FROZEN_S, ASLEEP_S, BUSY_S = 2.5, 10, 300
ENVIRONMENT = {
    # For a llama.cpp built with OpenMP: its threads stay awake between two operations, and sleep between two reads.
    "GOMP_SPINCOUNT": "30000",
    "HF_HUB_OFFLINE": "1",
    "MALLOC_ARENA_MAX": "2",
    "OMP_WAIT_POLICY": "PASSIVE",
    "OPENBLAS_NUM_THREADS": "1",  # its idle threads spin
    "TOKENIZERS_PARALLELISM": "false",
}

StageState = Literal["starting", "ready", "restarting", "failed"]


class StageProcess:
    def __init__(self, launch: Launch, vitals: Vitals) -> None:
        self.name, self._launch, self._vitals = launch.stage, launch, vitals
        self.state: StageState = "starting"
        self.restarts = 0
        self.failure: FastVoiceError | None = None  # why it is down; it stays while a new process is being tried
        self.refusal: FastVoiceError | None = None  # why the latest process could not start
        self._crashes = self._retries = 0  # in a row
        self.start_at = 0.0
        self.child: subprocess.Popen[bytes] | None = None
        self.output_fd = -1
        self._started_at, self._beats, self._cpu_s = 0.0, -1, 0.0

    def start(self, now: float) -> None:
        self.refusal = None
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "stages", self.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            pass_fds=self._launch.layout.descriptors(),
            env=os.environ | ENVIRONMENT,
        )
        assert self.child.stdin and self.child.stdout
        self.output_fd = self.child.stdout.fileno()
        os.set_blocking(self.output_fd, False)
        launch = msgspec.msgpack.encode(self._launch)
        with contextlib.suppress(BrokenPipeError):
            self.child.stdin.write(len(launch).to_bytes(4, "little") + launch)
        self._output = b""
        self._started_at, self._beats, self._cpu_s = now, -1, 0.0
        self.forgive_silence(now)

    def read_output(self) -> bool:
        """Keep the last of what it printed, to explain a crash. False once it has closed."""
        with contextlib.suppress(BlockingIOError):
            while part := os.read(self.output_fd, 1 << 16):
                self._output = (self._output + part)[-4096:]
            return False
        return True

    def forgive_silence(self, now: float) -> None:
        self._beat_at = self._worked_at = now

    def fault(self, now: float) -> str:
        """Why the process must be replaced, or nothing."""
        assert self.child
        if (status := self.child.poll()) is not None:
            self.read_output()
            last_line = self._output.decode(errors="replace").strip().rpartition("\n")[2][:300]
            return f"was killed ({signal.strsignal(-status)})" if status < 0 else f"crashed: {last_line}"
        if (beats := self._vitals.beats.load()) != self._beats:
            self._beats = beats
            self.forgive_silence(now)
            if now - self._started_at > HEALTHY_AFTER_S:
                self.reset_backoff()
        return self._hang(now) if now - self._beat_at > FROZEN_S else ""

    def _hang(self, now: float) -> str:
        assert self.child
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self.child.pid)
            if process.status() == psutil.STATUS_STOPPED:
                return "was frozen"
            # An audio callback uses a little CPU even while the rest of its process hangs.
            if (cpu_s := sum(process.cpu_times()[:2])) > self._cpu_s + 0.5:
                self._cpu_s, self._worked_at = cpu_s, now
        asleep_s = ASLEEP_S if self.state == "ready" else BUSY_S  # loading may wait on a disk
        return "hung" if now - self._worked_at > asleep_s or now - self._beat_at > BUSY_S else ""

    def kill(self) -> None:
        if self.child and self.child.stdin and self.child.stdout:
            self.child.kill()
            self.child.wait()
            self.child.stdin.close()
            self.child.stdout.close()
        self.child = None

    def become_ready(self) -> None:
        self.state = "ready"
        self.failure = None

    def reset_backoff(self) -> None:
        if not self.failure:
            self._crashes = self._retries = 0

    def schedule_restart(self, cause: str, now: float) -> None:
        """Soon after a crash. A stage that cannot start, or keeps crashing, has failed, and is tried less often."""
        self.restarts += 1
        if self.refusal or self.failure or self._crashes == len(BACKOFF_S):
            self.state = "failed"
            self.failure = self.refusal or FastVoiceError(f"{self.name} keeps failing; it last {cause}")
            self.start_at = now + retry_s(self.failure, self._retries)
            self._retries += 1
        else:
            self.state = "restarting"
            self.start_at = now + BACKOFF_S[self._crashes]
            self._crashes += 1
