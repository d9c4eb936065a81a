"""What the last few turns mean for the next one."""

from dataclasses import dataclass

from fastvoice.dialogue.events import Alarm
from fastvoice.dialogue.plan import Plan
from fastvoice.dialogue.turn import Outcome, Turn
from stages.language.meaning import Topic
from stages.messages.writing import Exchange

ANSWER_WITHIN_S = 30  # of a question that the assistant asked
RINGING_FOR_S = 60  # after its last ring, "stop" and "snooze" still mean that alarm
TOPIC_LASTS_TURNS = 3
NEARLY_ALL = 0.8  # of a question's words: people answer over its end


@dataclass
class Context:
    asked: Plan | None = None  # its words were a question, and the last thing said
    question_was_heard: bool = False
    topic: Topic | None = None
    turns_since_topic: int = 0
    ringing: Alarm | None = None
    last_words: str = ""
    unfinished: Exchange | None = None  # the model had more to say
    offered_more: bool = False
    _spoke_at: float = 0
    _rang_at: float = 0

    @property
    def expects_answer(self) -> bool:
        return bool(self.asked or self.offered_more)

    def rang(self, alarm: Alarm, now: float) -> None:
        self.ringing = alarm
        self._rang_at = now

    def age(self, now: float) -> None:
        if now - self._spoke_at > ANSWER_WITHIN_S:
            self.asked = None
            self.offered_more = False
        if now - self._rang_at > RINGING_FOR_S:
            self.ringing = None

    def follow(self, turn: Turn, now: float) -> None:
        reply = turn.reply
        if turn.played.text:
            self._spoke_at = now
            self.last_words = reply.written
            self.asked = reply.plan if reply.plan.asks else None
            words = len(reply.written.split())
            self.question_was_heard = len(turn.played.text.split()) >= min(words - 1, NEARLY_ALL * words)
            self.offered_more = reply.cut_short and turn.outcome is Outcome.ANSWERED
        if turn.is_question and not turn.merged:
            self._follow_question(turn)

    def _follow_question(self, turn: Turn) -> None:
        plan = turn.reply.plan
        self.ringing = None
        if turn.outcome is Outcome.DISMISSED:  # "never mind"
            self.asked = None
            self.offered_more = False
        if plan.topic and (turn.calls or not (plan.calls or plan.proposed)):
            self.topic = plan.topic
            self.turns_since_topic = 0
        elif not self.asked:
            self.turns_since_topic += 1
            self.topic = self.topic if self.turns_since_topic < TOPIC_LASTS_TURNS else None
        if plan.chat and turn.chat_heard:
            has_more = turn.reply.cut_short or turn.outcome is Outcome.INTERRUPTED
            so_far = f"{plan.chat.reply} {turn.chat_heard}".strip()
            self.unfinished = Exchange(plan.chat.question, so_far) if has_more else None
