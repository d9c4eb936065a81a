"""Blocks of raw samples, as audio callbacks write them to a ring."""

import struct
from typing import NamedTuple

from ringbuf import Ring
from stages.sound.audio import Samples, from_bytes

_HEADER = struct.Struct("<dII")  # when the block ends, its rate, and whether sound was lost before it


class Tapped(NamedTuple):
    samples: Samples
    rate_hz: int
    end: float
    lost_sound: bool


def write_block(ring: Ring, samples: bytes, rate_hz: int, end: float, lost_sound: bool) -> bool:
    return ring.write(_HEADER.pack(end, rate_hz, lost_sound) + samples)


def read_blocks(ring: Ring) -> Tapped | None:
    """All that has arrived, joined."""
    if not (blocks := list(iter(ring.read, None))):
        return None
    ends, rates_hz, losses = zip(*map(_HEADER.unpack_from, blocks), strict=True)
    samples = from_bytes(b"".join(block[_HEADER.size :] for block in blocks))
    return Tapped(samples, rates_hz[-1], ends[-1], any(losses))
