"""Keep the model and the voice ahead of the user. What is prepared here is only a guess, and is never played."""

from fastvoice.dialogue.events import LookUp
from fastvoice.dialogue.turn import Phase, Turn
from fastvoice.dialogue.turns import Turns
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.plan import Plan
from stages.messages.speaking import Prevoice
from stages.messages.writing import Exchange, Read
from stages.pipeline.floor import Mark
from stages.support.settings import Settings
from stages.text.chunker import Chunker


class Anticipating:
    def __init__(self, turns: Turns, settings: Settings, language: RequestLanguage) -> None:
        self._turns = turns
        self._settings = settings
        self._language = language
        self._drafts = settings.turn.draft_ahead and settings.turn.speculate
        self._known: tuple[list[Exchange], str, int] | None = None  # the history, question and epoch last acted on

    def forget(self) -> None:
        """A new process knows nothing, and new instructions change everything."""
        self._known = None

    def advance(self) -> None:
        turns = self._turns
        speaker = turns.on_the_floor
        asking = next((turn for turn in turns.open if turn.user_may_go_on and turn.text), None)
        if speaker and speaker.reply.by_model:
            self._known = turns.history.exchanges, speaker.text, 0
        elif asking and not asking.outcome and speaker in (None, asking):
            if self._is_news(asking.text, asking.reply.epoch):
                self._anticipate(asking)
        elif not any(turn.text for turn in turns.open) and self._is_news("", 0):
            turns.send("llm", Read(turns.history.exchanges, instructions=turns.reply_options.instructions))

    def _is_news(self, question: str, epoch: int) -> bool:
        before = self._known
        self._known = self._turns.history.exchanges, question, epoch
        return self._known != before

    def _anticipate(self, turn: Turn) -> None:
        turns = self._turns
        history = turns.history.exchanges
        epoch = turn.reply.epoch
        drafts = self._drafts and not turns.reply_options.dictation
        is_routed = bool(epoch) and not turns.reply_options.dictation
        plan = turn.reply.plan if is_routed else turns.router.route(turn.text, turns.context, history)
        if epoch and (plan.is_whole_command or plan.lacks_a_value):
            turns.floor.note(epoch, Mark.WHOLE_COMMAND, plan.is_whole_command)
            turns.floor.note(epoch, Mark.Q_END, plan.is_whole_command)  # surer than the model could be, and sooner
        elif not self._ends_without_q_end(turn):
            draft = drafts and plan.is_only_chat and (not epoch or bool(plan.query))  # lest no source answers
            instructions = turns.reply_options.instructions
            turns.send("llm", Read(history, turn.text, epoch, draft, instructions, turns.history.recent_replies))
        if drafts and not epoch and plan.query and plan.query.has_a_source(self._settings.knowledge):
            turns.actions.append(LookUp(0, plan.query))
        if drafts and turn.phase is not Phase.REPLYING and turn.output.speed == 1:
            self._prevoice(plan)

    def _ends_without_q_end(self, turn: Turn) -> bool:
        """Its fixed words are being voiced, which the model would only slow down."""
        recogniser_has_judged = self._turns.floor.noted(turn.reply.epoch, Mark.CLOSING) is not None
        return turn.phase is Phase.REPLYING and recogniser_has_judged and self._settings.turn.rule == "combined"

    def _prevoice(self, plan: Plan) -> None:
        words = self._turns.router.foresee(plan.calls[0], self._turns.context) if plan.calls else plan.words
        if phrases := Chunker(self._settings.tts, self._language).split(words):
            self._turns.send("tts", Prevoice(phrases[0].spoken))
