import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.far_room import count_wakes
from fastvoice import BadInput, config
from fastvoice.cli import wake_word
from fastvoice.cli.arguments import parser
from fastvoice.models import locate
from fastvoice.wake_words import speaking
from stages.sound.audio import RATE_HZ
from stages.vad.wake_word import WakeWord


@pytest.mark.parametrize(
    ("phrase", "cause"),
    [("", "letters"), ("r2 d2", "letters"), ("bob", "short"), ("would you kindly wake up this instant", "long")],
)
def test_an_unfit_phrase_is_refused(phrase, cause):
    with pytest.raises(BadInput, match=cause):
        wake_word.checked_phrase(phrase)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (file := tmp_path / "hey_biscuit.onnx").write_text("biscuit")
    with pytest.raises(BadInput, match="wake-word"):
        locate.wake_word(str(file))


@pytest.mark.models
def test_a_word_is_made_chosen_and_heard(home, speak, monkeypatch, capsys):
    monkeypatch.setattr(speaking, "VOICES", {"en_US-ljspeech-medium": 8})
    wake_word.make(parser().parse_args(["wake-word", "Hey, Biscuit!", "--json"]))
    file = json.loads(capsys.readouterr().out)["file"]
    assert Path(file).name == "hey_biscuit.onnx" and config.load(None, {}).settings.listen.wake_word == file
    detector = WakeWord(file, threshold=0.08)  # it has had few examples
    sentences = "Hey biscuit.", "What is the capital of France?"
    assert [count_wakes(detector, np.pad(speak(text), 2 * RATE_HZ)) for text in sentences] == [1, 0]
