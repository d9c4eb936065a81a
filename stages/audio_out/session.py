"""Playback for a conversation over the network: its replies go to the gateway, a little ahead of real time."""

import time
from collections import deque
from collections.abc import Callable

from stages.audio_out.buffer import LARGEST_BLOCK, PlaybackBuffer
from stages.audio_out.playback import Playback, Replies
from stages.messages import Message
from stages.messages.serving import LINE_RATE_HZ, Voiced
from stages.pipeline.actor import BUSY, IDLE
from stages.pipeline.floor import Floor, State
from stages.sound.audio import to_pcm

LEAD_S = 0.2  # covers the network's jitter, and is how long a reply plays on once the user speaks
BLOCK = LINE_RATE_HZ // 20
WATCH_S = 0.02


class PlaybackSession:
    def __init__(self, floor: Floor, offer: Callable[[Voiced], bool], report: Callable[[Message], None]) -> None:
        """`offer` returns False if the gateway has no room now."""
        self._floor = floor
        self._offer = offer
        self._report = report
        self._buffer = PlaybackBuffer(floor)
        self._replies = Replies(lead_in_s=0)
        self._unsent = deque[Voiced]()
        self._sent_until = 0.0

    def handle(self, message: Message) -> None:
        self._replies.take(message)

    def step(self) -> float:
        for reply in self._replies.dropped_from(self._floor):
            self._retire(reply, interrupted=True)
        if not self._replies:
            return IDLE
        reply = next(iter(self._replies.values()))
        reply.load(self._buffer, LINE_RATE_HZ)
        if self._floor.state(reply.epoch) is not State.COMMITTED:
            return IDLE
        while self._flush() and self._pull(reply):
            pass
        if not self._unsent and reply.is_heard(time.monotonic()):
            self._retire(reply, interrupted=False)
            return BUSY
        return WATCH_S

    def drop_replies(self) -> None:
        self._replies.drop_all(self._report)

    def _flush(self) -> bool:
        while self._unsent and self._offer(self._unsent[0]):
            self._unsent.popleft()
        return not self._unsent

    def _pull(self, reply: Playback) -> bool:
        """Take the next words or sound that are due. False if none are."""
        if words := reply.next_words():
            self._unsent.append(Voiced(reply.epoch, words))
            return True
        track, now = reply.track, time.monotonic()
        assert track
        paced = reply.output.real_time
        count = min(track.written - track.played, BLOCK if paced else LARGEST_BLOCK)
        track.starved |= paced and not count and track.played > 0 and self._sent_until < now
        if not count or (paced and self._sent_until > now + LEAD_S):
            return False
        heard_at = max(self._sent_until, now)
        before = track.played
        block = self._buffer.play(count, heard_at, LINE_RATE_HZ)
        if track.played == before:  # the user is speaking
            return False
        self._sent_until = heard_at + count / LINE_RATE_HZ if paced else now
        track.heard_until = self._sent_until
        self._unsent.append(Voiced(reply.epoch, pcm=to_pcm(block).tobytes()))
        return True

    def _retire(self, reply: Playback, interrupted: bool) -> None:
        self._unsent = deque(part for part in self._unsent if part.epoch != reply.epoch)
        self._sent_until = 0
        self._report(reply.report(interrupted, self._floor))
        del self._replies[reply.epoch]  # last, so that an exception leaves its report owed
