import io
import sys
import tracemalloc
import wave

import av
import numpy as np
import pytest

from fastvoice import BadInput
from fastvoice.listening import recordings
from fastvoice.listening.transcription import transcribe
from stages.audio import RATE_HZ, to_pcm
from stages.language.words import words
from tests.support import hiss, save_wav, silence

FORMATS = [
    ("wav", "pcm_u8", 8000, "mono"),
    ("wav", "pcm_s24le", 96_000, "5.1"),
    ("wav", "pcm_f32le", 44_100, "stereo"),
    ("aiff", "pcm_s16be", 22_050, "stereo"),
    ("flac", "flac", 48_000, "stereo"),
    ("mp3", "libmp3lame", 44_100, "stereo"),
    ("m4a", "aac", 44_100, "mono"),
    ("ogg", "libopus", 48_000, "stereo"),
]


def save_tone(path, codec, rate_hz, layout):
    tone = (0.5 * np.sin(2 * np.pi * 440 * np.arange(3 * rate_hz) / rate_hz)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(np.tile(tone, (av.AudioLayout(layout).nb_channels, 1)), "fltp", layout)
    frame.sample_rate = rate_hz
    with av.open(str(path), "w") as container:
        track = container.add_stream(codec, rate_hz, layout=layout)
        container.mux(track.encode(frame) + track.encode(None))
    return path


@pytest.mark.parametrize("kind", FORMATS, ids=[codec for _, codec, *_ in FORMATS])
def test_every_format_gives_the_same_tone(tmp_path, kind):
    samples = recordings.read_question(save_tone(tmp_path / f"a:b.{kind[0]}", *kind[1:]))
    assert len(samples) / RATE_HZ == pytest.approx(3, abs=0.1)
    assert np.abs(np.fft.rfft(samples[RATE_HZ : 2 * RATE_HZ])).argmax() == 440
    assert samples.std() == pytest.approx(0.35, abs=0.03)


@pytest.mark.parametrize("kind", FORMATS[:-1], ids=[codec for _, codec, *_ in FORMATS[:-1]])
def test_a_truncated_file_is_refused(tmp_path, kind):
    file = save_tone(tmp_path / f"tone.{kind[0]}", *kind[1:])
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(BadInput, match="truncated"):
        recordings.read_question(file)


def test_joined_mp3_files_and_an_avi(tmp_path):
    parts = [
        save_tone(tmp_path / f"{rate}.mp3", "libmp3lame", rate, layout)
        for rate, layout in ((44_100, "stereo"), (48_000, "mono"))
    ]
    (joined := tmp_path / "joined.mp3").write_bytes(b"".join(part.read_bytes() for part in parts))
    for file, length_s in (joined, 6), (save_tone(tmp_path / "film.avi", "libmp3lame", 44_100, "stereo"), 3):
        assert len(recordings.read_question(file)) / RATE_HZ == pytest.approx(length_s, abs=0.2)


def test_other_bad_files(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "list.m3u8").write_text(f"#EXTM3U\n#EXTINF:1,\n{save_wav(tmp_path / 'long.wav', hiss(121, 0.1))}\n")
    save_wav(tmp_path / "zeros.wav", silence(1))
    causes = {
        "empty.wav": "empty",
        "list.m3u8": "not audio",
        "zeros.wav": "silent",
        "long.wav": "120 s",
        "gone": "no such",
    }
    for name, cause in causes.items():
        with pytest.raises(BadInput, match=cause):
            recordings.read_question(tmp_path / name)


@pytest.mark.models
def test_the_public_formats_are_understood(tiny, shared):
    for file in sorted((shared / "speech/formats").iterdir()):
        heard = set(words(" ".join(transcribe(recordings.stream(file), tiny))))
        assert heard & ({"minutes"} if file.name.startswith("timer") else {"three", "3", "123"}), file.name


@pytest.mark.models
def test_a_long_recording_is_transcribed_whole_in_bounded_memory(tiny, speak, tmp_path):
    passage = np.concatenate([speak("The quick brown fox jumps over the lazy dog."), silence(12)])
    file = save_wav(tmp_path / "long.wav", np.tile(passage, 40))
    passages = transcribe(recordings.stream(file), tiny)
    heard = [next(passages)]
    tracemalloc.start()
    heard += passages
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert words(" ".join(heard)).count("fox") == 40
    assert peak < file.stat().st_size / 2


def save_channels(path, *channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes(to_pcm(np.stack(channels, axis=1)).tobytes())
    return path


def hum(seconds, pitch_hz=100):
    return 0.4 * np.cos(2 * np.pi * pitch_hz * np.arange(seconds * RATE_HZ) / RATE_HZ)


@pytest.mark.parametrize("gains", [(1, 1), (1, -1), (-0.7, 1), (1, 0), (0, 1), (0, 0, 1, 0, 0, 0)], ids=str)
def test_channels_neither_cancel_nor_dilute_the_sound(tmp_path, gains):
    sound = np.concatenate([silence(0.5), hum(2)])
    heard = recordings.read_question(save_channels(tmp_path / "a.wav", *(gain * sound for gain in gains)))
    assert heard.std() == pytest.approx(sound.std(), rel=0.02)
    assert abs(np.corrcoef(heard, sound)[0, 1]) > 0.99


def test_a_change_of_phase_is_followed_without_a_click(tmp_path):
    left = hum(8)
    right = left * np.clip(np.linspace(30, -50, len(left)), -1, 1)
    heard = recordings.read_question(save_channels(tmp_path / "a.wav", left, right))
    assert heard[-2 * RATE_HZ :].std() == pytest.approx(left.std(), rel=0.05)
    assert np.abs(np.diff(heard)).max() < 2 * np.abs(np.diff(left)).max()


def test_a_quiet_speaker_on_the_other_channel_is_kept(tmp_path):
    left = np.concatenate([hum(2), silence(1)])
    right = np.concatenate([silence(2), 0.1 * hum(1, 300)])
    heard = recordings.read_question(save_channels(tmp_path / "a.wav", left, right))
    assert heard[-RATE_HZ:].std() == pytest.approx(right[-RATE_HZ:].std(), rel=0.1)


def pipe(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize("kind", FORMATS, ids=[codec for _, codec, *_ in FORMATS])
def test_every_format_can_be_piped(tmp_path, monkeypatch, kind):
    file = save_tone(tmp_path / f"tone.{kind[0]}", *kind[1:])
    pipe(monkeypatch, file.read_bytes())
    with recordings.piped(as_question=True) as recording:
        assert np.array_equal(recording.question(), recordings.read_question(file))


@pytest.mark.parametrize("stated", [0, 0x7FFFF000, 0x80000000, 0xFFFFFFFF], ids=hex)
def test_a_piped_wav_need_not_know_its_length(tmp_path, monkeypatch, stated):
    wav = bytearray(save_wav(tmp_path / "a.wav", hum(2)).read_bytes())
    wav[4:8] = wav[40:44] = stated.to_bytes(4, "little")
    pipe(monkeypatch, wav)
    with recordings.piped() as recording:
        assert len(recording.question()) == 2 * RATE_HZ


def test_bad_piped_input_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(recordings, "MOST_PIPED_QUESTION_MIB", 5)
    long = save_wav(tmp_path / "long.wav", hiss(300, 0.1)).read_bytes()
    causes = {"not audio": b"y\n" * 2**22, "120 s": long, "5 MiB": b"\0\0\0\x08ftyp" + bytes(2**23)}
    for cause, content in causes.items():
        pipe(monkeypatch, content)
        with pytest.raises(BadInput, match=f"standard input .*{cause}"), recordings.piped(as_question=True):
            pass
        assert sys.stdin.buffer.read(1)
