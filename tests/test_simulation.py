import pytest

from fastvoice.dialogue import events, recovery
from fastvoice.dialogue.replying import Replying
from fastvoice.dialogue.ringer import Ringer
from fastvoice.dialogue.turn import Outcome, Turn
from fastvoice.dialogue.turns import Turns
from stages.stt.transcriber import Transcriber
from tests.simulation.schedule import violation


def violations(count):
    return filter(None, map(violation, range(count)))


def test_no_schedule_loses_mishears_or_repeats_a_turn():
    assert not list(violations(300))


@pytest.mark.parametrize("seed", [6355, 13163, 14199])
def test_a_late_transcript_does_not_let_the_rest_of_its_sentence_act(seed):
    assert not violation(seed)


def overlook(patch, lost_stage):
    depends_on = recovery.depends_on
    patch.setattr(recovery, "depends_on", lambda turn, stage: stage != lost_stage and depends_on(turn, stage))


def transcribe_what_is_left(patch):
    take = Transcriber.take

    def take_anything(self, message):
        if hasattr(message, "offset"):
            message.offset = self._window.length if message.utterance == self._utterance else 0
        take(self, message)

    overlook(patch, "stt")
    patch.setattr(Transcriber, "take", take_anything)


def remove_alarms_when_due(patch):
    come_due = Ringer.come_due

    def remove_at_once(self, due):
        come_due(self, due)
        self._turns.actions += [events.AlarmHeard(alarm) for alarm in due]

    patch.setattr(Ringer, "come_due", remove_at_once)


def wait_for_a_dead_model(patch):
    overlook(patch, "llm")


def retry_after_a_tool(patch):
    patch.setattr(Turn, "worth_retrying", property(lambda turn: turn.outcome is Outcome.FAILED))


def remember_what_was_written(patch):
    played = Replying.played

    def claim_all(self, report):
        if turn := self._answering(report.epoch):
            report.text = turn.reply.written
        played(self, report)

    patch.setattr(Replying, "played", claim_all)


def never_undo(patch):
    patch.setattr(Turns, "undo_early_calls", lambda turns: None)


@pytest.mark.parametrize(
    ("put_back", "symptom"),
    [
        (transcribe_what_is_left, "part of a sentence"),
        (remove_alarms_when_due, "removed unheard"),
        (wait_for_a_dead_model, "hang"),
        (never_undo, "part of a sentence"),
        (retry_after_a_tool, "ran twice"),
        (remember_what_was_written, "the history holds"),
    ],
)
def test_the_simulation_finds_a_fault_that_is_put_back(monkeypatch, put_back, symptom):
    put_back(monkeypatch)
    assert any(symptom in found for found in violations(2000))
