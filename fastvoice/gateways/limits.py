"""What a client may ask of the daemon. `docs/serving.md` states these."""

from stages.support.errors import BadInput, FastVoiceError

MB = 1 << 20
MOST_CONNECTIONS = 64  # to each address
FIRST_WORD_WITHIN_S = 10
IDLE_S = 300
LARGEST_MESSAGE = 8 * MB
LARGEST_UPLOAD = 25 * MB
LONGEST_TEXT = 4000
LONGEST_TURN_S = 120
LONGEST_UPLOAD_S = 3600
MOST_TRANSCRIPTIONS = 4
MOST_TOOLS, LARGEST_TOOL = 32, 4096
EVENTS_PER_S, EVENT_BURST = 20, 200  # besides audio
MOST_UNSENT = 4 * MB


class Busy(FastVoiceError):
    """Trying later may help."""


def checked_text(text: str) -> str:
    if not text.strip():
        raise BadInput("the text is empty")
    if len(text) > LONGEST_TEXT:
        raise BadInput(f"the text has {len(text)} characters; the limit is {LONGEST_TEXT}")
    return text.encode(errors="replace").decode().strip()
