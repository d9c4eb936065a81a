import tracemalloc

import av
import numpy as np
import pytest

from fastvoice import BadInput
from fastvoice.listening import recordings
from fastvoice.listening.transcription import transcribe
from stages.audio import RATE_HZ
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
