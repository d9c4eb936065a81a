"""Carry out the plan of the turn that has the floor: its tools first, then its words."""

from msgspec.structs import replace

from fastvoice.dialogue.events import RunTool, ToolFinished
from fastvoice.dialogue.plan import Plan
from fastvoice.dialogue.routing import Router
from fastvoice.dialogue.turn import Kind, Outcome, Phase, Reply, Silence, Turn
from fastvoice.dialogue.turns import Turns
from stages.language import Language
from stages.messages import Timeline
from stages.messages.speaking import Chunk, End, Play, Played
from stages.messages.writing import Chose, Exchange, ToolCall, Write, Wrote
from stages.settings import Settings
from stages.tts.chunker import Chunker

ANSWER_WITHIN_S = 30  # of a question that the assistant asked
END_UNHEARD = "the end of the sentence may not have been heard, so nothing was changed"


class Replying:
    def __init__(self, turns: Turns, router: Router, settings: Settings, language: Language) -> None:
        self._turns = turns
        self._router = router
        self._settings = settings
        self._language = language
        self._running: list[ToolCall] = []

    def begin(self, turn: Turn) -> None:
        turns = self._turns
        if turn.kind is not Kind.SPOKEN:
            turn.reply = Reply(turns.floor.open(), Timeline(speech_end=turns.now))
            turns.floor.commit(turn.reply.epoch, due=turns.now)
        if turn.kind is Kind.ANNOUNCEMENT:
            self._follow(turn, Plan(words=turn.text))
            return
        if turns.asked and turns.now - turns.asked.at > ANSWER_WITHIN_S:
            turns.asked = None
        self._follow(turn, self._router.route(turn.text, turns.asked))

    def act_if_safe(self) -> None:
        """No tool runs while the user may still be speaking, and none changes anything until that is certain."""
        turn = self._turns.on_the_floor
        if not turn or turn.phase is not Phase.HOLDING:
            return
        changes = self._router.changes(turn.reply.calls_due[0])
        if changes and turn.silence is Silence.UNHEARD:
            self._turns.fail(turn, END_UNHEARD)
            return
        speech_is_open = any(other.phase is Phase.HEARING for other in self._turns.open)
        if not (turn.user_may_go_on or speech_is_open or (changes and turn.silence is Silence.PENDING)):
            self._act(turn, turn.reply.calls_due.pop(0))

    def tool_finished(self, finished: ToolFinished) -> None:
        call = finished.call
        call.ok = finished.ok
        call.result = finished.result
        self._running = [other for other in self._running if other is not call]
        turn = self._turns.on_the_floor
        if turn and turn.phase is Phase.ACTING and turn.calls[-1] is call:
            self._proceed(turn)

    def wrote(self, wrote: Wrote) -> None:
        if turn := self._answering(wrote.epoch):
            turn.reply.written = wrote.text
            turn.reply.work = wrote.work

    def chose(self, chose: Chose) -> None:
        turn = self._answering(chose.epoch)
        if turn and turn.phase is Phase.REPLYING:
            turn.reply.times = chose.times
            self._follow(turn, self._router.vet(chose.call))

    def played(self, played: Played) -> None:
        if not (turn := self._answering(played.epoch)):
            return
        turn.played = played
        turn.reply.report_due = False
        if played.error:
            self._turns.fail(turn, played.error)
            return
        if not played.interrupted:
            turn.ended_at = turn.ended_at or self._turns.now  # the report overtook the VAD's
            if turn.outcome is Outcome.INTERRUPTED:  # too late to cut anything off
                turn.outcome = None
        nothing_to_answer = turn.reply.plan == Plan()
        self._turns.end(turn, Outcome.DISMISSED if nothing_to_answer else Outcome.ANSWERED)

    def _answering(self, epoch: int) -> Turn | None:
        turn = self._turns.on_the_floor
        return turn if turn and turn.reply.epoch == epoch else None

    def _follow(self, turn: Turn, plan: Plan) -> None:
        reply = turn.reply
        reply.plan = plan
        reply.calls_due = [replace(call) for call in plan.calls]
        reply.by_model = False
        if not plan.by_model or plan.calls:
            reply.times.first_token = reply.times.first_token or self._turns.now
        self._proceed(turn)

    def _proceed(self, turn: Turn) -> None:
        reply = turn.reply
        if turn.calls and not turn.calls[-1].ok:
            self._say(turn, self._language.say("tool.failed", call=turn.calls[-1]))
        elif reply.calls_due:
            turn.enter(Phase.HOLDING)
        elif reply.plan.by_model or any(_is_data(call.result) for call in turn.calls):
            self._write(turn)
        else:
            results = [call.result or self._language.say("dialogue.done") for call in turn.calls]
            self._say(turn, " ".join([*results, reply.plan.words]))

    def _act(self, turn: Turn, call: ToolCall) -> None:
        turn.enter(Phase.ACTING)
        self._turns.asked = None
        made_already = next(filter(call.repeats, turn.opening_calls), None)
        turn.calls.append(made_already or call)
        if not made_already:
            replaced = [earlier for earlier in turn.opening_calls if earlier.name == call.name]
            turn.opening_calls = [earlier for earlier in turn.opening_calls if earlier.name != call.name]
            call.ok = False
            call.result = self._language.say("tool.unfinished")
            self._running.append(call)
            self._turns.actions.append(RunTool(call, replaced))
        elif not any(made_already is running for running in self._running):
            self._proceed(turn)

    def _write(self, turn: Turn) -> None:
        self._start_reply(turn)
        reply = turn.reply
        reply.by_model = True
        exchange = Exchange(turn.text, "", turn.calls)
        may_call = len(turn.calls) < self._settings.tools.max_calls
        self._turns.send("llm", Write(reply.epoch, self._turns.history.exchanges, exchange, reply.times, may_call))

    def _say(self, turn: Turn, text: str) -> None:
        self._start_reply(turn)
        reply = turn.reply
        phrases = Chunker(self._settings.tts, self._language).split(text)
        reply.written = " ".join(phrase.written for phrase in phrases)
        reply.work.chunks = len(phrases)
        reply.times.first_chunk = self._turns.now
        for phrase in phrases:
            self._turns.send("tts", Chunk(reply.epoch, phrase.written, phrase.spoken, reply.times))
        self._turns.send("tts", End(reply.epoch))

    def _start_reply(self, turn: Turn) -> None:
        reply = turn.reply
        turn.enter(Phase.REPLYING)
        if turn.calls:
            reply.times.tools_done = self._turns.now
        if not reply.report_due:
            reply.report_due = True
            self._turns.send("audio_out", Play(reply.epoch, turn.output, turn.cue))


def _is_data(result: str) -> bool:
    """For the model to put into words."""
    return result.lstrip().startswith(("{", "["))
