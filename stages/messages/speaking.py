"""From words to sound, and the report of what was heard."""

from typing import Literal

from msgspec import Struct, field

from stages.messages.base import Message, Timeline

CueName = Literal["none", "wake", "error", "alarm"]


class Output(Struct, frozen=True):
    """Where a reply is played: into a WAV file, or with no path to the conversation's own listener."""

    path: str = ""
    real_time: bool = True
    append: bool = False  # after the last reply that went into this file
    speed: float = 1  # times the usual one; 0 for a reply that is only written


class Play(Message):
    """Expect a reply. Each `Play` is answered by exactly one `Played`."""

    epoch: int
    output: Output = Output()
    cue: CueName = "none"  # a tone before the words


class Chunk(Message):
    epoch: int
    written: str  # for the screen and the history
    spoken: str  # for the voice
    times: Timeline = field(default_factory=Timeline)


class Prevoice(Message):
    """The coming reply may begin with these words. Their sound is used only if its first `Chunk` has the same ones."""

    spoken: str


class Sound(Message):
    """Part of a chunk's audio. The first part brings the chunk, and the last has no samples."""

    epoch: int
    rate_hz: int
    samples: bytes  # float32
    chunk: Chunk | None = None


class End(Message):
    """No more of this reply will come."""

    epoch: int


class Tune(Message):
    volume: float
    speed: float


class Cue(Message):
    """A tone. `none` only gets the speaker ready."""

    name: CueName


class Played(Message):
    epoch: int
    text: str
    interrupted: bool
    underruns: int = 0
    times: Timeline | None = None
    windows: int = 0  # of the vocoder
    length_s: float = 0
    error: str = ""  # why it could not be played or saved
