"""Time any assistant from outside: play it clips in the virtual room, and listen for the first sound of each answer."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bench import Bench, Experiment, Row
from benchmarks.clips import Clip
from benchmarks.figures import column
from benchmarks.virtual_room import MARKER, Room, virtual_room
from fastvoice import config
from stages.sound.audio import RATE_HZ
from stages.support.errors import BadInput, FastVoiceError

OURS = "fastvoice"
ANSWER_WITHIN_S, LONGEST_ANSWER_S = 10, 60
OVER_AFTER_S = 2  # of silence
NEW_SOUND_AFTER_S = 0.25
SHORTEST_ANSWER_S = 0.15  # less is a cue
WARM_UP_TRIES = 20


@contextlib.contextmanager
def _running(command: list[str], room: Room, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    with log.open("wb") as output:
        try:
            process = subprocess.Popen(
                command,
                env=os.environ | room.environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            raise BadInput(f"cannot run {command[0]}: {error.strerror}") from error
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _hear_out(room: Room, start: int) -> None:
    asked_s = (room.now() - start) / RATE_HZ
    while (now_s := (room.now() - start) / RATE_HZ) < asked_s + LONGEST_ANSWER_S:
        last_s = room.sounds(start).max(initial=0)
        if now_s > (last_s + OVER_AFTER_S if last_s > asked_s else asked_s + ANSWER_WITHIN_S):
            return
        time.sleep(0.5)


def timed(sounds_s: np.ndarray, speech_end_s: float) -> Row:
    """Sound that only runs on from before the end of speech is no answer."""
    talked_over = bool(len(sounds_s) and sounds_s[0] < speech_end_s)
    starts_s = sounds_s[np.diff(sounds_s, prepend=-np.inf) > NEW_SOUND_AFTER_S]
    first_s = starts_s[starts_s >= speech_end_s].min(initial=np.inf)
    unanswered = bool(sounds_s.max(initial=0) - first_s < SHORTEST_ANSWER_S)
    in_room_ms = None if unanswered or talked_over else 1000 * float(first_s - speech_end_s)
    return {"in_room_ms": in_room_ms, "unanswered": unanswered, "talked_over": talked_over}


def take_turn(room: Room, clip: Clip) -> Row:
    start = room.now()
    room.play(clip.samples, speech=slice(int(clip.speech_end_s * RATE_HZ)))
    _hear_out(room, start)
    speech_end_s = np.flatnonzero(room.since(start)[:, MARKER] > 0.25)[-1] / RATE_HZ
    return {"clip": clip.name, **timed(room.sounds(start), speech_end_s)}


def _own_report(lines: list[str], clip: Clip) -> Row:
    """The room hears only sound. What was heard and said comes from fastvoice's own events."""
    events = [json.loads(line) for line in lines if line.startswith("{")]
    if not (turns := [event for event in events if event["event"] == "turn"]):
        return {}
    last = turns[-1]
    return {
        **{key: last[key] for key in ("transcript", "reply", "draft_kept", "underruns")},
        **(last["latency_ms"] or {}),
        "interrupted": any(turn["interrupted"] for turn in turns),
        "right": clip.is_answered_by(last["reply"]),
    }


def _warm_up(room: Room, process: subprocess.Popen[bytes], clip: Clip, log: Path) -> None:
    for _ in range(WARM_UP_TRIES):
        if process.poll() is not None:
            break
        if not take_turn(room, clip)["unanswered"]:
            return
    raise FastVoiceError(f"the assistant never answered; its output is in {log}")


async def _meter(bench: Bench) -> None:
    options = bench.options
    settings = {"profile": options.profile, "tools.enabled": False}
    settings |= config.flatten(config.parse_assignments(options.set))
    flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    commands = {OURS: [sys.executable, "-m", "fastvoice", "talk", "--json", *flags]}
    commands |= {f"peer {number}": shlex.split(command) for number, command in enumerate(options.peer or [], 1)}
    clips = bench.clips
    for name, run, rows in bench.trials(commands):
        log = options.out / f"meter-{name}-{run}.log"
        with virtual_room(options.echo_db, hiss=True) as room, _running(commands[name], room, log) as process:
            _warm_up(room, process, clips[-1], log)
            with log.open(errors="replace") as output:
                output.read()
                for clip in clips:
                    row = take_turn(room, clip)
                    rows.append(row | _own_report(output.readlines(), clip) if name == OURS else row)


def _ratios(rows: list[Row]) -> list[str]:
    lines = []
    ours = column(rows, OURS, "in_room_ms")
    for peer in sorted({row["variant"] for row in rows} - {OURS}):
        if ours and (theirs := column(rows, peer, "in_room_ms")):
            p50, p90 = np.percentile(ours, [50, 90]) / np.percentile(theirs, [50, 90])
            lines.append(f"Against {peer}: {p50:.2f} times at the median, and {p90:.2f} at the 90th percentile")
    return lines


EXPERIMENTS = {
    "meter": Experiment(
        "From the last sound of speech to the first of the answer, timed from outside",
        _meter,
        ("in_room_ms",),
        means=("unanswered", "talked_over", "interrupted", "right", "draft_kept"),
        conclude=_ratios,
    ),
}
