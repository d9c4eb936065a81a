"""What the user's speech does: start a turn, continue the last one, end a reply, or nothing."""

from fastvoice.dialogue.addressing import Addressing
from fastvoice.dialogue.turn import ON_THE_FLOOR, Kind, Outcome, Phase, Reply, Silence, Turn
from fastvoice.dialogue.turns import Turns
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Remark
from stages.messages.hearing import Ended, Transcript, Utterance
from stages.pipeline.floor import State
from stages.support.settings import Settings

AFTERTHOUGHT_S = 3
ONSET_LAG_S = 0.4  # how late the VAD can notice speech
HALF_HEARD = "only part of the sentence was heard"


class Hearing:
    def __init__(self, turns: Turns, settings: Settings, language: RequestLanguage) -> None:
        self._turns = turns
        self._floor = turns.floor
        self._language = language
        self._addressing = Addressing(turns, language)
        self._merge_s = settings.turn.merge_ms / 1000
        self._same_sentence_s = max(self._merge_s, settings.tools.act_after_ms / 1000) + ONSET_LAG_S
        self._previous: Turn | None = None  # the last spoken turn that held words, or may have

    def began(self, utterance: Utterance) -> None:
        turn = Turn(Kind.SPOKEN, phase=Phase.HEARING, utterance=utterance, silence=Silence.PENDING)
        turn.output = self._turns.reply_options.output
        self._turns.open.append(turn)
        if not utterance.recording:
            return
        recording = next((t for t in self._turns.open if t.recording == utterance.recording), None)
        if recording and not recording.outcome:
            recording.parts.append(turn)
            turn.output = recording.output
        else:
            self._turns.end(turn, Outcome.DISMISSED)

    def transcribed(self, transcript: Transcript) -> None:
        turn = self._find(transcript.utterance.number)
        if not turn or turn.outcome:
            self._floor.close(transcript.epoch)
        elif not transcript.whole:
            self._reject(turn, transcript.epoch)
        elif self._addressing.is_stray(transcript) or not (turn.opening or self._addressing.is_for_us(transcript)):
            self._ignore(turn, transcript.epoch)
        elif not turn.addressed and self._lacks_its_start(transcript.utterance):
            self._reject(turn, transcript.epoch)
        else:
            self._take_words(turn, transcript)

    def ended(self, ended: Ended) -> None:
        turn = self._find(ended.utterance)
        if not turn:
            self._floor.close(ended.epoch)
            return
        turn.ended_at = ended.at
        turn.speech_end = ended.speech_end
        if turn.outcome or not ended.epoch:
            turn.text = ""  # nothing will answer it
            self._floor.close(ended.epoch)
            self._turns.end(turn, Outcome.DISMISSED)
        elif turn.reply.epoch != ended.epoch:  # the transcript is still to come
            turn.reply = Reply(ended.epoch)

    def forget_dropped_drafts(self) -> None:
        for turn in self._turns.open:
            if turn.user_may_go_on and turn.reply.epoch and self._floor.state(turn.reply.epoch) is State.DROPPED:
                turn.reply = Reply()
                turn.enter(Phase.HEARING)

    def settle_silence(self, silence: Silence) -> None:
        for turn in self._turns.awaiting_silence:
            if turn.silence is Silence.PENDING and turn.ended_at:
                turn.silence = silence

    def lose_words(self, turn: Turn) -> None:
        """Whatever is said just before or after this turn may belong to the same sentence."""
        turn.incomplete = True
        self._previous = turn
        self.settle_silence(Silence.UNHEARD)
        assert turn.utterance
        for earlier in self._turns.awaiting_silence:
            if turn.utterance.began_at - earlier.speech_end <= self._same_sentence_s:
                earlier.silence = Silence.UNHEARD

    def start_new_sentence(self) -> None:
        self._previous = None

    def _find(self, number: int) -> Turn | None:
        return next((turn for turn in self._turns.open if turn.utterance and turn.utterance.number == number), None)

    def _lacks_its_start(self, utterance: Utterance) -> bool:
        previous = self._previous
        if not previous or not previous.incomplete or utterance.recording:
            return utterance.clipped
        gap_s = utterance.began_at - (previous.speech_end or previous.ended_at)
        return utterance.clipped or gap_s <= self._same_sentence_s

    def _reject(self, turn: Turn, epoch: int) -> None:
        self._floor.close(epoch)
        self.lose_words(turn)
        self._turns.fail(turn, HALF_HEARD)

    def _ignore(self, turn: Turn, epoch: int) -> None:
        turn.text = ""
        if not self._floor.drop(epoch) and self._floor.is_live(epoch):  # committed already
            self._floor.close(epoch)
            self._turns.end(turn, Outcome.DISMISSED)

    def _take_words(self, turn: Turn, transcript: Transcript) -> None:
        if not turn.addressed:
            self._take_the_floor(turn, transcript)
        turn.text = self._language.joined(turn.opening, transcript.text)
        turn.utterance = transcript.utterance
        turn.confidence = min(turn.opening_confidence, transcript.confidence)
        self._turns.publish("hearing", text=turn.text)
        if self._floor.is_live(transcript.epoch):
            self._floor.note_transcript(transcript.epoch, turn.text, transcript.closing)
            turn.reply = Reply(transcript.epoch, transcript.times)
            turn.enter(Phase.WAITING)

    def _take_the_floor(self, turn: Turn, transcript: Transcript) -> None:
        self._turns.undo_early_calls()
        previous = self._previous
        if previous and self._continues(previous, transcript):
            previous.merged = True
            turn.opening = previous.text
            turn.opening_confidence = previous.confidence
            turn.opening_calls = [*previous.opening_calls, *previous.calls]
        turn.addressed = True
        self._previous = turn
        for other in list(self._turns.open):
            waits_to_answer = other.kind is Kind.SPOKEN and other.phase is Phase.WAITING
            if other.phase in ON_THE_FLOOR or waits_to_answer:
                self._turns.end(other, Outcome.INTERRUPTED)

    def _continues(self, previous: Turn, transcript: Transcript) -> bool:
        """The user is going on after a pause that was taken for the end."""
        assert previous.utterance
        utterance = transcript.utterance
        remark = self._language.remark(transcript.text)
        if not self._merge_s or previous.incomplete or previous.outcome is Outcome.DISMISSED:
            return False
        if Remark.STOPS in remark or utterance.may_only_silence or utterance.recording != previous.utterance.recording:
            return False
        if previous.reply.plan.needs_a_yes and remark & (Remark.AGREES | Remark.DECLINES):
            return False
        over_reply = utterance.over_reply or utterance.began_at < previous.finished_at  # a late VAD cannot tell
        if previous.phase is Phase.OVER and not over_reply:  # a late transcript changes nothing
            was_answered = previous.outcome is Outcome.ANSWERED and previous.played.text
            return not was_answered and utterance.began_at - previous.ended_at <= self._merge_s
        window_s = AFTERTHOUGHT_S if self._language.goes_on(transcript.text) else self._merge_s
        return bool(utterance.recording) or utterance.began_at - previous.ended_at <= window_s
