"""One reply's logic, with a scripted model."""

import contextlib
import time

import pytest

from ringbuf import Pool
from stages.floor import Floor, Mark
from stages.llm.answer import Answer
from stages.llm.claims import CANNOT
from stages.messages import Chunk, Timeline, ToolCall, ToolRequest, ToolSpec
from tests.support import settings

TOOLS = {"look": ToolSpec("look", "", {}, changes=False), "act": ToolSpec("act", "", {})}


class Scripted:
    """Each reply is the next step: some text, or a call."""

    def __init__(self, *steps):
        self._steps = list(steps)

    def reply(self, exchange, may_call):
        step = self._steps.pop(0)
        yield from step if isinstance(step, str) else ""
        return step if may_call and isinstance(step, ToolCall) else None


class Run:
    def __init__(self, floor, question, *steps, changes=None):
        self.floor, self.epoch, self.sent = floor, floor.open(), []
        times = Timeline(speech_end=time.monotonic(), pause=time.monotonic())
        self.answer = Answer(self.epoch, question, times, settings(changes), floor, self._receive)
        self._steps = self.answer.by_model(Scripted(*steps), TOOLS)
        floor.note(self.epoch, Mark.CHUNKS_VOICED, 99)

    def _receive(self, _, message):
        self.sent.append(message)
        if isinstance(message, ToolRequest):
            self.answer.tool_result = ToolCall(message.call.name, message.call.arguments, "A result.")

    def advance(self, commit=False):
        if commit:
            self.floor.commit(self.epoch, 0)
        for _ in range(500):
            next(self._steps, None)
        return [message.written if isinstance(message, Chunk) else message.call for message in self.sent]


@pytest.fixture
def floor():
    with contextlib.closing(Pool.create(1 << 16)) as pool:
        yield Floor(pool, pool.allocate(Floor.BYTES))


def test_a_draft_stops_after_its_first_chunk(floor):
    run = Run(floor, "Why?", "First. Second.")
    assert run.advance() == ["First."]
    assert run.advance(commit=True) == ["First.", "Second."]


def test_calls_wait_for_the_commit_and_the_model_says_the_result(floor):
    calls = [ToolCall("look", {"n": n}) for n in range(2)]
    run = Run(floor, "Look twice.", *calls, "I looked.")
    assert run.advance() == []
    assert run.advance(commit=True) == [*calls, "I looked."]


def test_calls_are_limited(floor):
    calls = [ToolCall("look", {"n": n}) for n in range(5)]
    assert Run(floor, "Look.", *calls, changes={"tools.max_calls": 2}).advance(commit=True) == [*calls[:2], "A result."]


def test_a_change_waits_for_a_longer_silence_and_for_the_user(floor):
    run = Run(floor, "Act.", ToolCall("act", {}), "Done.", changes={"tools.act_after_ms": 1500})
    assert run.advance(commit=True) == []
    floor.pause(10)
    time.sleep(1.5)
    assert run.advance() == []
    floor.resume()
    assert run.advance() == [ToolCall("act", {}), "Done."]


def test_no_part_of_a_false_claim_is_spoken(floor):
    assert Run(floor, "Turn up the heating.", "The big old heating is turned up. Enjoy.").advance(commit=True) == [
        CANNOT
    ]
