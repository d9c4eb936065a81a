"""Whether a transcript holds words for the assistant, or noise, its own echo, or somebody else's talk."""

from difflib import SequenceMatcher

from fastvoice.dialogue.turn import Turn
from fastvoice.dialogue.turns import Turns
from fastvoice.understanding.doubt import UNSURE_BELOW
from fastvoice.understanding.language import RequestLanguage
from fastvoice.understanding.meaning import Remark
from stages.messages.hearing import Transcript
from stages.text.words import words

ECHO_SHARE = 0.7
WAKE_WORD_TAIL_S = 0.4  # from its detection to the pause after it
FOR_AN_ALARM = Remark.STOPS | Remark.DISMISSES | Remark.SNOOZES


def is_echo(text: str, reply: str) -> bool:
    heard = words(text)
    blocks = SequenceMatcher(None, heard, words(reply), autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) >= ECHO_SHARE * len(heard)


class Addressing:
    def __init__(self, turns: Turns, language: RequestLanguage) -> None:
        self._turns = turns
        self._language = language

    def is_stray(self, transcript: Transcript) -> bool:
        """It had no wake word of its own, and does more than silence the assistant."""
        utterance, remark = transcript.utterance, self._language.remark(transcript.text)
        is_ringing = utterance.only_for_alarm or self._turns.context.ringing
        return utterance.may_only_silence and not remark & (FOR_AN_ALARM if is_ringing else Remark.STOPS)

    def is_for_us(self, transcript: Transcript) -> bool:
        text, utterance = transcript.text, transcript.utterance
        speaking = self._turns.on_the_floor
        if speaking and speaking.user_may_go_on:  # its own draft
            speaking = None
        if not text or (utterance.maybe_echo and self._may_be_its_own(transcript, speaking)):
            return False
        remark = self._language.remark(text)
        if utterance.wake_word and not remark and transcript.times.pause - utterance.began_at < WAKE_WORD_TAIL_S:
            return False  # the wake word alone, misheard
        if Remark.DISMISSES in remark and speaking and speaking.cue == "alarm":
            return True
        if self._awaits_answer(speaking) and utterance.clear and Remark.AGREES in remark:
            return True
        if self._language.is_often_invented(text) and (utterance.over_reply or not utterance.clear):
            return False
        if transcript.confidence < UNSURE_BELOW and not (utterance.clear or remark):
            return False
        return not (utterance.over_reply and Remark.ACKNOWLEDGES in remark)

    def _awaits_answer(self, speaking: Turn | None) -> bool:
        is_asking = speaking and (speaking.reply.plan.needs_a_yes or speaking.reply.cut_short)
        return bool(is_asking or self._turns.context.expects_answer)

    def _may_be_its_own(self, transcript: Transcript, speaking: Turn | None) -> bool:
        """The sound stopped when the speaker did. Echo is easily misheard, so it must also make sense to count."""
        turns, text = self._turns, transcript.text
        if is_echo(text, speaking.reply.written if speaking else turns.context.last_words):
            return True
        if self._language.remark(text):
            return False
        if transcript.confidence < UNSURE_BELOW:
            return True
        plan = turns.router.route(text, turns.context, turns.history.exchanges)
        return not (plan.is_whole_command or plan.inquires or self._awaits_answer(speaking))
