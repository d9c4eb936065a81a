"""What becomes of the open turns when sound or a stage is lost."""

from fastvoice.dialogue.events import StageLost
from fastvoice.dialogue.hearing import Hearing
from fastvoice.dialogue.turn import Kind, Outcome, Phase, Silence, Turn
from fastvoice.dialogue.turns import Turns
from stages.pipeline.floor import State


def depends_on(turn: Turn, stage: str) -> bool:
    """The stage has work in hand for this turn."""
    being_heard = turn.user_may_go_on or turn.phase is Phase.HEARING
    replying = turn.phase is Phase.REPLYING
    return {
        "vad": being_heard or (turn.phase is Phase.FEEDING and not turn.fed),
        "stt": being_heard,
        "llm": turn.phase is Phase.CHOOSING or (replying and turn.reply.by_model),
        "tts": replying,
        "audio_out": turn.reply.report_due,
    }[stage]


class Recovery:
    def __init__(self, turns: Turns, hearing: Hearing) -> None:
        self._turns = turns
        self._hearing = hearing

    def input_lost(self, cause: str) -> None:
        self._hearing.settle_silence(Silence.UNHEARD)
        for turn in list(self._turns.open):
            if turn.user_may_go_on:
                self._hearing.lose_words(turn)
                self._turns.fail(turn, cause)

    def stage_lost(self, lost: StageLost) -> None:
        turns = self._turns
        cause = f"{lost.stage} {lost.cause}"
        affected = [turn for turn in turns.open if depends_on(turn, lost.stage)]
        turns.publish("error", message=cause, turn_lost=any(not turn.outcome for turn in affected))
        for turn in affected:
            if turn.kind is Kind.SPOKEN and lost.stage in ("vad", "stt"):
                self._hearing.lose_words(turn)
            self._stop_waiting(turn, lost.stage)
            turn.stage_lost = True
            turns.end(turn, Outcome.FAILED, cause)
        if lost.stage == "vad":
            self._hearing.settle_silence(Silence.UNHEARD)
            self._close_ownerless_epochs()
            turns.floor.resume()
        elif lost.stage == "stt" and affected:
            for epoch in turns.floor.epochs(State.DRAFT):  # or the VAD would wait for their transcripts
                turns.floor.drop(epoch)

    def halted(self, cause: str) -> None:
        for turn in reversed(list(self._turns.open)):  # a recording's parts before the recording
            self._stop_waiting(turn, "vad")
            self._stop_waiting(turn, "audio_out")
            self._turns.end(turn, Outcome.FAILED, cause)
        self._close_ownerless_epochs()

    def _stop_waiting(self, turn: Turn, stage: str) -> None:
        """For the reports that this stage owed."""
        if stage == "vad":
            turn.ended_at = turn.ended_at or self._turns.now
            turn.fed = True
        elif stage == "audio_out":
            turn.reply.report_due = False

    def _close_ownerless_epochs(self) -> None:
        owned = {turn.reply.epoch for turn in self._turns.open}
        for epoch in set(self._turns.floor.epochs()) - owned:
            self._turns.floor.close(epoch)
