"""The sound in an open container: which track, when each frame of it plays, and whether all of it was there."""

import contextlib
from collections.abc import Iterator
from typing import Any, NamedTuple

SHORTEST_GAP_S = 0.1  # anything less may be a rounded timestamp
LONGEST_GAP_S = 3600
LONGEST_BROADCAST_GAP_S = 10  # as for FFmpeg, a longer one is a clock that has jumped
WHOLE_SHARE = 0.75  # of what the header promises

# These give times of their own. In the others, FFmpeg counts at the first frame's rate, which may not last.
_TIMED = {"asf", "avi", "flv", "matroska", "mov", "mpeg", "mpegts", "mxf", "ogg", "rm"}
# These are cut and joined anywhere, so they hold broken packets, and tags that look like them.
_JOINABLE = {"mp3", "mpeg", "mpegts"}
_CLOCK_MAY_JUMP = {"mpeg", "mpegts", "ogg"}
_LENGTH_GUESSED = {"aac", "ac3", "avi", "dts", "eac3", "mpeg", "mpegts"}


class Part(NamedTuple):
    length_s: float
    frame: Any = None  # or else it is a gap


def main_track(container: Any) -> Any:
    """The one that a player would choose: the default, or else the first that is no commentary."""
    from av.stream import Disposition

    def rank(track: Any) -> tuple[bool, bool]:
        is_commentary = bool(track.disposition & (Disposition.comment | Disposition.visual_impaired))
        return Disposition.default not in track.disposition, is_commentary

    return min((track for track in container.streams.audio if track.codec_context), key=rank, default=None)


class Soundtrack:
    def __init__(self, container: Any, track: Any, big_endian: bool) -> None:
        import av

        self._container = container
        self._track = track
        self._decoder = _decoder(track, big_endian)
        self._format = container.format.name.partition(",")[0]
        self._start_s = (container.start_time or 0) / av.time_base  # where the container's clock stood at our zero
        self._stated_s = (container.duration or 0) / av.time_base
        self._played_s = 0.0
        self._reached_s = 0.0  # by any track, since the picture may outlast the sound
        self._bytes = 0
        self._bit_rate = track.bit_rate or 0  # decoding changes it

    def __iter__(self) -> Iterator[Part]:
        """Frames, and the gaps before and between them."""
        for frame in self._frames():
            if gap_s := self._gap_before(frame):
                yield Part(gap_s)
            length_s = frame.samples / frame.sample_rate
            self._played_s += gap_s + length_s
            yield Part(length_s, frame)

    def ended_early(self) -> bool:
        """Ask once it has been read."""
        track = self._track
        promised_s = float(track.duration * track.time_base) if track.duration else self._stated_s
        if self._format in _LENGTH_GUESSED or max(self._played_s, self._reached_s) >= WHOLE_SHARE * promised_s - 0.2:
            return False
        if self._format == "mp3":  # unless one header covers it all, the length was guessed from these very bytes
            return bool(self._bytes < WHOLE_SHARE * promised_s * (self._bit_rate / 8))
        return True

    def _frames(self) -> Iterator[Any]:
        import av

        passed_over = [av.FFmpegError] if self._format in _JOINABLE else []
        for packet in self._container.demux():
            if packet.pts is not None:
                self._reached_s = max(self._reached_s, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
            if packet.stream is self._track:
                self._bytes += packet.size
                with contextlib.suppress(*passed_over):
                    yield from self._decoder.decode(packet)
                if not packet.size and packet.dts is None:
                    return  # that was the last, and PyAV would trip over any track that turned up on the way

    def _gap_before(self, frame: Any) -> float:
        if self._format not in _TIMED or frame.time is None:
            return 0
        gap_s: float = frame.time - self._start_s - self._played_s
        if self._played_s and self._format in _CLOCK_MAY_JUMP and not -1 < gap_s < LONGEST_BROADCAST_GAP_S:
            self._start_s += gap_s
            return 0
        is_believable = gap_s < min(self._stated_s or LONGEST_GAP_S, LONGEST_GAP_S)
        return gap_s if gap_s >= SHORTEST_GAP_S and is_believable else 0


def _decoder(track: Any, big_endian: bool) -> Any:
    """FFmpeg reads a big-endian WAV's header correctly, but would decode its samples as little-endian."""
    given = track.codec_context
    if not (big_endian and given.name.endswith("le")):
        return given
    decoder = given.create(f"{given.name[:-2]}be", "r")
    decoder.sample_rate, decoder.layout = given.sample_rate, given.layout
    return decoder
