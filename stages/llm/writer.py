"""Write one reply, and hand it to the voice chunk by chunk."""

import time

from msgspec.structs import replace

from stages.llm.backend import POLL_S, Backend, ModelFailed
from stages.llm.expectations import expectations
from stages.llm.review import Review
from stages.llm.rewind import Steps
from stages.messages.speaking import Chunk, End
from stages.messages.writing import Write, Wrote
from stages.pipeline.floor import Floor, Mark, State
from stages.pipeline.mailbox import Send
from stages.pipeline.wiring import SUPERVISOR
from stages.support.settings import Settings, has_few_cores
from stages.text.chunker import Chunker, Phrase, ends_sentence
from stages.text.language import Language

SURER_IF_OBSCURE = 2


class Sentences:
    def __init__(self) -> None:
        self.repeated = False
        self._finished: set[str] = set()
        self._current = ""

    def end_with(self, phrase: str) -> bool:
        """Add a phrase. True if it ends a sentence."""
        self._current += f" {phrase}"
        if not ends_sentence(phrase):
            return False
        self.repeated = self._current in self._finished
        self._finished.add(self._current)
        self._current = ""
        return True


class Writer:
    def __init__(
        self, request: Write, responder: Backend, settings: Settings, language: Language, floor: Floor, send: Send
    ) -> None:
        self._request = request
        self._times = request.times
        self._responder = responder
        self._settings = settings
        self._language = language
        self._floor = floor
        self._send = send
        self._written: list[str] = []
        self._chunker = Chunker(settings.tts, language)
        self._cut_short = False
        self._broke_off = False

    def write(self) -> Steps[None]:
        request = self._request
        if self._floor.state(request.epoch) is State.DRAFT:
            q_end = yield from self._responder.listen(request.question, may_end=True)
            note_q_end(self._floor, request.epoch, q_end)
        yield from self._voice(self._chunker.split(request.opening))
        written_before = len(self._written)
        try:
            yield from self._generate()
        except ModelFailed as failure:
            self._broke_off = True
            yield from self._voice(_closed(list(self._chunker.flush()), "…"))
            yield from self._voice(self._chunker.split(self._language.say(failure.reply)))
        if request.exchange.calls and len(self._written) == written_before:  # the model had nothing to say
            yield from self._voice(self._chunker.split(self._language.say("dialogue.done")))
        if self._cut_short:
            yield from self._voice(self._chunker.split(self._language.say("dialogue.go_on")))
        self._responder.work.cache_bytes = self._responder.cache_bytes()
        self._report()
        self._send("tts", End(request.epoch, conversation=request.conversation))

    def _generate(self) -> Steps[None]:
        """Past `llm.max_tokens` it stops at the end of the sentence, and so it does if it repeats a sentence."""
        request, llm = self._request, self._settings.llm
        sentences = Sentences()
        reply = self._responder.reply(request.exchange, request.recent_replies)
        expected = expectations(request.exchange, 0 if request.instructions else llm.max_sentences, self._language)
        least_probability = llm.least_probability * (SURER_IF_OBSCURE if request.is_obscure else 1)
        review = Review(expected, least_probability, self._language)
        written_before = len(self._written)
        for piece in review.pieces(reply):
            if piece is None:
                yield POLL_S
                continue
            if reply.length:
                self._times.first_token = self._times.first_token or time.monotonic()
            for phrase in self._chunker.feed(piece):
                if not self._written and self._settings.turn.draft_ahead:
                    self._responder.expect_again(reply)
                yield from self._voice([phrase])
                if sentences.end_with(phrase.written) and (reply.is_long or sentences.repeated):
                    self._cut_short = not (sentences.repeated or review.has_ended_it)
                    list(self._chunker.flush())
                    return
            yield 0
        self._times.first_token = self._times.first_token or time.monotonic()
        rest = list(self._chunker.flush())
        if review.instead:
            yield from self._say_instead(review.instead, len(self._written) > written_before)
        else:
            self._cut_short = reply.ran_out or review.was_too_long
            yield from self._voice(_closed(rest, "…" if self._cut_short else "."))

    def _say_instead(self, words: str, has_begun: bool) -> Steps[None]:
        self._broke_off = True
        first, *others = self._chunker.split(words)
        is_in_mid_sentence = has_begun and not ends_sentence(self._written[-1])
        yield from self._voice([first._replace(written="… " * is_in_mid_sentence + first.written), *others])

    def _voice(self, phrases: list[Phrase]) -> Steps[None]:
        request = self._request
        for phrase in phrases:
            self._times.first_chunk = self._times.first_chunk or time.monotonic()
            self._written.append(phrase.written)
            self._floor.note(request.epoch, Mark.CHUNKS_WRITTEN, len(self._written))
            self._report()
            self._send("tts", Chunk(request.epoch, *phrase, self._times, conversation=request.conversation))
            # On few cores the first chunk gets them all: the user is waiting for nothing else.
            first_on_few_cores = len(self._written) == 1 and has_few_cores()
            if first_on_few_cores or not self._settings.tts.concurrent:
                yield from self._until_voiced()
            while self._floor.state(request.epoch) is State.DRAFT:
                yield POLL_S

    def _until_voiced(self) -> Steps[None]:
        started = time.monotonic()
        while (self._floor.noted(self._request.epoch, Mark.CHUNKS_VOICED) or 0) < len(self._written):
            yield POLL_S
        self._responder.work.blocked_s += time.monotonic() - started
        self._responder.work.chunks_awaited += 1

    def _report(self) -> None:
        request = self._request
        work = replace(self._responder.work, chunks=len(self._written))
        text = " ".join(self._written)
        wrote = Wrote(request.epoch, text, work, self._cut_short, self._broke_off, conversation=request.conversation)
        self._send(SUPERVISOR, wrote)


def note_q_end(floor: Floor, epoch: int, q_end: float | None) -> None:
    if q_end is not None:
        floor.note(epoch, Mark.Q_END, q_end)


def _closed(phrases: list[Phrase], mark: str) -> list[Phrase]:
    if not phrases or ends_sentence(phrases[-1].written):
        return phrases
    return [*phrases[:-1], Phrase(*(text.rstrip(",;:") + mark for text in phrases[-1]))]
