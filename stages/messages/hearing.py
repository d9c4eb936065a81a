"""From the microphone to a transcript."""

from enum import Enum, auto

from msgspec import Struct

from stages.messages.base import Message, Timeline


class Likeness(Enum):
    """Of a follow-up's voice to that of whoever woke the assistant."""

    SAME = auto()  # or it is no follow-up
    SIMILAR = auto()
    OTHER = auto()


class Utterance(Struct):
    """One stretch of the user's speech, pauses included, up to the end of the turn."""

    number: int  # when it began, in nanoseconds, so it never repeats
    recording: int = 0  # the `Feed` that it is part of
    over_reply: bool = False
    maybe_echo: bool = False  # all of it came while the speaker could be heard
    voice: Likeness = Likeness.SAME
    noisy: bool = False
    wake_word: str = ""  # if it may begin with one
    only_for_alarm: bool = False  # it had no wake word, and was let in because an alarm rings
    clear: bool = True  # the VAD was sure of it
    clipped: bool = False  # its start may not have been heard

    @property
    def may_only_silence(self) -> bool:
        return self.only_for_alarm or self.voice is Likeness.OTHER

    @property
    def began_at(self) -> float:
        return self.number / 1e9


# To the VAD


class Microphone(Message):
    open: bool
    after_fault: bool = False  # the user may be in the middle of a sentence


class Listen(Message):
    """Take a question without the wake word."""

    cue: bool = True  # without one, it is for the answer to the assistant's own question


class Ringing(Message):
    """An alarm rings, so "stop" needs no wake word."""


class Feed(Message):
    """Hear a recording in real time, in place of the microphone."""

    samples: bytes  # float32 at 16 kHz
    recording: int = 0


class StopFeed(Message):
    pass


# To the recogniser


class Expect(Message):
    """What this user can say: sample requests, and the names of their things."""

    sentences: str
    names: list[str]


class Speech(Message):
    utterance: int
    offset: int  # in samples, so that a recogniser can tell when it has missed some
    samples: bytes  # float32 at 16 kHz


class Checkpoint(Message):
    """Transcribe the utterance so far. At a pause, `epoch` is the draft that may answer it."""

    utterance: Utterance
    epoch: int
    times: Timeline


# To the dialogue


class Began(Message):
    utterance: Utterance


class Transcript(Message):
    utterance: Utterance
    epoch: int
    times: Timeline
    text: str
    whole: bool = True  # no part of the sound was missing
    confidence: float = 1
    closing: float | None = None  # as in `Recognition`


class Ended(Message):
    """The utterance is over. `epoch` is the draft that was committed, or 0 if there was nothing to answer."""

    utterance: int
    epoch: int
    at: float
    speech_end: float


class Quiet(Message):
    """The silence since the last turn has lasted `tools.act_after_ms`, and the VAD has heard all of it."""


class InputLost(Message):
    """Sound is missing, so the user may have said more than was heard."""

    cause: str


class Woke(Message):
    pass


class Fed(Message):
    """The recording is over."""

    recording: int
