"""A conversation's open turns. Only this gives a turn its outcome, closes an epoch or adds to the history."""

from typing import Any

from fastvoice.announcements import Notice
from fastvoice.dialogue.events import Action, Finished, Publish, Send, Told, UndoTool
from fastvoice.dialogue.following import follow
from fastvoice.dialogue.history import History
from fastvoice.dialogue.turn import ON_THE_FLOOR, Kind, Outcome, Phase, Reply, Silence, Turn
from fastvoice.understanding.context import Context
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.router import Router
from stages.messages import Message
from stages.messages.hearing import Listen, StopFeed
from stages.messages.serving import ReplyOptions
from stages.messages.speaking import Cue
from stages.messages.writing import Exchange
from stages.pipeline.floor import Floor

END_UNHEARD = "the end of the sentence may not have been heard, so nothing was changed"


class Turns:
    def __init__(
        self, conversation: int, floor: Floor, history: History, router: Router, language: RequestLanguage
    ) -> None:
        self.floor = floor
        self.router = router
        self.reply_options = ReplyOptions()
        self.history = history
        self.open: list[Turn] = []  # oldest first
        self.actions: list[Action] = []
        self.now = 0.0
        self.addressed_at = 0.0  # when the user last made themselves known
        self.acknowledged_at = 0.0  # when they last told an alarm to stop
        self.context = Context(conversation)
        self.acted_early: Turn | None = None  # its calls stand only if the silence after it lasts
        self._conversation = conversation
        self._language = language

    def send(self, stage: str, message: Message) -> None:
        message.conversation = self._conversation
        self.actions.append(Send(stage, message))

    def publish(self, event: str, **details: Any) -> None:
        self.actions.append(Publish(event, details))

    def of_kind(self, kind: Kind) -> list[Turn]:
        return [turn for turn in self.open if turn.kind is kind]

    @property
    def on_the_floor(self) -> Turn | None:
        return next((turn for turn in self.open if turn.phase in ON_THE_FLOOR), None)

    @property
    def speech_is_open(self) -> bool:
        return any(turn.phase is Phase.HEARING for turn in self.open)

    @property
    def awaiting_silence(self) -> list[Turn]:
        return [*self.of_kind(Kind.SPOKEN), *filter(None, [self.acted_early])]

    def review_early_calls(self) -> None:
        if not self.acted_early:
            return
        if self.acted_early.silence is Silence.UNHEARD:
            self.undo_early_calls()
        elif self.acted_early.silence is Silence.QUIET and not self.speech_is_open:
            self.acted_early = None

    def undo_early_calls(self) -> None:
        if not (turn := self.acted_early):
            return
        self.acted_early = None
        self.actions += [UndoTool(call) for call in reversed(turn.early_calls)]
        turn.calls = [call for call in turn.calls if not any(call is early for early in turn.early_calls)]
        if turn.silence is Silence.UNHEARD and turn in self.open:
            self.fail(turn, END_UNHEARD)
        elif turn.silence is Silence.UNHEARD:
            self.publish("error", message=END_UNHEARD, turn_lost=True)

    def fail(self, turn: Turn, cause: str) -> None:
        """For a cause that nothing else has reported."""
        if not turn.outcome:
            self.publish("error", message=cause, turn_lost=True)
        self.end(turn, Outcome.FAILED, cause)

    def end(self, turn: Turn, outcome: Outcome, cause: str = "") -> None:
        """Settle the outcome, unless it is settled already, and finish the turn as soon as that is possible."""
        if not turn.outcome:
            turn.outcome = outcome
            turn.cause = cause
        self.floor.close(turn.reply.epoch)
        if turn.user_may_go_on:
            turn.incomplete = turn.outcome is not Outcome.DISMISSED
            turn.reply = Reply()
            turn.enter(Phase.DISCARDING)
        elif turn.reply.report_due:
            turn.enter(Phase.STOPPING)
        elif turn.phase is Phase.FEEDING and not turn.fed:
            self.send("vad", StopFeed())
        elif all(part.phase is Phase.OVER for part in turn.parts):
            self._finish(turn)

    def _finish(self, turn: Turn) -> None:
        turn.enter(Phase.OVER)
        turn.finished_at = self.now
        self.open.remove(turn)
        self.actions.append(Finished(turn))
        if turn.outcome is Outcome.FAILED and turn.utterance and not turn.utterance.recording:
            self.send("audio_out", Cue("error"))
        if turn.is_question:
            self.addressed_at = self.now
        if _acknowledges(turn):
            self.acknowledged_at = self.now
        self.actions += [Told(notice) for notice in _notices_heard(turn)]
        if not turn.forgotten:
            self._remember(turn)
        if self._invites_answer(turn):
            self.send("vad", Listen(cue=False))  # it needs no wake word

    def _invites_answer(self, turn: Turn) -> bool:
        """An offer to go on counts once the user has taken one up. Otherwise a television would keep its turns."""
        chat = turn.reply.plan.chat
        context = self.context
        asked = context.asked or context.asked_again or (context.offered_more and chat and chat.reply)
        return bool(asked and turn.outcome is Outcome.ANSWERED and turn.played.text and not turn.output.path)

    def _remember(self, turn: Turn) -> None:
        """History takes only what was heard."""
        chat = turn.reply.plan.chat
        has_failed = turn.outcome is Outcome.FAILED or turn.reply.broke_off
        if chat and not turn.merged and not has_failed:
            words = turn.played.text.split()[len(turn.reply.opening.split()) :]
            turn.chat_heard = " ".join(words).removesuffix(self._language.say("dialogue.go_on")).strip()
        if chat and turn.chat_heard:
            self.history.exchanges = self.history.without(chat)
            self.history.remember(Exchange(chat.question, f"{chat.reply} {turn.chat_heard}".strip()), self.now)
        if turn.reply.plan.source and turn.outcome is Outcome.ANSWERED and not turn.reply.notices:
            self.history.remember(Exchange(turn.text, turn.played.text), self.now)
        if turn.played.text:
            self.history.keep_fresh(self.now)
        follow(self.context, turn, self.now)


def _acknowledges(turn: Turn) -> bool:
    """Snoozing counts only if it worked."""
    plan = turn.reply.plan
    was_carried_out = len(turn.calls) == len(plan.calls) and all(call.ok for call in turn.calls)
    return plan.acknowledges and turn.is_question and was_carried_out


def _notices_heard(turn: Turn) -> list[Notice]:
    notices = turn.reply.notices
    was_heard = len(turn.played.text.split()) >= sum(len(notice.words.split()) for notice in notices)
    return notices if was_heard or turn.outcome is Outcome.ANSWERED else []
