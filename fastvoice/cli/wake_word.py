"""wake-word: make one of the user's own, and choose it."""

import importlib.util
import logging
import re
from argparse import Namespace

import numpy as np
from tqdm import tqdm

from fastvoice.cli.arguments import configuration
from fastvoice.cli.output import show_json
from fastvoice.cli.settings import save
from fastvoice.storage import paths
from fastvoice.wake_words.speaking import VOICES, spoken
from fastvoice.wake_words.training import Examples, trained
from stages.stt.dictionary import load_dictionary
from stages.support.errors import BadInput, FastVoiceError
from stages.text.words import words

log = logging.getLogger(__name__)

FEWEST_SOUNDS, MOST_SOUNDS = 6, 16


def checked_phrase(text: str) -> str:
    phrase = " ".join(words(text))
    if not re.fullmatch(r"[a-z' ]{1,40}", phrase):
        raise BadInput('a wake word is a few words in the letters a to z, such as "hey biscuit"')
    sounds = len(load_dictionary("en").sounds(phrase))
    if sounds < FEWEST_SOUNDS:
        raise BadInput(f'"{phrase}" is so short that ordinary talk would wake it; try "hey {phrase}"')
    if sounds > MOST_SOUNDS:
        raise BadInput(f'"{phrase}" is too long; a wake word has three to five syllables')
    return phrase


def make(arguments: Namespace) -> None:
    settings = configuration(arguments).settings
    phrase = checked_phrase(arguments.phrase)
    if not importlib.util.find_spec("pyopen_wakeword"):
        raise FastVoiceError("wake words need pyopen-wakeword, which needs macOS 15 or Linux")
    log.info('Practising "%s" in %d voices. This takes up to 20 minutes.', phrase, len(VOICES))
    random = np.random.default_rng(0)
    examples = Examples(random)
    for recordings in tqdm(spoken(phrase, settings.tts, random), total=len(VOICES), unit="voice", disable=None):
        examples.add(recordings)
    file = paths.state_dir() / "wake-words" / f"{phrase.replace(' ', '_')}.onnx"
    paths.write_atomically(file, trained(*examples.windows()))
    save(arguments, "listen.wake_word", str(file))
    if arguments.json:
        show_json({"phrase": phrase, "file": str(file)})
    else:
        print(file)
