"""A recording as a turn: it is fed to the VAD, and ends as the turns that were heard in it do."""

import itertools

from msgspec.structs import replace

from fastvoice.dialogue.turn import Kind, Outcome, Phase, Turn
from fastvoice.dialogue.turns import Turns
from stages.messages.hearing import Feed


class Feeding:
    def __init__(self, turns: Turns) -> None:
        self._turns = turns
        self._numbers = itertools.count(1)

    def begin(self, turn: Turn) -> None:
        turn.enter(Phase.FEEDING)
        turn.recording = next(self._numbers)
        self._turns.send("vad", Feed(turn.samples, turn.recording))
        turn.samples = b""

    def fed(self, recording: int) -> None:
        for turn in self._turns.of_kind(Kind.RECORDING):
            turn.fed |= turn.recording == recording

    def advance(self) -> None:
        for turn in self._turns.of_kind(Kind.RECORDING):
            if turn.phase is Phase.FEEDING:
                self._follow_parts(turn)

    def _follow_parts(self, turn: Turn) -> None:
        failed = next((part for part in turn.parts if part.outcome is Outcome.FAILED), None)
        if failed and not turn.outcome:
            turn.stage_lost = failed.stage_lost
            self._turns.end(turn, Outcome.FAILED, failed.cause)
            if turn.phase is Phase.OVER:
                return
        open_parts = [part for part in turn.parts if part.phase is not Phase.OVER]
        if any(part.outcome is Outcome.ANSWERED for part in turn.parts):
            turn.output = replace(turn.output, append=True)
        for part in open_parts:
            part.output = turn.output
            if turn.outcome and not part.outcome:
                self._turns.end(part, Outcome.INTERRUPTED)
        if turn.fed and all(part.phase is Phase.OVER for part in turn.parts):
            outcomes = [part.outcome for part in turn.parts if part.text and part.outcome]
            self._turns.end(turn, outcomes[-1] if outcomes else Outcome.DISMISSED)
