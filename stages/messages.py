"""Everything that travels on a ring. Times are seconds on the monotonic clock, 0 if unknown."""

from typing import Any, Literal

import msgspec
from msgspec import Struct, field


class Timeline(Struct):
    """Travels with a reply; each stage stamps its own step."""

    speech_end: float = 0
    pause: float = 0
    recognising: float = 0
    transcript: float = 0
    first_token: float = 0
    tools_done: float = 0
    first_chunk: float = 0
    first_samples: float = 0
    due: float = 0  # the required silence had passed
    committed: float = 0
    audible: float = 0


class Utterance(Struct):
    """One stretch of the user's speech, pauses included, up to the end of the turn."""

    number: int  # when it began, in nanoseconds, so it never repeats
    since_turn_s: float  # from the end of the previous turn to its start
    over_reply: bool = False
    maybe_echo: bool = False
    wake_word: str = ""  # if it may begin with one
    clear: bool = True  # the VAD was sure of it


class ToolSpec(Struct):
    name: str
    description: str
    schema: dict[str, Any]
    changes: bool = True
    confirm: bool = False
    templates: list[str] = []


class ToolCall(Struct):
    name: str
    arguments: dict[str, Any]
    result: str = ""
    ok: bool = True


class Exchange(Struct):
    question: str
    reply: str
    calls: list[ToolCall] = []


class Message(Struct, tag=True):
    pass


# Down the pipeline


class Speech(Message):
    utterance: int
    samples: bytes  # float32 at 16 kHz


class Checkpoint(Message):
    """Transcribe the utterance so far. At a pause, `epoch` is the draft that may answer it."""

    utterance: Utterance
    epoch: int
    times: Timeline


class Transcript(Message):
    utterance: Utterance
    epoch: int
    times: Timeline
    text: str


class Chunk(Message):
    epoch: int
    written: str  # for the screen and the history
    spoken: str  # for the voice
    times: Timeline = field(default_factory=Timeline)


class Sound(Message):
    """Part of a chunk's audio. The first part brings the chunk, and the last has no samples."""

    epoch: int
    rate_hz: int
    samples: bytes  # float32
    chunk: Chunk | None = None


class End(Message):
    """No more of this reply will come."""

    epoch: int


class Played(Message):
    epoch: int
    text: str
    interrupted: bool
    underruns: int = 0
    times: Timeline | None = None
    windows: int = 0  # of the vocoder


class Cue(Message):
    """A tone. `none` only gets the speaker ready."""

    name: Literal["none", "wake", "error", "alarm"]


# From the supervisor


class Microphone(Message):
    open: bool


class Reopen(Message):
    """The default devices have changed."""


class Listen(Message):
    """Take a question without the wake word."""

    cue: bool = True


class Feed(Message):
    """Hear a recording in real time, in place of the microphone."""

    samples: bytes  # float32 at 16 kHz


class Ask(Message):
    epoch: int
    text: str
    times: Timeline


class Divert(Message):
    """Play into a WAV file, or with no path into the speaker again."""

    path: str
    real_time: bool = True


class Toolbox(Message):
    tools: list[ToolSpec]


class ToolResult(Message):
    epoch: int
    call: ToolCall


# To the supervisor


class Ready(Message):
    pass


class Failed(Message):
    """The stage cannot start, and trying again would not help."""

    cause: str
    bad_input: bool


class Problem(Message):
    """What is wrong with the stage's device, or nothing once it works again."""

    text: str


class Woke(Message):
    pass


class Hearing(Message):
    text: str


class Fed(Message):
    """The recording is over, and these turns were ended during it."""

    epochs: list[int]


class Dismissed(Message):
    """This turn held nothing to answer, or was cancelled before it was read."""

    epoch: int


class ToolRequest(Message):
    epoch: int
    first_epoch: int  # of the first part, in a merged turn
    call: ToolCall


class Memory(Message):
    """The conversation. The supervisor hands it back to a restarted stage."""

    exchanges: list[Exchange]
    wall_time: float


class Work(Struct):
    """What a turn cost the model."""

    context_tokens: int = 0  # of the system prompt and history, read while the user waited
    question_tokens: int = 0
    read_tokens: int = 0  # of the question, over every pass
    draft_tokens: int = 0  # of the template's closing and of replies, dropped ones too
    reply_tokens: int = 0
    generating_s: float = 0
    blocked_s: float = 0  # waiting for the voice
    chunks: int = 0
    chunks_awaited: int = 0
    cache_bytes: int = 0


class TurnDone(Message):
    transcript: str
    played: Played
    merged: bool  # the user went on, and the next turn includes this one
    work: Work
    awaits_answer: bool = False


AnyMessage = (
    Speech | Checkpoint | Transcript | Chunk | Sound | End | Played | Cue
    | Microphone | Reopen | Listen | Feed | Ask | Divert | Toolbox | ToolResult
    | Ready | Failed | Problem | Woke | Hearing | Fed | Dismissed | ToolRequest | Memory | TurnDone
)  # fmt: skip
encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(AnyMessage).decode
