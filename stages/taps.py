"""Blocks of raw samples, as audio callbacks write them to a ring."""

import struct
from collections.abc import Iterator

from ringbuf import Ring
from stages.audio import Samples, from_bytes

_HEADER = struct.Struct("<dQ")  # when the block ends, and its rate


def write_block(ring: Ring, samples: bytes, rate_hz: int, end: float) -> bool:
    return ring.write(_HEADER.pack(end, rate_hz) + samples)


def read_blocks(ring: Ring) -> Iterator[tuple[Samples, int, float]]:
    while (raw := ring.read()) is not None:
        end, rate_hz = _HEADER.unpack_from(raw)
        yield from_bytes(raw[_HEADER.size :]), rate_hz, end
