"""Where each of the user's turns begins and ends. The VAD stage, `Listener` and the benchmarks all drive this.

It does no I/O. Frames come in with Silero's opinion of them, messages go out through `send`, and
the time is the floor's.
"""

import math
from collections import deque
from collections.abc import Callable

from stages.messages import Message
from stages.messages.hearing import Began, Ended, InputLost, Likeness, Quiet, Utterance, Woke
from stages.pipeline.floor import Floor, State
from stages.sound.audio import Samples
from stages.support.settings import Settings
from stages.vad.double_talk import DoubleTalk
from stages.vad.echo import Echo
from stages.vad.gate import LONGEST_QUESTION_S, Gate
from stages.vad.segmenter import FRAME_S, PRE_ROLL_FRAMES, Segmenter
from stages.vad.turn_rule import Rule
from stages.vad.utterance import Judge, OpenUtterance

WAKE_WORD_FRAMES = 130
START_FRAMES, START_FRAMES_IN_ECHO = 1, 20
# After a break in the sound, speech counts as a whole sentence only once this much silence was heard.
SETTLE_S = 0.2
SETTLE_AFTER_FAULT_S = 1.1  # longer than a pause inside a sentence
NOISE_DELAYS_QUIET_S = 2
LONGEST_ANSWER_TO_ALARM_S = 5
LONGEST_OTHER_VOICE_S = 4  # and then the follow-up window closes


class TurnTaker:
    def __init__(
        self, settings: Settings, floor: Floor, judge: Judge | None, rule: Rule, send: Callable[[Message], None]
    ) -> None:
        self.gate = Gate(settings.listen, settings.turn.merge_ms / 1000)
        self.recording: int | None = None  # what is being heard in place of the microphone; it passes the gate
        self.double_talk: DoubleTalk | None = None  # if the sound has passed an echo canceller
        self._settings = settings
        self._floor = floor
        self._judge = judge
        self._rule = rule
        self._send = send
        self._recent = deque[Samples](maxlen=WAKE_WORD_FRAMES)
        self._utterance: OpenUtterance | None = None
        self._quiet_due = self._latest_quiet = math.inf
        self._settle_s = self._silence_heard_s = 0.0
        self._start_afresh(settle_s=0)

    @property
    def settled(self) -> bool:
        return self._silence_heard_s >= self._settle_s

    @property
    def in_pause(self) -> bool:
        return self._utterance is not None and self._segmenter.silence_s > 0

    @property
    def busy(self) -> bool:
        """More sound is needed to end a turn, or to confirm the silence after one."""
        return self._utterance is not None or self._quiet_due < math.inf

    def hear(self, frame: Samples, end: float, probability: float, echo: Echo = Echo.NONE) -> None:
        """Take 10 ms of sound, whose last sample was at `end`."""
        start_frames = START_FRAMES_IN_ECHO if echo is Echo.LEAKING else START_FRAMES
        event = self._segmenter.feed(frame, probability, start_frames)
        if not self.settled:
            self._silence_heard_s = 0 if self._segmenter.speaking else self._silence_heard_s + FRAME_S
        if self._segmenter.active and not self._utterance:
            if self._segmenter.paused:
                self._segmenter.close()
            elif self.recording is not None or self.gate.admits(end):
                self._begin(end, PRE_ROLL_FRAMES + start_frames, echo)
            elif self.gate.is_ringing(end):
                self._begin(end, PRE_ROLL_FRAMES + start_frames, echo, only_for_alarm=True)
            else:
                self.gate.overhear(end)
        self._recent.append(frame)
        if self._utterance:
            self._utterance.hear(frame, end, event, echo)
            self._review(self._utterance, end)
        else:
            self._between_turns(end)

    def reconsider(self, heard_until: float) -> None:
        """A model may have given its opinion since the last frame."""
        if self._utterance and self._segmenter.paused:
            self._utterance.consider_ending()
            self._review(self._utterance, heard_until)

    def wake(self, now: float, wake_word: str) -> None:
        """The wake word was just said, so whatever came before it is no part of the question."""
        self._send(Woke())
        self._abandon(now)
        self._settle_s = 0
        self.gate.wake(now)
        if self._segmenter.speaking:  # the question may have begun
            self._begin(now, WAKE_WORD_FRAMES, Echo.NONE, wake_word=wake_word)
        else:
            self._forget_sound()

    def end_turn(self) -> None:
        if self._utterance:
            self._utterance.end_now()
            self._review(self._utterance, self._floor.clock())

    def discard(self) -> None:
        """What has been said of this turn is not to be answered."""
        self._abandon(self._floor.clock())
        self._start_afresh(settle_s=0)

    def break_off(self, cause: str, settle_s: float = SETTLE_S) -> None:
        """The next frame will not follow on from the last."""
        if self.busy:
            self._send(InputLost(cause))
        self._abandon(self._floor.clock())
        self._quiet_due = math.inf
        self._start_afresh(settle_s)

    def _start_afresh(self, settle_s: float) -> None:
        turn = self._settings.turn
        self._segmenter = Segmenter(self._settings.listen.speech_threshold, turn.pause_ms, turn.pass_every_ms)
        self._recent.clear()
        self._settle_s = settle_s
        self._silence_heard_s = 0.0

    def _begin(
        self, now: float, pre_roll_frames: int, echo: Echo, wake_word: str = "", only_for_alarm: bool = False
    ) -> None:
        about = Utterance(
            number=round(now * 1e9),
            recording=self.recording or 0,
            over_reply=bool(self._floor.epochs(State.COMMITTED)),
            maybe_echo=echo is not Echo.NONE,
            wake_word=wake_word,
            only_for_alarm=only_for_alarm,
            clipped=not self.settled,
        )
        self._send(Began(about))
        pre_roll = list(self._recent)[-pre_roll_frames:]
        self._utterance = OpenUtterance(
            about, pre_roll, self._segmenter, self._settings, self._floor, self._judge, self._rule, self._send
        )
        if about.maybe_echo:
            self._utterance.double_talk = self.double_talk
        if self.recording is None and not only_for_alarm:
            self._utterance.expected_voice = self.gate.voice

    def _review(self, utterance: OpenUtterance, now: float) -> None:
        from_microphone = self.recording is None
        if utterance.committed and from_microphone:
            self.gate.turn_ended(now)
            self.gate.learn_voice(utterance.voiceprint)
        if utterance.over:
            speech_end = now - self._segmenter.silence_s
            self._expect_quiet(speech_end, after_turn=bool(utterance.committed))
            self._utterance = None
            self._send(Ended(utterance.about.number, utterance.committed, now, speech_end))
            self._forget_sound()
        elif utterance.about.only_for_alarm and utterance.length_s > LONGEST_ANSWER_TO_ALARM_S:
            self._abandon(now)  # or a television would keep the alarm from ringing
            self._start_afresh(SETTLE_S)
        elif utterance.about.voice is Likeness.OTHER and utterance.length_s > LONGEST_OTHER_VOICE_S:
            self.gate.close()
            self.discard()
        elif utterance.length_s > (self.gate.longest_s if from_microphone else LONGEST_QUESTION_S):
            self.gate.close()
            self.break_off("the question went on for too long", SETTLE_AFTER_FAULT_S)

    def _expect_quiet(self, speech_end: float, after_turn: bool) -> None:
        """A sound with no words in it may still be part of the sentence, so it puts the quiet off, up to a point."""
        due = speech_end + self._settings.tools.act_after_ms / 1000
        if after_turn:
            self._quiet_due = due
            self._latest_quiet = due + NOISE_DELAYS_QUIET_S
        elif self._quiet_due < math.inf:
            self._quiet_due = min(due, self._latest_quiet)

    def _between_turns(self, now: float) -> None:
        if now >= self._quiet_due and not self._segmenter.sound_is_starting:
            self._quiet_due = math.inf
            self._send(Quiet())
        if (self.gate.is_awake(now) or self.gate.is_ringing(now)) and self._floor.epochs(State.COMMITTED):
            self.gate.replying(now)

    def _abandon(self, now: float) -> None:
        if self._utterance:
            self._utterance.abandon()
            self._send(Ended(self._utterance.about.number, 0, now, now - self._segmenter.silence_s))
        self._utterance = None

    def _forget_sound(self) -> None:
        self._segmenter.close()
        self._recent.clear()  # or the next pre-roll would repeat its last word
