import io
import itertools
import json
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import av
import numpy as np
import pytest

from benchmarks.endurance import until
from fastvoice import BadInput
from fastvoice.cli import speech
from fastvoice.cli import transcribe as command
from fastvoice.cli.arguments import parser
from fastvoice.listening import recordings, subtitles, transcription
from fastvoice.listening.subtitles import Segment
from stages.sound.audio import RATE_HZ
from stages.stt.recognition import Recognition
from tests.support import fastvoice_json, hiss, save_wav, silence

# Each word is a tone of its own pitch, so the true time of every word is known.
WORDS = [f"{a}{b}ing" for a, b in itertools.product("bl cr dr fl gr st".split(), "ak em ip od ug".split())]
WORD_S = 0.4


def tones(first, last):
    times = np.arange(int(WORD_S * RATE_HZ)) / RATE_HZ
    envelope = 0.3 * np.sin(np.pi * times / WORD_S) ** 0.5
    return np.concatenate([envelope * np.sin(2 * np.pi * (500 + 100 * n) * times) for n in range(first, last)])


class ToneRecogniser:
    def transcribe(self, samples):
        power = np.abs(np.fft.rfft(samples)) ** 2 / len(samples)
        pitches = np.fft.rfftfreq(len(samples), 1 / RATE_HZ)
        heard = (word for n, word in enumerate(WORDS) if power[abs(pitches - 500 - 100 * n) < 30].sum() > 40)
        return Recognition(" ".join(heard))


class LateDetector:
    """Like Silero, it is late at both ends of speech."""

    def __init__(self):
        self._loud = [False] * 10

    def __call__(self, frame):
        self._loud.append(frame.std() > 0.01)
        return float(any(self._loud[-12:-8]))


@pytest.fixture
def transcribe(home, monkeypatch, capsys):
    monkeypatch.setattr(transcription, "load_recogniser", lambda settings: ToneRecogniser())
    monkeypatch.setattr(transcription, "Silero", LateDetector)
    monkeypatch.setattr(command.models, "prepare", lambda configured, stages: configured)

    def run(parts, *flags):
        file = save_wav(home / "a.wav", np.concatenate(parts))
        command.transcribe(parser().parse_args(["transcribe", str(file), *flags]))
        return capsys.readouterr()

    return run


def parsed_by_ffmpeg(text, kind):
    cues = []
    with av.open(io.BytesIO(text.encode())) as container:
        assert container.format.name == {"srt": "srt", "vtt": "webvtt"}[kind]
        for packet in container.demux():
            if packet.size:
                (subtitle,) = packet.decode()
                shown = subtitle.ass.decode().split(",", 8)[8].replace("\\N", " ")
                cues.append(Segment(packet.pts / 1000, (packet.pts + packet.duration) / 1000, shown))
    return cues


def segments_in(printed):
    return [Segment(**segment) for segment in json.loads(printed.out)["segments"]]


def test_paragraphs_start_at_long_pauses(transcribe):
    printed = transcribe([silence(3), tones(0, 1), silence(1.5), tones(1, 2), silence(2.5), tones(2, 3)])
    assert printed.out.splitlines() == [WORDS[0], WORDS[1], "", WORDS[2]]
    assert not printed.err


def test_segments_are_cut_at_pauses_and_timed_by_the_speech(transcribe):
    printed = transcribe([silence(2), tones(0, 8), silence(0.5), tones(8, 18), silence(3), tones(18, 20)], "--json")
    segments = segments_in(printed)
    assert json.loads(printed.out)["transcript"].split() == WORDS[:20]
    assert [segment.text.split() for segment in segments] == [WORDS[:8], WORDS[8:18], WORDS[18:20]]
    assert [segment.start_s for segment in segments] == pytest.approx([2, 5.7, 12.7], abs=0.05)
    assert [segment.end_s for segment in segments] == pytest.approx([5.2, 9.7, 13.5], abs=0.05)


@pytest.mark.parametrize("kind", ["srt", "vtt"])
def test_speech_without_a_pause_gives_readable_cues(transcribe, kind):
    audio = [silence(1), tones(0, 30), silence(1)]
    printed = transcribe(audio, "--format", kind).out
    cues = parsed_by_ffmpeg(printed, kind)
    assert cues == segments_in(transcribe(audio, "--json"))
    assert " ".join(cue.text for cue in cues).split() == WORDS
    assert max(map(len, printed.splitlines())) <= 42
    assert all(map(subtitles.fits_one_cue, cues))
    assert all(before.end_s <= after.start_s for before, after in itertools.pairwise(cues))
    for cue in cues:
        assert cue.start_s == pytest.approx(1 + WORD_S * WORDS.index(cue.text.split()[0]), abs=0.2)


@pytest.mark.parametrize("text", ["".join(map(chr, range(0x4E00, 0x4F00))), "x" * 300, " ".join(WORDS * 3)], ids=len)
@pytest.mark.parametrize("spoken_words", [1, 30])
def test_any_text_is_divided_even_if_a_second_reading_fails(transcribe, monkeypatch, text, spoken_words):
    readings = iter([text])
    monkeypatch.setattr(ToneRecogniser, "transcribe", lambda self, samples: Recognition(next(readings, "")))
    segments = segments_in(transcribe([silence(1), tones(0, spoken_words)], "--json"))
    assert "".join(segment.text for segment in segments).replace(" ", "") == text.replace(" ", "")
    assert all(map(subtitles.fits_one_cue, segments))
    assert all(segment.start_s < segment.end_s for segment in segments)


def test_text_never_becomes_markup_or_a_cue():
    texts = ["<i>a</i> &lt; R&D", "a\n\n7\n00:00:01,000 --> 00:00:02,000", "{\\an8}a\\Nb", "42", "NOTE this", "7"]
    segments = [Segment(3600 + n, 3600.5 + n, text) for n, text in enumerate(texts)]
    srt = "\n".join(subtitles.srt_cue(n + 1, segment) for n, segment in enumerate(segments))
    vtt = "\n".join([subtitles.VTT_HEADER, *map(subtitles.vtt_cue, segments)])
    for kind, text in ("srt", srt), ("vtt", vtt):
        cues = parsed_by_ffmpeg(text, kind)
        assert [cue.start_s for cue in cues] == [segment.start_s for segment in segments]
        assert [cue.text for cue in cues[3:]] == texts[3:]
    assert parsed_by_ffmpeg(vtt, "vtt")[0].text == texts[0]
    assert parsed_by_ffmpeg(srt, "srt")[0].text == "‹i›a‹/i› ＆lt; R&D"
    assert not set("<{\\") & set(srt)


def test_a_terminal_gets_a_progress_bar(transcribe, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    printed = transcribe([silence(1), tones(0, 5)])
    assert "0 of 3 s" in printed.err
    assert printed.out.split() == WORDS[:5]


def test_refusals_print_nothing(transcribe, capsys):
    with pytest.raises(BadInput, match="no speech"):
        transcribe([silence(1)], "--format", "vtt")
    with pytest.raises(BadInput, match="either --json"):
        transcribe([tones(0, 1)], "--format", "srt", "--json")
    assert not capsys.readouterr().out


def test_a_file_can_still_be_named_like_standard_input():
    assert parser().parse_args(["transcribe", "./-"]).file == Path("-")


def run_with_input(monkeypatch, line, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content), encoding="latin-1"))
    arguments = parser().parse_args(line.split())
    getattr(speech, arguments.command)(arguments)


@pytest.mark.parametrize("line", ["say - --json", "ask --text - --json"])
def test_piped_text(home, monkeypatch, line):
    monkeypatch.setattr(speech.client, "send", lambda request: sent.append(request.text) or {})
    sent = []
    run_with_input(monkeypatch, line, "\ufeffUn café?\n".encode())
    assert sent == ["Un café?"]
    causes = {b"": "empty", b" \n": "empty", b"caf\xe9": "UTF-8", b"a\0b\0": "UTF-8", b"y" * 10**6: "limit is 4000"}
    for content, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            run_with_input(monkeypatch, line, content)


def test_a_piped_question_is_private_and_is_removed(home, tmp_path, monkeypatch):
    seen = SimpleNamespace()

    def refuse(request):
        seen.file = Path(request.file)
        seen.mode = seen.file.stat().st_mode & 0o777
        seen.length = len(recordings.read_question(seen.file))
        raise BadInput(f"no speech was found in {request.file}")

    monkeypatch.setattr(speech.client, "send", refuse)
    with pytest.raises(BadInput, match="found in standard input"):
        run_with_input(monkeypatch, "ask -", save_wav(tmp_path / "a.wav", hiss(1, 0.1)).read_bytes())
    assert (seen.mode, seen.length) == (0o600, RATE_HZ)
    assert not seen.file.exists()


def test_a_piped_question_is_removed_if_the_command_is_killed(home, tmp_path):
    question = save_wav(tmp_path / "a.wav", hiss(1, 0.1))
    with socket.socket(socket.AF_UNIX) as daemon, question.open("rb") as audio:
        daemon.bind(str(home / "control.sock"))
        daemon.listen()
        daemon.settimeout(60)
        with subprocess.Popen([sys.executable, "-m", "fastvoice", "ask", "-"], stdin=audio) as asking:
            try:
                connection, _ = daemon.accept()
                with connection, connection.makefile() as lines:
                    copy = Path(json.loads(lines.readline())["file"])
                    assert copy.exists()
                    asking.kill()
            finally:
                asking.kill()
    until(lambda: not copy.exists())


@pytest.mark.models
def test_real_speech_is_timed(home, shared):
    result = fastvoice_json("transcribe", shared / "speech/timed/question-00.wav", "--profile=tiny")
    (segment,) = result["segments"]
    assert "Japan" in segment["text"]
    assert segment["end_s"] == pytest.approx(2.03, abs=0.15)
