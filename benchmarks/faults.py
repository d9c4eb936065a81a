"""Kill or freeze a stage while somebody speaks to the real daemon, then ask it something else."""

import contextlib
import os
import random
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.acoustics import occupied_room, turns
from benchmarks.bench import Bench, Experiment, Row
from benchmarks.endurance import footprint, until
from benchmarks.virtual_room import Room
from fastvoice import Client
from fastvoice.gateways.control.client import Stage
from fastvoice.skills.timers.tools import TIMERS
from fastvoice.storage.files import Files
from stages.pipeline.wiring import STAGES
from stages.sound.audio import RATE_HZ, Samples
from stages.text.words import words

STANDING_TIMER_S = 20 * 3600
# Each sentence with the timers that it may add. Half of either of the first two would do something else.
SENTENCES = [
    ("Please do not | cancel the timer.", []),
    ("Set a timer for three hours | and ten minutes.", [11_400]),
    ("What is the capital of Spain?", []),
]
PAUSE_S = 0.3
NEXT_QUESTION = "What is the capital of France?"
REPLY_S = 1.5  # a fault can come this long after the sentence
OUTCOME_WITHIN_S = 8
NEW_SENTENCE_AFTER_S = 1.3  # of silence; anything sooner may belong to the last one


class Ordeal:
    def __init__(
        self, room: Room, client: Client, events: list[Row], speak: Callable[[str, float], Samples], answer: Path
    ) -> None:
        self._room = room
        self._client = client
        self._events = events
        self._answer = answer
        self.sentences = [speak(text, PAUSE_S) for text, _ in SENTENCES]
        self._next_question = speak(NEXT_QUESTION, 0)
        self._set_the_stage()

    def inflict(self, name: str, number: signal.Signals, sentence: int, at_s: float) -> Row:
        """Nothing is interrupted or reset between the fault and the checks."""
        self._events.clear()
        stage = next(stage for stage in self._client.status()["stages"] if stage["name"] == name)
        assert stage["pid"]
        with ThreadPoolExecutor() as background:
            background.submit(self._room.play, self.sentences[sentence])
            spoken_at = time.monotonic() + len(self.sentences[sentence]) / RATE_HZ
            time.sleep(at_s)
            os.kill(stage["pid"], number)
            struck = time.monotonic()
            until(lambda: self._has_replaced(stage))
            ready_s = time.monotonic() - struck
        self._wait_for_outcome(spoken_at + OUTCOME_WITHIN_S)
        self._wait_for_silence()
        row: Row = {"stage": name, "signal": number.name, "sentence": sentence, "at_s": at_s, "ready_s": ready_s}
        row["turn_lost"] = self._turn_lost()
        row["answered"] = self._answers_next_question()
        row["turns"] = [(turn["transcript"], turn["reply"]) for turn in turns(self._events)]
        running = [timer.seconds for timer in Files().read(TIMERS)]
        row["harmed"] = running not in ([STANDING_TIMER_S], [STANDING_TIMER_S, *SENTENCES[sentence][1]])
        if running != [STANDING_TIMER_S]:
            self._set_the_stage()
        return row

    def footprint(self) -> Row:
        self._client.say("Hi.")  # so that the speaker is open each time
        return footprint(self._client)

    def _has_replaced(self, stage: Stage) -> bool:
        status = self._client.status()
        if status["cause"]:
            raise RuntimeError(f"the daemon failed: {status['cause']}")
        return status["state"] == "ready" and stage not in status["stages"]

    def _set_the_stage(self) -> None:
        Files().write(TIMERS, [])
        self._client.ask(f"Set a timer for {STANDING_TIMER_S} seconds.", out=self._answer)

    def _wait_for_outcome(self, deadline: float) -> None:
        """As a person would. If the VAD was down throughout, none comes."""
        with contextlib.suppress(TimeoutError):
            until(lambda: turns(self._events) or self._turn_lost(), deadline - time.monotonic())

    def _turn_lost(self) -> bool:
        return any(event.get("turn_lost") for event in self._events)

    def _wait_for_silence(self) -> None:
        def silent() -> bool:
            return not (abs(self._room.since(self._room.now() - int(NEW_SENTENCE_AFTER_S * RATE_HZ))) > 0.01).any()

        until(silent)

    def _answers_next_question(self) -> bool:
        def answered() -> bool:
            return any(
                turn["reply"] and not turn["interrupted"] and words(turn["transcript"])[-1:] == ["france"]
                for turn in turns(self._events)
            )

        start = self._room.now()
        self._room.play(self._next_question)
        with contextlib.suppress(TimeoutError):
            until(answered, 15)
        return answered() and len(self._room.sounds(start)) > 0


async def _faults(bench: Bench) -> None:
    settings = bench.flags({"llm.max_tokens": 12, "llm.history_turns": 1, "tools.enabled": True})
    batches = [f"batch {number}" for number in range(1 if bench.options.quick else 10)]
    with occupied_room(settings, echo_db=None) as (room, client, events):
        ordeal = Ordeal(room, client, events, lambda *said: bench.speak(*said).samples, bench.scratch / "answer.wav")
        before = ordeal.footprint()
        for name, _, rows in bench.trials(batches, runs=1):
            chance = random.Random(name)
            for _ in range(20):
                sentence = chance.randrange(len(SENTENCES))
                at_s = chance.uniform(0, len(ordeal.sentences[sentence]) / RATE_HZ + REPLY_S)
                number = chance.choice([signal.SIGKILL, signal.SIGSTOP])
                rows.append(ordeal.inflict(chance.choice(list(STAGES)), number, sentence, at_s))
            rows[-1] |= {"before": before, "after": ordeal.footprint()}


def _findings(rows: list[Row]) -> list[str]:
    def slowest_s(name: str) -> float:
        return max((row["ready_s"] for row in rows if row["signal"] == name), default=0)

    return [
        f"the next question was answered after {sum(row['answered'] for row in rows)} of {len(rows)} faults",
        f"{sum(row['harmed'] for row in rows)} acted on half a sentence, or twice",
        f"{sum(row['turn_lost'] for row in rows)} cost the turn in flight, and said so",
        *(f"slowest recovery from {name}: {slowest_s(name):.1f} s" for name in ("SIGKILL", "SIGSTOP")),
        *(f"{key}: {was:.0f} before, {rows[-1]['after'][key]:.0f} after" for key, was in rows[-1]["before"].items()),
    ]


EXPERIMENTS = {
    "faults": Experiment(
        "Killed and frozen stages", _faults, ("ready_s",), means=("answered", "harmed"), conclude=_findings
    ),
}
