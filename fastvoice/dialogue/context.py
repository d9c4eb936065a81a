"""What the last few turns mean for the next one."""

from dataclasses import dataclass, replace

from fastvoice.announcements import Alarm
from fastvoice.dialogue.plan import Plan
from fastvoice.dialogue.turn import Outcome, Turn
from stages.language.meaning import Topic
from stages.messages import LOCAL
from stages.messages.writing import Exchange, ToolCall

ANSWER_WITHIN_S = 30  # of a question that the assistant asked
RINGING_FOR_S = 60  # after its last ring, "stop" and "snooze" still mean that alarm
TOPIC_LASTS_TURNS = 3
KEYED_TOPICS = ("timer", "alarm", "reminder", "note")
NEARLY_ALL = 0.8  # of a question's words: people answer over its end


@dataclass
class Context:
    conversation: int = LOCAL
    asked: Plan | None = None  # its words were a question, and the last thing said
    question_was_heard: bool = False
    topic: Topic | None = None
    turns_since_topic: int = 0
    after_question: bool = False  # the user's last words were one
    just_changed: bool = False  # they changed what the topic names
    last_change_was_outside: bool = False  # by a tool that is not built in
    ringing: Alarm | None = None  # or it has just rung
    was_silenced: bool = False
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
        self.was_silenced = False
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
            unheard = len(reply.written.split()) - len(turn.played.text.split())
            self.question_was_heard = unheard <= max(1, (1 - NEARLY_ALL) * len(reply.plan.words.split()))
            self.offered_more = reply.cut_short and turn.outcome is Outcome.ANSWERED
        if turn.is_question and not turn.merged:
            self._follow_question(turn)

    def _follow_question(self, turn: Turn) -> None:
        plan = turn.reply.plan
        self.after_question = plan.inquires
        self.just_changed = any(call.change for call in turn.calls)
        if self.just_changed:
            self.last_change_was_outside = False
        if self.was_silenced and not plan.acknowledges:
            self.ringing = None
        if turn.outcome is Outcome.DISMISSED:  # "never mind"
            self.asked = None
            self.offered_more = False
        if plan.topic and (turn.calls or not (plan.calls or plan.proposed)):
            self.topic = _pinned(plan.topic, turn.calls)
            self.turns_since_topic = 0
        elif not self.asked:
            self.turns_since_topic += 1
            self.topic = self.topic if self.turns_since_topic < TOPIC_LASTS_TURNS else None
        if plan.chat and turn.chat_heard:
            has_more = turn.reply.cut_short or turn.outcome is Outcome.INTERRUPTED
            so_far = f"{plan.chat.reply} {turn.chat_heard}".strip()
            self.unfinished = Exchange(plan.chat.question, so_far) if has_more else None


def _pinned(topic: Topic, calls: list[ToolCall]) -> Topic:
    """To the very entries that were spoken of, whatever other conversations do afterwards."""
    if topic.kind not in KEYED_TOPICS or not calls:
        return topic
    keys = [key for call in calls if call.name == calls[-1].name for key in call.about]
    return replace(topic, things=({"keys": keys or [""]},))  # no entry has that key
