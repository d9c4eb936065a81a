import dataclasses

import pytest

from fastvoice import skills
from fastvoice.dialogue import events, recovery
from fastvoice.dialogue.replying import Replying
from fastvoice.dialogue.ringer import Ringer
from fastvoice.dialogue.turn import Outcome, Turn
from fastvoice.dialogue.turns import Turns
from fastvoice.skills import history
from fastvoice.skills.alarms.selection import Selection
from fastvoice.skills.announcer import Announcer
from fastvoice.skills.notes import tools as notes
from stages.stt.transcriber import Transcriber
from stages.vad.gate import Gate
from tests.simulation.schedule import violation


def violations(count):
    return filter(None, map(violation, range(count)))


def test_no_schedule_loses_mishears_or_repeats_a_turn():
    assert not list(violations(300))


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

    def remove_at_once(self, due, has_voice):
        come_due(self, due, has_voice)
        self._turns.actions += [events.RingingEnded(alarm, heard=True) for alarm in due]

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


def wake_at_each_ring(patch):
    patch.setattr(Gate, "ring", Gate.wake)


def delete_unasked(patch):
    patch.setattr(notes, "ask_to_delete", lambda *_: "")
    patch.setattr(skills, "ask_to_delete", lambda *_: "")


def keep_no_history(patch):
    patch.setattr(history, "MOST_CHANGES", -100)


def take_it_for_any(patch):
    among = Selection.among
    patch.setattr(Selection, "among", lambda self, state: among(dataclasses.replace(self, keys=(), latest=True), state))


def take_ringing_out_for_hearing(patch):
    end_ringing = Announcer.end_ringing
    patch.setattr(Announcer, "end_ringing", lambda self, alarm, heard: end_ringing(self, alarm, heard=True))


@pytest.mark.parametrize(
    ("put_back", "symptom"),
    [
        (transcribe_what_is_left, "part of a sentence"),
        (remove_alarms_when_due, "removed unheard"),
        (wait_for_a_dead_model, "hang"),
        (never_undo, "part of a sentence"),
        (retry_after_a_tool, "ran twice"),
        (wake_at_each_ring, "stray speech"),
        (delete_unasked, "without a yes"),
        (keep_no_history, "cannot be brought back"),
        (take_it_for_any, "another conversation's"),
        (take_ringing_out_for_hearing, "removed unheard"),
        (remember_what_was_written, "the history holds"),
    ],
)
def test_the_simulation_finds_a_fault_that_is_put_back(monkeypatch, put_back, symptom):
    put_back(monkeypatch)
    assert any(symptom in found for found in violations(2000))
