import contextlib
import multiprocessing
import time

import msgspec
import pytest

from ringbuf import Pool
from stages import messages
from stages.pipeline.floor import SLOTS, Floor, Mark, State
from stages.pipeline.mailbox import Mailbox
from stages.pipeline.wiring import Layout, Wires
from tests.simulation.clock import VirtualClock


@pytest.fixture
def floor():
    with contextlib.closing(Pool.create(1 << 16)) as pool:
        yield Floor(pool, pool.allocate(Floor.BYTES))


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_when_commit_and_drop_race_exactly_one_wins(floor):
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe()

    def drop_each():
        while epoch := theirs.recv():
            theirs.send(floor.drop(epoch))

    rival = context.Process(target=drop_each)
    rival.start()
    for attempt in range(500):
        ours.send(epoch := floor.open())
        time.sleep(attempt % 3 * 1e-5)
        assert floor.commit(epoch, 0) != ours.recv()
        floor.close(epoch)
    ours.send(0)
    rival.join()


def test_a_long_reply_outlives_many_drafts(floor):
    reply = floor.open()
    floor.commit(reply, due=12.5)
    for _ in range(3 * SLOTS):
        floor.drop(floor.open())
    assert floor.epochs() == [reply]
    assert floor.noted(reply, Mark.DUE) == 12.5
    floor.close(reply)
    assert floor.state(reply) is State.CLOSED


def test_a_pause_lapses():
    clock = VirtualClock()
    floor = Floor.private(clock)
    floor.pause(0.2)
    assert floor.paused
    clock.run(0.25)
    assert not floor.paused


def example(kind):
    info = msgspec.inspect
    if isinstance(kind, info.StructType):
        return kind.cls(**{field.name: example(field.type) for field in kind.fields})
    if isinstance(kind, info.ListType):
        return [example(kind.item_type)]
    if isinstance(kind, info.VarTupleType):
        return (example(kind.item_type),)
    if isinstance(kind, info.UnionType | info.LiteralType):
        return example(kind.types[0]) if isinstance(kind, info.UnionType) else kind.values[0]
    if isinstance(kind, info.EnumType):
        return next(iter(kind.cls))
    values = {info.IntType: 7, info.FloatType: 0.5, info.StrType: "é", info.BytesType: b"\0", info.BoolType: True}
    return values.get(type(kind), {"key": 1})


@pytest.mark.parametrize("kind", messages.Message.__subclasses__())
def test_every_message_round_trips(kind):
    message = example(msgspec.inspect.type_info(kind))
    assert messages.decode(messages.encode(message)) == message


def test_a_full_ring_neither_blocks_nor_loses():
    with contextlib.closing(Pool.create()) as pool:
        layout = Layout.allocate(pool)
        writer, reader = (Mailbox(Wires.connect(stage, pool, layout)) for stage in ("llm", "tts"))
        sent = [messages.speaking.Chunk(number, "x" * 100_000, "") for number in range(30)]
        for chunk in sent:
            writer.send("tts", chunk)
        assert not writer.flush()
        received = []
        while len(received) < len(sent):
            received += [message for _, message in reader.receive()]
            writer.flush()
        assert received == sent


def test_messages_arrive_upstream_first():
    with contextlib.closing(Pool.create()) as pool:
        layout = Layout.allocate(pool)
        for stage in "audio_out", "vad", "stt":
            Mailbox(Wires.connect(stage, pool, layout)).send("supervisor", messages.health.Ready())
        received = Mailbox(Wires.connect("supervisor", pool, layout)).receive()
        assert [writer for writer, _ in received] == ["vad", "stt", "audio_out"]
