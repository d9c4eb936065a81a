"""transcribe: a recording as text, subtitles or JSON."""

import contextlib
import itertools
import logging
import math
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace

from tqdm import tqdm

from fastvoice import models
from fastvoice.cli.arguments import PIPED, configuration
from fastvoice.cli.output import printable, show_json
from fastvoice.listening import recordings, subtitles, transcription
from fastvoice.listening.subtitles import Segment
from fastvoice.listening.transcription import Passage
from stages.sound.audio import RATE_HZ, Samples
from stages.support.errors import BadInput

PARAGRAPH_PAUSE_S = 2

log = logging.getLogger(__name__)


def transcribe(arguments: Namespace) -> None:
    if arguments.json and arguments.format != "text":
        raise BadInput(f"choose either --json, which has the times too, or --format {arguments.format}")
    configured = configuration(arguments)
    source = recordings.piped() if arguments.file == PIPED else recordings.opened(arguments.file)
    with source as recording:
        header = recording.header()
        audio = recording.stream()
        start = next(audio)  # refuse a bad file before loading a model
        if header.tracks > 1:
            log.info("Transcribing audio track %d of %d", header.track, header.tracks)
        settings = models.prepare(configured, ["stt"]).settings
        with _progress_bar(header.length_s) as bar:
            passages = transcription.passages(_advancing(bar, itertools.chain([start], audio)), settings)
            first = next(passages, None)
            if first is None:
                raise BadInput(f"no speech was found in {recording.name}")
            show = _SHOW["json" if arguments.json else arguments.format]
            show(itertools.chain([first], passages))


def _progress_bar(length_s: float | None) -> tqdm:
    with_length = "{percentage:3.0f}%|{bar}| {n:.0f} of {total:.0f} s, {remaining} left"
    return tqdm(
        total=length_s,
        bar_format=with_length if length_s else "{n:.0f} s transcribed",
        disable=not (sys.stderr and sys.stderr.isatty()),
        leave=False,
        dynamic_ncols=True,
        smoothing=0,  # reading races ahead, then waits for the recogniser
    )


def _advancing(bar: tqdm, audio: Iterable[Samples]) -> Iterator[Samples]:
    for samples in audio:
        yield samples
        left_s = (bar.total or math.inf) - bar.n  # a header can understate the length
        bar.update(min(len(samples) / RATE_HZ, left_s))


def _print(text: str) -> None:
    """Above the progress bar, if they share a terminal."""
    with tqdm.external_write_mode() if sys.stdout.isatty() else contextlib.nullcontext():
        print(text)


def _show_text(passages: Iterable[Passage]) -> None:
    previous_end_s = math.inf
    for passage in passages:
        if passage.whole.start_s - previous_end_s >= PARAGRAPH_PAUSE_S:
            _print("")
        _print(printable(passage.whole.text))
        previous_end_s = passage.whole.end_s


def _show_json(passages: Iterable[Passage]) -> None:
    texts = []
    segments: list[dict[str, object]] = []
    try:
        for passage in passages:
            texts.append(passage.whole.text)
            segments.extend(map(asdict, passage.segments))
    finally:  # what came before damage or Ctrl-C still counts
        with tqdm.external_write_mode():
            show_json({"transcript": " ".join(texts), "segments": segments})


def _printable_segments(passages: Iterable[Passage]) -> Iterator[Segment]:
    for passage in passages:
        for segment in passage.segments:
            yield replace(segment, text=printable(segment.text))


def _write_utf8() -> None:
    """Whatever the locale: players expect it."""
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]


def _show_srt(passages: Iterable[Passage]) -> None:
    _write_utf8()
    for number, segment in enumerate(_printable_segments(passages), start=1):
        _print(subtitles.srt_cue(number, segment))


def _show_vtt(passages: Iterable[Passage]) -> None:
    _write_utf8()
    _print(subtitles.VTT_HEADER)
    for segment in _printable_segments(passages):
        _print(subtitles.vtt_cue(segment))


_SHOW = {"text": _show_text, "json": _show_json, "srt": _show_srt, "vtt": _show_vtt}
