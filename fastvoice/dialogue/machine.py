"""One conversation's dialogue: `handle(event, now)` returns the actions that follow."""

from fastvoice.dialogue import events
from fastvoice.dialogue.anticipating import Anticipating
from fastvoice.dialogue.events import Action, Event
from fastvoice.dialogue.feeding import Feeding
from fastvoice.dialogue.hearing import Hearing
from fastvoice.dialogue.history import History
from fastvoice.dialogue.recovery import Recovery
from fastvoice.dialogue.replying import Replying
from fastvoice.dialogue.ringer import Ringer
from fastvoice.dialogue.turn import Kind, Outcome, Phase, Silence, Turn
from fastvoice.dialogue.turns import Turns
from fastvoice.understanding.context import Context
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.router import Router
from stages.messages.hearing import Began, Ended, Fed, InputLost, Quiet, Transcript, Woke
from stages.messages.serving import Adapt, Amend, Recall
from stages.messages.speaking import Played
from stages.messages.writing import Chose, Wrote
from stages.pipeline.floor import Floor
from stages.support.settings import Settings


class Dialogue:
    def __init__(
        self, conversation: int, floor: Floor, router: Router, settings: Settings, language: RequestLanguage
    ) -> None:
        self.history = History(settings.llm, language)
        self._speculates = settings.turn.speculate
        self._turns = Turns(conversation, floor, self.history, router, language)
        self._hearing = Hearing(self._turns, settings, language)
        self._replying = Replying(self._turns, settings, language)
        self._feeding = Feeding(self._turns)
        self._ringer = Ringer(self._turns)
        self._recovery = Recovery(self._turns, self._hearing)
        self._anticipating = Anticipating(self._turns, settings, language)

    @property
    def open_turns(self) -> list[Turn]:
        return self._turns.open

    @property
    def context(self) -> Context:
        return self._turns.context

    def use_router(self, router: Router) -> None:
        self._turns.router = router

    def handle(self, event: Event, now: float) -> list[Action]:
        self._turns.now = now
        self._turns.context.age(now)
        self._hearing.forget_dropped_drafts()
        self._dispatch(event)
        self._advance()
        actions = self._turns.actions
        self._turns.actions = []
        return actions

    def _dispatch(self, event: Event) -> None:
        match event:
            case Began():
                self._hearing.began(event.utterance)
            case Transcript():
                self._hearing.transcribed(event)
            case Ended():
                self._hearing.ended(event)
            case Quiet():
                self._hearing.settle_silence(Silence.QUIET)
            case Woke():
                self._interrupt()
                self._hearing.start_new_sentence()
                self._turns.publish("wake")
            case Fed():
                self._feeding.fed(event.recording)
            case Wrote():
                self._replying.wrote(event)
            case Chose():
                self._replying.chose(event)
            case Played():
                self._replying.played(event)
            case events.ToolFinished():
                self._replying.tool_finished(event)
            case events.Consulted():
                self._replying.consulted(event)
            case events.LookedUp():
                self._replying.looked_up(event)
            case events.Requested():
                event.turn.arrived_at = self._turns.now
                self._turns.open.append(event.turn)
            case events.Interrupt():
                if event.acknowledges and self._is_meant_for_alarm(event.only):
                    self._turns.acknowledged_at = self._turns.now
                self._interrupt(event.only)
            case events.Reset():
                self._reset()
            case events.Tick():
                if self.history.has_expired(self._turns.now, event.slept_s):
                    self._forget()
                if event.due is not None:
                    self._ringer.come_due(event.due, event.has_voice)
            case Adapt():
                self._turns.reply_options = event.reply_options
                self._anticipating.forget()
            case Recall():
                self.history.remember(event.exchange, self._turns.now)
            case Amend():
                self.history.amend(event.sent, event.heard)
            case InputLost():
                self._recovery.input_lost(event.cause)
            case events.StageLost():
                self._recovery.stage_lost(event)
                self._anticipating.forget()
            case events.Halted():
                self._recovery.halted(event.cause)

    def _advance(self) -> None:
        """One turn's end can start the next, so go round until nothing changes."""
        before = None
        while before != self._phases():
            before = self._phases()
            self._feeding.advance()
            self._ringer.advance()
            self._give_the_floor()
            self._turns.review_early_calls()
            self._replying.act_if_safe()
        self._anticipating.advance()

    def _phases(self) -> list[tuple[Turn, Phase]]:
        return [(turn, turn.phase) for turn in self._turns.open]

    def _under_way(self) -> list[Turn]:
        """Neither requests that are still queued, nor speech that is still going on."""
        queued = self._queued()
        return [turn for turn in self._turns.open if turn not in queued and not turn.user_may_go_on]

    def _queued(self) -> list[Turn]:
        return [turn for turn in self._turns.open if turn.phase is Phase.WAITING and turn.kind is not Kind.SPOKEN]

    def _is_meant_for_alarm(self, cancelled: Turn | None) -> bool:
        """A client also cancels a ring by itself, when anyone at all speaks over it."""
        return not cancelled or (self._ringer.is_ring(cancelled) and not self._turns.of_kind(Kind.SPOKEN))

    def _interrupt(self, only: Turn | None = None) -> None:
        self._turns.addressed_at = self._turns.now
        for turn in self._under_way():
            if only and turn is not only:
                continue
            if turn.phase is Phase.HEARING:  # its transcript will come too late
                self._hearing.lose_words(turn)
            self._turns.end(turn, Outcome.INTERRUPTED)

    def _reset(self) -> None:
        for turn in self._under_way():
            turn.forgotten = True
        self._interrupt()
        self._forget()

    def _forget(self) -> None:
        self._turns.context = Context(self._turns.context.conversation)
        self.history.clear()

    def _give_the_floor(self) -> None:
        """Speech goes first. Requests follow in the order that they came."""
        speaker = self._turns.on_the_floor
        for turn in self._turns.of_kind(Kind.SPOKEN):
            if turn.phase is not Phase.WAITING:
                continue
            if self._turns.reply_options.dictation:
                if turn.ended_at:
                    self._turns.end(turn, Outcome.DISMISSED)
            elif not speaker and (self._speculates or turn.ended_at):
                self._replying.begin(turn)
                return
        if not (queued := self._queued()):
            return
        request = queued[0]
        others = [turn for turn in self._turns.open if turn not in queued]
        if not others:
            (self._feeding if request.kind is Kind.RECORDING else self._replying).begin(request)
        elif speaker and others == [speaker] and self._may_cut_in(request, speaker):
            self._turns.end(speaker, Outcome.INTERRUPTED)

    def _may_cut_in(self, request: Turn, speaker: Turn) -> bool:
        answers_speech = speaker.kind is Kind.SPOKEN and speaker.phase is Phase.REPLYING and speaker.ended_at > 0
        return answers_speech and self._turns.now - request.arrived_at >= request.patience_s
