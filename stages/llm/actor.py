"""Transcripts in, chunks of the reply out. This stage decides what the user's words do to a reply."""

import time
from collections.abc import Callable

from stages.actor import BUSY, IDLE, Actor
from stages.floor import Mark, State
from stages.llm import intent
from stages.llm.answer import POLL_S, Answer
from stages.llm.engine import load_engine
from stages.llm.responder import Responder
from stages.llm.rewind import Steps
from stages.messages import (
    AnyMessage,
    Ask,
    Dismissed,
    Hearing,
    Memory,
    Played,
    Timeline,
    Toolbox,
    ToolCall,
    ToolResult,
    ToolSpec,
    Transcript,
    TurnDone,
    Utterance,
    Work,
)

REPORT_LOST_AFTER_S = 1
AFTERTHOUGHT_S = 3
CONFIRM_WITHIN_S = 30


class LlmActor(Actor):
    def load(self) -> None:
        self._responder = Responder(load_engine(self.settings.llm), self.settings.llm)
        self._tools: dict[str, ToolSpec] = {}
        self._route: Callable[[str], ToolCall | None] = lambda text: None
        self._job: Steps[None] | None = self._responder.prepare()
        self._answer: Answer | None = None  # until audio out reports on it
        self._cancelled_at = 0.0
        self._last: Answer | None = None
        self._continues: tuple[int, Answer] | None = None  # an utterance, and the turn it adds to

    def handle(self, message: AnyMessage) -> None:
        answer = self._answer
        match message:
            case Transcript():
                self._hear(message)
            case Ask():
                self._interrupt(begun_before=message.times.speech_end)
                self._job = self._respond(message.epoch, message.text, message.times, None)
            case Played() if answer and message.epoch == answer.epoch:
                self._settle(answer, message)
            case ToolResult() if answer and message.epoch == answer.epoch:
                answer.tool_result = message.call
            case Memory():
                self._responder.history, self._responder.spoke_at = message.exchanges, message.wall_time
                self._last, self._job = None, self._job if answer else self._responder.prepare()
                if answer:
                    answer.forgotten = True
            case Toolbox():
                self._use_tools(message.tools)
                self._job = self._job or (None if answer else self._responder.prepare())

    def step(self) -> float:
        if self._answer and not self.floor.is_live(self._answer.epoch):
            self._wind_up(self._answer)
        if not self._job and not self._answer and self._responder.expired:
            self._job = self._responder.prepare()
        if not self._job:
            return IDLE
        rest_s = next(self._job, None)
        if rest_s is None:
            self._job = None
        return rest_s or BUSY

    def _use_tools(self, tools: list[ToolSpec]) -> None:
        self._tools = {tool.name: tool for tool in tools}
        self._responder.use_tools(tools)
        if tools and self.settings.tools.direct:
            from stages.llm.direct import DirectRoutes

            self._route = DirectRoutes(tools).match

    def _hear(self, transcript: Transcript) -> None:
        utterance, epoch, text = transcript.utterance, transcript.epoch, transcript.text
        if not self._is_for_us(text, utterance):
            if epoch and not self.floor.drop(epoch) and self.floor.state(epoch) is State.COMMITTED:
                self.floor.finish(epoch)
                self.report(Dismissed(epoch))
            return
        if not self._continues or self._continues[0] != utterance.number:
            self._continues = self._merge(text, utterance)
        earlier = self._continues[1] if self._continues else None
        question = intent.joined(earlier.exchange.question if earlier else "", text)
        self._interrupt(begun_before=utterance.number / 1e9)
        self._job = self._respond(epoch, question, transcript.times, earlier)
        self.report(Hearing(question))

    def _is_for_us(self, text: str, utterance: Utterance) -> bool:
        answer = self._answer
        if not text or (utterance.maybe_echo and answer and intent.is_echo(text, " ".join(answer.written))):
            return False
        confirms = answer and answer.unconfirmed and intent.agrees(text)
        return bool(confirms or not (utterance.over_reply and intent.only_acknowledges(text)))

    def _merge(self, text: str, utterance: Utterance) -> tuple[int, Answer] | None:
        """If the user is going on after a pause that was taken for the end, the turn that it ended."""
        answer, merge_s = self._answer, self.settings.turn.merge_ms / 1000
        if not answer or not merge_s or self.floor.state(answer.epoch) is not State.COMMITTED:
            return None
        if intent.says_stop(text) or utterance.since_turn_s > (AFTERTHOUGHT_S if intent.goes_on(text) else merge_s):
            return None
        answer.merged = True
        return utterance.number, answer

    def _interrupt(self, begun_before: float) -> None:
        """Real words end whatever was being said when they began, but never the answer to themselves."""
        for epoch in self.floor.epochs(State.COMMITTED):
            if (self.floor.noted(epoch, Mark.COMMITTED) or 0) < begun_before - 1e-5:
                self.floor.cancel(epoch)
        if self._answer:
            self.floor.cancel(self._answer.epoch)
            self._wind_up(self._answer)

    def _wind_up(self, answer: Answer) -> None:
        state = self.floor.state(answer.epoch)
        if not self._cancelled_at:
            self._cancelled_at, self._job = time.monotonic(), None
            answer.end()
        if state is State.DROPPED:
            self._answer = None
        elif (
            not answer.written and state is State.CANCELLED
        ) or time.monotonic() - self._cancelled_at > REPORT_LOST_AFTER_S:
            self._settle(answer, Played(answer.epoch, "", interrupted=True))

    def _settle(self, answer: Answer, played: Played) -> None:
        """History takes only what was heard."""
        responder, exchange = self._responder, answer.exchange
        if not self._cancelled_at:
            self._job = None
        exchange.reply = played.text
        if not (answer.merged or answer.forgotten) and (played.text or exchange.calls):
            responder.remember(exchange)
            self.report(Memory(responder.history, responder.spoke_at))
        work, responder.work = responder.work, Work()
        work.blocked_s, work.chunks_awaited, work.chunks = sum(answer.waits_s), len(answer.waits_s), len(answer.written)
        work.cache_bytes = responder.engine.cache_bytes()
        self.report(TurnDone(exchange.question, played, answer.merged, work, awaits_answer=bool(answer.unconfirmed)))
        self._answer, self._last = None, answer
        self._job = self._job or responder.prepare()

    def _respond(self, epoch: int, question: str, times: Timeline, earlier: Answer | None) -> Steps[None]:
        while self._answer:  # the prompt depends on how much of the last reply was heard
            yield POLL_S
        responder = self._responder
        if responder.expired:
            responder.history.clear()
        if epoch and self.floor.state(epoch) is State.CANCELLED:
            self.report(Dismissed(epoch))
            return
        if not epoch or not self.floor.is_live(epoch):  # the user is still speaking
            yield from responder.listen(question, may_end=False)
            return
        answer = Answer(epoch, question, times, self.settings, self.floor, self.send)
        answer.first_epoch = earlier.first_epoch if earlier else epoch
        self._answer, self._cancelled_at = answer, 0
        if self.floor.state(epoch) is State.DRAFT:
            self.floor.note(epoch, Mark.Q_END, (yield from responder.listen(question, may_end=True)))
            yield BUSY
        if not self.settings.turn.speculate:
            yield from answer.until_committed()
        yield from self._choose_route(answer, question)
        answer.end()

    def _choose_route(self, answer: Answer, question: str) -> Steps[None]:
        proposed = self._proposed_call()
        if proposed and intent.agrees(question):
            yield from answer.directly(proposed, self._responder, self._tools, confirmed=True)
        elif proposed and intent.declines(question):
            yield from answer.say("Okay, I won't.")
        elif intent.says_stop(question):
            return
        elif call := self._route(question):
            yield from answer.directly(call, self._responder, self._tools, confirmed=False)
        else:
            yield from answer.by_model(self._responder, self._tools)

    def _proposed_call(self) -> ToolCall | None:
        last = self._last
        if last and last.exchange.reply and time.monotonic() - last.times.first_chunk < CONFIRM_WITHIN_S:
            return last.unconfirmed
        return None
