"""The table of processes, the table of rings, and how both are laid out in the pool."""

from typing import NamedTuple, Self

from msgspec import Struct

from ringbuf import CACHE_LINE, Doorbell, Pool, Region, Ring
from stages.pipeline.floor import Floor
from stages.pipeline.sessions import SLOTS
from stages.support.settings import Settings

SUPERVISOR = "supervisor"
STAGES = {
    "vad": "stages.vad.actor:VadActor",
    "stt": "stages.stt.actor:SttActor",
    "llm": "stages.llm.actor:LlmActor",
    "tts": "stages.tts.actor:TtsActor",
    "audio_out": "stages.audio_out.actor:AudioOutActor",
}
GATEWAY = "gateway"  # serves the network, if that is wanted
MB = 1 << 20

# Messages, by writer and reader, with upstream writers first. When one is full its writer keeps the
# message and stops making more, but still takes commands and cancellations.
CHANNELS = {
    ("audio_out", GATEWAY): 2 * MB,
    ("stt", GATEWAY): MB // 4,
    (SUPERVISOR, GATEWAY): MB,
    **{(SUPERVISOR, stage): 12 * MB if stage == "vad" else 2 * MB for stage in STAGES},
    (GATEWAY, "vad"): 2 * MB,
    (GATEWAY, "stt"): 4 * MB,
    (GATEWAY, SUPERVISOR): MB,
    ("vad", "stt"): 8 * MB,
    ("vad", "audio_out"): MB,
    ("llm", "tts"): MB,
    ("tts", "audio_out"): 10 * MB,
    **{(stage, SUPERVISOR): 2 * MB for stage in STAGES},
}
# Raw samples from audio callbacks to the VAD. A callback cannot wait, so when one is full the
# block is lost; a lost block of the microphone's is counted as an overrun.
TAPS = {"capture": MB, "echo": MB // 4}


class Layout(Struct):
    pool_fd: int
    pool_bytes: int
    floors: list[Region]
    bells: dict[str, Doorbell]
    vitals: dict[str, Region]
    channels: dict[tuple[str, str], Region]
    taps: dict[str, Region]

    @classmethod
    def allocate(cls, pool: Pool) -> Self:
        return cls(
            pool.fd,
            pool.size,
            [pool.allocate(Floor.BYTES) for _ in range(SLOTS)],
            {process: Doorbell.create() for process in (SUPERVISOR, *STAGES, GATEWAY)},
            {stage: pool.allocate(CACHE_LINE) for stage in (*STAGES, GATEWAY)},
            {ends: Ring.allocate(pool, capacity) for ends, capacity in CHANNELS.items()},
            {name: Ring.allocate(pool, capacity) for name, capacity in TAPS.items()},
        )

    def descriptors(self) -> list[int]:
        return [self.pool_fd, *(fd for bell in self.bells.values() for fd in bell)]


class Launch(Struct):
    """All that a new stage process is told."""

    stage: str
    actor: str  # its class, as `module:name`
    layout: Layout
    settings: Settings


class Vitals:
    """A stage's heartbeat and counters, which outlive its process."""

    def __init__(self, pool: Pool, region: Region) -> None:
        self.beats, self.overruns, self.underruns = (pool.atomics.cell_u64(region.offset + 8 * n) for n in range(3))


class Wires(NamedTuple):
    """One process's ends of everything."""

    bell: Doorbell
    inboxes: dict[str, Ring]
    outboxes: dict[str, Ring]
    taps: dict[str, Ring]
    floors: list[Floor]  # by slot
    vitals: dict[str, Vitals]

    def floor(self, conversation: int) -> Floor:
        return self.floors[conversation % SLOTS]

    @classmethod
    def connect(cls, process: str, pool: Pool, layout: Layout) -> Self:
        bells = layout.bells
        rings = {ends: Ring(pool, region, bells[ends[1]], bells[ends[0]]) for ends, region in layout.channels.items()}
        watchers = [bells[stage] for stage in STAGES if stage not in ("stt", process)]
        return cls(
            bells[process],
            {writer: ring for (writer, reader), ring in rings.items() if reader == process},
            {reader: ring for (writer, reader), ring in rings.items() if writer == process},
            {name: Ring(pool, region) for name, region in layout.taps.items()},
            [Floor(pool, region, watchers) for region in layout.floors],
            {stage: Vitals(pool, region) for stage, region in layout.vitals.items()},
        )
