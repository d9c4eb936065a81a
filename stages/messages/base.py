"""What all messages share. Times are seconds on the monotonic clock, and 0 if unknown."""

from msgspec import Struct

LOCAL = 0  # the conversation at this machine's own microphone and speaker


class Message(Struct, tag=True, kw_only=True):
    conversation: int = LOCAL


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
    prevoiced: bool = False  # the first chunk was voiced before it was asked for
