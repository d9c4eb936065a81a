"""Timed text as SubRip (SRT) or WebVTT. A cue is one subtitle: its times, then its lines."""

import html
import re
import textwrap
from dataclasses import dataclass

LONGEST_CUE_S = 7
LINE_CHARACTERS = 42
MOST_LINES = 2
VTT_HEADER = "WEBVTT\n"

# SubRip has no escapes, and players read <tags>, {overrides}, \N and sometimes &entities; in it.
_LOOK_ALIKES = str.maketrans("<>{}\\", "‹›｛｝＼")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")


@dataclass(frozen=True)
class Segment:
    start_s: float
    end_s: float
    text: str


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), width, break_on_hyphens=False)


def fits_one_cue(segment: Segment) -> bool:
    is_brief = segment.end_s - segment.start_s <= LONGEST_CUE_S
    return is_brief and len(_wrap(segment.text, LINE_CHARACTERS)) <= MOST_LINES


def _even_lines(text: str) -> str:
    """As few lines as possible, of about the same length."""
    lines = _wrap(text, LINE_CHARACTERS)
    longest_word = max(map(len, text.split()), default=1)
    for width in range(longest_word, LINE_CHARACTERS):
        narrower = _wrap(text, width)
        if len(narrower) == len(lines):
            return "\n".join(narrower)
    return "\n".join(lines)


def _timestamp(time_s: float, decimal_mark: str) -> str:
    seconds, milliseconds = divmod(round(time_s * 1000), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{milliseconds:03}"


def _times(segment: Segment, decimal_mark: str) -> str:
    return f"{_timestamp(segment.start_s, decimal_mark)} --> {_timestamp(segment.end_s, decimal_mark)}"


def srt_cue(number: int, segment: Segment) -> str:
    text = _ENTITY_START.sub("＆", segment.text.translate(_LOOK_ALIKES))
    return f"{number}\n{_times(segment, ',')}\n{_even_lines(text)}\n"


def vtt_cue(segment: Segment) -> str:
    text = html.escape(_even_lines(segment.text), quote=False)
    return f"{_times(segment, '.')}\n{text}\n"
