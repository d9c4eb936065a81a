import contextlib
import multiprocessing
import random
import time
from collections import deque
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ringbuf import CACHE_LINE, Doorbell, Pool, Ring

FORK = multiprocessing.get_context("fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def pool():
    with contextlib.closing(Pool.create(1 << 22)) as pool:
        yield pool


@given(st.integers(44, 200), st.lists(st.none() | st.binary(max_size=40), max_size=200))
def test_behaves_as_a_bounded_queue(capacity, steps):
    with contextlib.closing(Pool.create(1 << 14)) as pool:
        ring, model = Ring(pool, Ring.allocate(pool, capacity)), deque()
        for message in steps:
            if message is None:
                assert ring.read() == (model.popleft() if model else None)
            else:
                fits = sum(4 + len(queued) for queued in (*model, message)) <= capacity
                assert ring.write(message) == fits
                model.extend([message] * fits)


def test_a_message_that_can_never_fit_is_an_error(pool):
    with pytest.raises(ValueError, match="cannot fit"):
        Ring(pool, Ring.allocate(pool, 16)).write(bytes(13))


def test_allocations_are_aligned_and_bounded(pool):
    assert [pool.allocate(size).offset for size in (1, 129, 5)] == [0, CACHE_LINE, 3 * CACHE_LINE]
    with pytest.raises(MemoryError):
        pool.allocate(pool.size)


def test_the_segment_has_no_name_to_leak():
    before = set(Path("/dev/shm").glob("*"))
    with contextlib.closing(Pool.create()) as pool:
        assert pool.size == 64 << 20
        assert set(Path("/dev/shm").glob("*")) == before


def test_bells_ring_for_a_message_and_for_space(pool):
    reader, writer = Doorbell.create(), Doorbell.create()
    ring = Ring(pool, Ring.allocate(pool, 16), reader, writer)
    assert not reader.wait(0)
    assert ring.write(bytes(10)) and reader.wait(0)
    assert not ring.write(bytes(10)) and not writer.wait(0)
    assert ring.read() and writer.wait(0)


def numbered(number):
    return number.to_bytes(4) * (1 + number * 7919 % 50_000)


def write_from(ring, number):
    while True:
        number += ring.write(numbered(number))


def read_for_ever(ring):
    while True:
        ring.read()


@contextlib.contextmanager
def killed_afterwards(target, *arguments):
    process = FORK.Process(target=target, args=arguments)
    process.start()
    yield
    process.kill()
    process.join()


def test_a_killed_writer_loses_and_tears_nothing(pool):
    ring, expected = Ring(pool, Ring.allocate(pool, 1 << 20)), 0
    for seed in range(20):
        with killed_afterwards(write_from, ring, expected):
            goal = expected + random.Random(seed).randrange(1, 100)
            while expected < goal:
                if (message := ring.read()) is not None:
                    assert message == numbered(expected)
                    expected += 1
        for message in iter(ring.read, None):
            assert message == numbered(expected)
            expected += 1


def test_a_killed_reader_leaves_whole_messages(pool):
    ring, number = Ring(pool, Ring.allocate(pool, 1 << 20)), 0
    for seed in range(20):
        with killed_afterwards(read_for_ever, ring):
            deadline = time.monotonic() + random.Random(seed).uniform(0.005, 0.03)
            while time.monotonic() < deadline:
                number += ring.write(numbered(number))
        number += ring.write(numbered(number))
        left = list(iter(ring.read, None))
        assert left and left == [numbered(n) for n in range(number - len(left), number)]
