"""Between a stage and its supervisor."""

from stages.messages.base import Message


class Ready(Message):
    pass


class Failed(Message):
    """The stage cannot start, and exits."""

    cause: str
    bad_input: bool


class Faulted(Message):
    """An exception cost the stage all the work that it had in hand for this conversation. It keeps running."""

    cause: str


class Raised(Message):
    """Where an exception came from, for the log."""

    trace: str


class Problem(Message):
    """What is wrong with the stage's device or server, or nothing once it works again."""

    text: str


class Reopen(Message):
    """The default devices have changed."""
