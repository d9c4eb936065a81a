import numpy as np
import pytest

from stages.audio_out.buffer import CAPACITY, PlaybackBuffer
from stages.audio_out.playback import Playback
from stages.messages.speaking import Chunk, Play, Sound
from stages.pipeline.floor import Floor

RATE_HZ = 16_000


class Deck:
    def __init__(self, floor, lead_in_s=0):
        self.floor, self.buffer, self.now = floor, PlaybackBuffer(floor), 1.0
        self.reply = Playback(Play(floor.open()), lead_in_s)

    def add(self, text, samples):
        epoch = self.reply.epoch
        self.reply.add(Sound(epoch, RATE_HZ, np.float32(samples).tobytes(), Chunk(epoch, text, text)))
        self.reply.add(Sound(epoch, RATE_HZ, b""))

    def commit(self):
        self.floor.commit(self.reply.epoch, 0)

    def play(self, frames):
        self.reply.load(self.buffer, RATE_HZ)
        block = self.buffer.play(frames, self.now, RATE_HZ).copy()
        self.now += frames / RATE_HZ
        return block


@pytest.fixture
def deck():
    return Deck(Floor.private())


def test_a_draft_is_held_until_committed_and_a_pause_loses_nothing(deck):
    ramp = np.linspace(0.1, 0.9, 200, dtype=np.float32)
    deck.add("word", ramp)
    assert not deck.play(100).any()
    deck.commit()
    first = deck.play(100)
    deck.floor.pause(10)
    assert not deck.play(100).any()
    deck.floor.resume()
    assert (np.concatenate([first, deck.play(100)]) == ramp).all()


def test_after_a_cancel_no_old_audio_follows_and_only_heard_words_are_reported(deck):
    for text in "one two", "three four", "five six":
        deck.add(text, np.full(1000, 0.5))
    deck.commit()
    deck.play(1600)
    deck.floor.close(deck.reply.epoch)
    assert not deck.play(100).any()
    assert deck.reply.report(interrupted=True, floor=deck.floor).text == "one two three"


def test_playback_resumes_after_a_stall_and_counts_it(deck):
    deck.add("one", np.full(100, 0.5))
    deck.commit()
    deck.play(100)
    assert not deck.play(8000).any() and not deck.reply.is_heard(deck.now)
    deck.add("two", np.full(100, 0.5))
    deck.reply.ended = True
    assert deck.play(150)[:100].all() and deck.reply.is_heard(deck.now)
    assert deck.reply.report(interrupted=False, floor=deck.floor).underruns == 1


def test_a_reply_is_over_only_when_its_last_sound_has_left_the_speaker(deck):
    deck.add("word", np.pad(np.full(1600, 0.5), (0, 3200)))
    deck.reply.ended = True
    deck.commit()
    deck.play(1600)
    assert not deck.reply.is_heard(1.09) and deck.reply.is_heard(1.101)


def test_a_lead_in_comes_first_and_does_not_count_as_the_answer(deck):
    deck = Deck(deck.floor, lead_in_s=0.5)
    deck.add("word", np.full(100, 0.5))
    deck.commit()
    assert not deck.play(8000).any() and deck.play(100).all()
    assert deck.reply.report(interrupted=False, floor=deck.floor).times.audible == pytest.approx(1.5)


def test_a_reply_longer_than_the_buffer_is_whole(deck):
    samples = np.random.default_rng(0).uniform(-1, 1, 2 * CAPACITY + 2848).astype(np.float32)
    deck.add("long", samples)
    deck.commit()
    assert (np.concatenate([deck.play(10_000) for _ in range(len(samples) // 10_000)]) == samples).all()
