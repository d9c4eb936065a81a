"""Follow one utterance: open a draft at each pause, drop it if speech resumes, commit it if not."""

import math
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from itertools import islice

import numpy as np
from msgspec.structs import replace

from stages.messages import Message, Timeline
from stages.messages.hearing import Checkpoint, Speech, Utterance
from stages.pipeline.floor import Floor, Mark, State
from stages.sound.audio import Samples
from stages.support.settings import Settings
from stages.vad.double_talk import DoubleTalk
from stages.vad.echo import Echo
from stages.vad.segmenter import FRAME_S, Event, Segmenter
from stages.vad.turn_rule import JUDGED_SILENCE_S, Evidence, Rule
from stages.vad.voiceprint import Voiceprint

PAUSE_LAPSES_S = 2
LONGEST_DOUBLE_TALK_S = 1
LONGEST_HOLD_S = 12  # of a reply, by sound in which no words are found
FORGET_NOISE_AFTER_S = 0.6
GIVE_UP_WAITING_S = 3  # for a stage's opinion
BATCH_FRAMES = 20
RECENT_FRAMES = 800
VOICEPRINT_FRAMES = 400

Judge = Callable[[Samples], Future[float]]  # the probability, by its sound, that this speech is finished


class OpenUtterance:
    def __init__(
        self,
        about: Utterance,
        pre_roll: list[Samples],
        segmenter: Segmenter,
        settings: Settings,
        floor: Floor,
        judge: Judge | None,
        rule: Rule,
        send: Callable[[Message], None],
    ) -> None:
        self.about = replace(about)  # it is revised as more is heard
        self.length_s = 0.0
        self.times = Timeline()
        self.committed = 0  # the epoch, once the turn has ended
        self.over = False
        self.expected_voice: Voiceprint | None = None
        self.double_talk: DoubleTalk | None = None  # until it has restored the first words
        self._segmenter = segmenter
        self._settings = settings.turn
        self._awaited = Mark.WORDS if settings.llm.url else Mark.Q_END  # a server gives no q_end
        self._floor = floor
        self._judge = judge
        self._rule = rule
        self._send = send
        self._recent = deque(pre_roll, maxlen=RECENT_FRAMES)
        self._unsent_frames = len(pre_roll)
        self._sent_samples = 0
        self._verdict: Future[float] | None = None
        self._draft = 0

    def hear(self, frame: Samples, end: float, event: Event | None, echo: Echo) -> None:
        self.length_s += FRAME_S
        if echo is Echo.NONE and not self._segmenter.silence_s:
            self.about.maybe_echo = False
        self._recent.append(frame)
        self._unsent_frames += 1
        awaits_end_of_echo = self.double_talk and echo is not Echo.NONE and self.length_s < LONGEST_DOUBLE_TALK_S
        if self._unsent_frames >= BATCH_FRAMES and not awaits_end_of_echo:
            self._send_speech()
        if event is Event.PAUSE:
            self._open_draft(speech_end=end - self._segmenter.silence_s)
        elif event is Event.RESUME:
            self._drop_draft()
        elif event is Event.CHECKPOINT and self._settings.read_ahead:
            self._checkpoint()
        if self._segmenter.paused:
            self.consider_ending()
        elif not self.about.over_reply or self.length_s < LONGEST_HOLD_S:
            self._floor.pause(PAUSE_LAPSES_S)

    def voiceprint(self) -> Voiceprint:
        return Voiceprint(np.concatenate(list(self._recent)[-VOICEPRINT_FRAMES:]))

    def end_now(self) -> None:
        """The user has said that the turn is over."""
        if not self._draft:
            self._open_draft(speech_end=self._floor.clock())
        self._commit(due=self._floor.clock())
        self.over = True

    def abandon(self) -> None:
        self._drop_draft()
        self._floor.resume()
        self.over = True

    def _open_draft(self, speech_end: float) -> None:
        self._draft = self._floor.open()
        self.times = Timeline(speech_end=speech_end)
        if self._settings.read_ahead:
            self._checkpoint()

    def _drop_draft(self) -> None:
        if self._draft:
            self._floor.drop(self._draft)
        if self._verdict:
            self._verdict.cancel()
        self._draft = 0
        self._verdict = None

    def consider_ending(self) -> None:
        silence_s = self._segmenter.silence_s
        if self._floor.state(self._draft) is not State.DRAFT:  # the dialogue found nothing to answer
            self._floor.resume()
            self.over = silence_s > FORGET_NOISE_AFTER_S
            return
        self._floor.pause(PAUSE_LAPSES_S)
        needed_s = self._needed_silence_s()
        # Until there is something to play, ending the turn gains nothing, and the user may yet go on.
        awaits_sound = self._floor.noted(self._draft, Mark.SOUND_PENDING) and silence_s < GIVE_UP_WAITING_S
        if silence_s + 1e-6 >= needed_s and not (awaits_sound or self._segmenter.sound_is_starting):
            self._commit(due=self.times.speech_end + needed_s)

    def _commit(self, due: float) -> None:
        if self._floor.commit(self._draft, due):
            self._floor.resume()
            if not self._settings.read_ahead:
                self._checkpoint()
            self.committed = self._draft
            self.over = True

    def _needed_silence_s(self) -> float:
        may_wait = self._segmenter.silence_s < GIVE_UP_WAITING_S
        q_end = self._floor.noted(self._draft, Mark.Q_END)
        awaits_words = may_wait and self._settings.read_ahead and not self._words_are_judged()
        by_sound = self._by_sound()
        awaits_judge = may_wait and self._judge is not None and by_sound is None
        if awaits_words or awaits_judge:
            return math.inf
        evidence = Evidence(
            q_end,
            by_sound,
            self._segmenter.hesitation_s,
            word_count=self._floor.noted(self._draft, Mark.WORDS),
            noisy=self._segmenter.noisy,
            whole_command=bool(self._floor.noted(self._draft, Mark.WHOLE_COMMAND)),
            closing=self._floor.noted(self._draft, Mark.CLOSING),
        )
        return self._rule(evidence)

    def _words_are_judged(self) -> bool:
        """A reply that is ready need not wait for q_end, which adds little to the recogniser's opinion."""
        noted = partial(self._floor.noted, self._draft)
        is_ready = noted(Mark.SOUND_PENDING) == 0 and noted(Mark.CLOSING) is not None
        return is_ready or noted(self._awaited) is not None

    def _by_sound(self) -> float | None:
        spare_frames = round((self._segmenter.silence_s - JUDGED_SILENCE_S) / FRAME_S)
        if self._judge and not self._verdict and 0 <= spare_frames < len(self._recent):
            self._verdict = self._judge(np.concatenate(list(self._recent)[: len(self._recent) - spare_frames]))
        return self._verdict.result() if self._verdict and self._verdict.done() else None

    def _checkpoint(self) -> None:
        self._send_speech()
        self.times.pause = self._floor.clock()
        if self.expected_voice:
            self.about.voice = self.expected_voice.likeness(self.voiceprint())
        about = replace(self.about, clear=self._segmenter.clear, noisy=self._segmenter.noisy)
        self._send(Checkpoint(about, self._draft, replace(self.times)))

    def _send_speech(self) -> None:
        if not self._unsent_frames:
            return
        if self.double_talk and (restored := self.double_talk.restore(len(self._recent))) is not None:
            self._recent = deque(restored, maxlen=RECENT_FRAMES)
        self.double_talk = None
        newest_first = list(islice(reversed(self._recent), self._unsent_frames))
        samples = np.concatenate(newest_first[::-1])
        self._send(Speech(self.about.number, self._sent_samples, samples.tobytes()))
        self._sent_samples += len(samples)
        self._unsent_frames = 0
