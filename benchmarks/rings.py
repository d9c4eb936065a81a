"""One hop between processes, wake-up included, on a ring and on a `multiprocessing.Queue`."""

import contextlib
import multiprocessing
import os
import struct
import time
from collections.abc import Callable

from benchmarks.bench import Bench, Experiment
from ringbuf import Doorbell, Pool, Ring

HOPS = 400
ASLEEP_S = 0.002  # so that the reader has gone to sleep
_MESSAGE = struct.Struct("d248x")


def _hops_us(send: Callable[[bytes], object], receive: Callable[[], bytes]) -> list[float]:
    context = multiprocessing.get_context("fork")
    results, reporting = context.Pipe(duplex=False)

    def time_arrivals() -> None:
        arrivals = [(receive(), time.monotonic()) for _ in range(HOPS)]
        reporting.send([1e6 * (arrived - _MESSAGE.unpack(message)[0]) for message, arrived in arrivals])

    reader = context.Process(target=time_arrivals)
    reader.start()
    for _ in range(HOPS):
        time.sleep(ASLEEP_S)
        send(_MESSAGE.pack(time.monotonic()))
    hops: list[float] = results.recv()
    reader.join()
    return hops[HOPS // 10 :]


def _ring_hops_us() -> list[float]:
    # Small, so that the warm-up touches every page, as a running stage has.
    with contextlib.closing(Pool.create(1 << 20)) as pool, contextlib.closing(Doorbell.create()) as bell:
        ring = Ring(pool, Ring.allocate(pool, 1 << 14), bell)

        def receive() -> bytes:
            while (message := ring.read()) is None:
                bell.wait()
            return message

        return _hops_us(ring.write, receive)


def _queue_hops_us() -> list[float]:
    with contextlib.closing(multiprocessing.get_context("fork").Queue()) as queue:
        return _hops_us(queue.put, queue.get)


def _pipe_hops_us() -> list[float]:
    """What waking a process costs on this machine, with no queue at all."""
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", buffering=0) as source, os.fdopen(writing, "wb", buffering=0) as sink:
        return _hops_us(sink.write, lambda: source.read(_MESSAGE.size))


async def _measure(bench: Bench) -> None:
    variants = {"ring": _ring_hops_us, "multiprocessing.Queue": _queue_hops_us, "bare pipe": _pipe_hops_us}
    for name, _, rows in bench.trials(variants):
        rows += [{"hop_us": hop} for hop in variants[name]()]


EXPERIMENTS = {"rings": Experiment("A hop between processes, in µs", _measure, ("hop_us",))}
