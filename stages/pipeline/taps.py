"""Blocks of raw samples, as audio callbacks write them to a ring."""

import struct
from typing import NamedTuple

from ringbuf import Ring
from stages.sound.audio import Samples, from_bytes

_HEADER = struct.Struct("<dQ")  # when the block ends, and its rate


class Tapped(NamedTuple):
    samples: Samples
    rate_hz: int
    end: float


def write_block(ring: Ring, samples: bytes, rate_hz: int, end: float) -> bool:
    return ring.write(_HEADER.pack(end, rate_hz) + samples)


def read_blocks(ring: Ring) -> Tapped | None:
    """All that has arrived, joined."""
    if not (blocks := list(iter(ring.read, None))):
        return None
    end, rate_hz = _HEADER.unpack_from(blocks[-1])
    return Tapped(from_bytes(b"".join(block[_HEADER.size :] for block in blocks)), rate_hz, end)
