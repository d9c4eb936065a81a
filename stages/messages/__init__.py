"""Everything that travels on a ring, with one module for each domain."""

import functools
import operator
from collections.abc import Callable

import msgspec

from stages.messages import health, hearing, serving, speaking, writing
from stages.messages.base import LOCAL, Message, Timeline

__all__ = ["LOCAL", "Message", "Timeline", "decode", "encode", "health", "hearing", "serving", "speaking", "writing"]

encode = msgspec.msgpack.Encoder().encode
decode: Callable[[bytes], Message] = msgspec.msgpack.Decoder(
    functools.reduce(operator.or_, Message.__subclasses__())
).decode
