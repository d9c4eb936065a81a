"""One hop between processes, wake-up included, on a ring and on a `multiprocessing.Queue`."""

import contextlib
import multiprocessing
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
        reporting.send([1e6 * (-_MESSAGE.unpack(receive())[0] + time.monotonic()) for _ in range(HOPS)])

    reader = context.Process(target=time_arrivals)
    reader.start()
    for _ in range(HOPS):
        time.sleep(ASLEEP_S)
        send(_MESSAGE.pack(time.monotonic()))
    hops: list[float] = results.recv()
    reader.join()
    return hops[HOPS // 10 :]


def _ring_hops_us() -> list[float]:
    with contextlib.closing(Pool.create(1 << 20)) as pool, contextlib.closing(Doorbell.create()) as bell:
        ring = Ring(pool, Ring.allocate(pool, 1 << 19), bell)

        def receive() -> bytes:
            while (message := ring.read()) is None:
                bell.wait()
            return message

        return _hops_us(ring.write, receive)


async def _measure(bench: Bench) -> None:
    for name, _, rows in bench.trials(["ring", "multiprocessing.Queue"]):
        with contextlib.closing(multiprocessing.get_context("fork").Queue()) as queue:
            rows += [{"hop_us": hop} for hop in (_ring_hops_us() if name == "ring" else _hops_us(queue.put, queue.get))]


EXPERIMENTS = {"rings": Experiment("A hop between processes, in µs", _measure, ("hop_us",))}
