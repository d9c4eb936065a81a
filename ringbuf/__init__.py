"""A shared-memory pool, and lock-free rings with one writer and one reader each."""

from ringbuf.doorbell import Doorbell
from ringbuf.pool import CACHE_LINE, Pool, Region
from ringbuf.ring import Ring

__all__ = ["CACHE_LINE", "Doorbell", "Pool", "Region", "Ring"]
