import io
import sys
import tracemalloc
import wave

import av
import numpy as np
import pytest
from av.stream import Disposition

from fastvoice import BadInput
from fastvoice.listening import recordings
from fastvoice.listening.transcription import transcribe
from stages.sound.audio import RATE_HZ, to_pcm
from stages.text.words import words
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
    ("ts", "aac", 48_000, "stereo"),
    ("mpeg", "mp2", 44_100, "stereo"),
    ("flv", "aac", 44_100, "mono"),
    ("wma", "wmav2", 44_100, "stereo"),
    ("ac3", "ac3", 48_000, "stereo"),
]
STATING_A_LENGTH = [kind for kind in FORMATS if kind[0] not in ("ogg", "ts", "mpeg", "wma", "ac3")]


def save_tone(path, codec, rate_hz, layout, bit_rate=128_000):
    tone = (0.5 * np.sin(2 * np.pi * 440 * np.arange(3 * rate_hz) / rate_hz)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(np.tile(tone, (av.AudioLayout(layout).nb_channels, 1)), "fltp", layout)
    frame.sample_rate = rate_hz
    with av.open(str(path), "w") as container:
        track = container.add_stream(codec, rate_hz, layout=layout, bit_rate=bit_rate)
        container.mux(track.encode(frame) + track.encode(None))
    return path


@pytest.mark.parametrize("kind", FORMATS, ids=[codec for _, codec, *_ in FORMATS])
def test_every_format_gives_the_same_tone(tmp_path, kind):
    samples = recordings.read_question(save_tone(tmp_path / f"a:b.{kind[0]}", *kind[1:]))
    assert len(samples) / RATE_HZ == pytest.approx(3, abs=0.1)
    assert np.abs(np.fft.rfft(samples[RATE_HZ : 2 * RATE_HZ])).argmax() == 440
    assert samples.std() == pytest.approx(0.35, abs=0.03)


@pytest.mark.parametrize("kind", STATING_A_LENGTH, ids=str)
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


def test_a_joined_mp3_is_whole_though_its_length_is_misjudged(tmp_path):
    thin = save_tone(tmp_path / "a.mp3", "libmp3lame", 44_100, "mono", bit_rate=32_000)
    rich = save_tone(tmp_path / "b.mp3", "libmp3lame", 48_000, "stereo", bit_rate=320_000)
    (joined := tmp_path / "joined.mp3").write_bytes(thin.read_bytes() + rich.read_bytes())
    with recordings.opened(joined) as recording:
        assert recording.header().length_s > 12
        assert not recording.lasts_longer_than(7)
        assert len(recording.question()) / RATE_HZ == pytest.approx(6, abs=0.2)


def save_film(path, tracks, length_s=12):
    """A track is its disposition, its pitch, and the seconds in which it sounds. Between those it has no packets."""
    video_codec, audio_codec = {".flv": ("flv", "aac"), ".mpeg": ("mpeg2video", "mp2")}.get(
        path.suffix, ("mpeg4", "aac")
    )
    with av.open(str(path), "w") as container:
        picture = container.add_stream(video_codec, 25, width=32, height=32)
        sounds = [container.add_stream(audio_codec, 48_000, layout="mono") for _ in tracks]
        packets = [packet for _ in range(25 * length_s) for packet in picture.encode(av.VideoFrame(32, 32, "yuv420p"))]
        packets += picture.encode(None)
        for sound, (disposition, pitch_hz, seconds) in zip(sounds, tracks, strict=True):
            sound.disposition = disposition
            tone = 0.5 * np.sin(2 * np.pi * pitch_hz * np.arange(48_000 * length_s, dtype=np.float32) / 48_000)
            frame = av.AudioFrame.from_ndarray(tone[None], "fltp", "mono")
            frame.sample_rate, frame.pts = 48_000, 0
            encoded = sound.encode(frame) + sound.encode(None)
            packets += [packet for packet in encoded if packet.pts // 48_000 in seconds]
        container.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def sounding_seconds(samples):
    halves = (samples[start : start + RATE_HZ // 2] for start in range(RATE_HZ // 4, len(samples), RATE_HZ))
    return [second for second, half in enumerate(halves) if half.std() > 0.2]


@pytest.mark.parametrize("seconds", [[5, 6], [0, 1, 4, 5], [10]], ids=str)
@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "mpeg", "flv"])
def test_sound_keeps_its_place_beside_the_picture(tmp_path, suffix, seconds):
    film = save_film(tmp_path / f"film.{suffix}", [(0, 440, seconds)])
    assert sounding_seconds(recordings.read_question(film)) == seconds


def test_a_jump_of_a_broadcasts_clock_is_no_gap(tmp_path):
    film = save_film(tmp_path / "film.ts", [(0, 440, [0, 1])], length_s=2)
    with av.open(str(film)) as source, av.open(str(later := tmp_path / "later.ts"), "w") as copy:
        streams = [copy.add_stream_from_template(stream) for stream in source.streams]
        for packet in (packet for packet in source.demux() if packet.size):
            packet.pts, packet.dts = packet.pts + 90_000 * 600, packet.dts + 90_000 * 600
            packet.stream = streams[packet.stream.index]
            copy.mux(packet)
    film.write_bytes(film.read_bytes() + later.read_bytes())
    assert sounding_seconds(recordings.read_question(film)) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("suffix", "dispositions"),
    [("mp4", (0, Disposition.default)), ("mkv", (0, Disposition.default)), ("mkv", (Disposition.comment, 0))],
    ids=str,
)
def test_the_track_that_a_player_would_choose_is_read(tmp_path, suffix, dispositions):
    tracks = [
        (int(disposition), pitch_hz, [0, 1]) for disposition, pitch_hz in zip(dispositions, (300, 700), strict=True)
    ]
    with recordings.opened(save_film(tmp_path / f"film.{suffix}", tracks, length_s=2)) as recording:
        assert (recording.header().track, recording.header().tracks) == (2, 2)
        assert np.abs(np.fft.rfft(recording.question()[:RATE_HZ])).argmax() == 700


@pytest.mark.parametrize(
    "text", ["ffconcat version 1.0\nfile {}\n", "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{}\n#EXT-X-ENDLIST\n"]
)
@pytest.mark.parametrize("name", ["list.ts", "list.m3u8"])
def test_a_recording_cannot_name_another(tmp_path, name, text):
    (tmp_path / name).write_text(text.format(save_tone(tmp_path / "other.ts", "aac", 48_000, "mono").name))
    with pytest.raises(BadInput, match="not audio"):
        recordings.read_question(tmp_path / name)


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
