"""With this folder on its PYTHONPATH, a daemon has faults that a test turns on and off with files in its home."""

import os
import sys
from pathlib import Path

HOME = Path(os.environ["FASTVOICE_HOME"])
PROCESS = sys.orig_argv[4] if sys.orig_argv[2:4] == ["-m", "stages"] else "daemon" * ("daemon" in sys.orig_argv)


def before(owner, name, act):
    usual = getattr(owner, name)

    def acting(*arguments):
        act(*arguments)
        return usual(*arguments)

    setattr(owner, name, acting)


def refuse(flag):
    from stages.support.errors import BadInput, FastVoiceError

    if (file := HOME / f"no-{flag}").exists():
        with (HOME / f"tried-{flag}").open("a") as tries:
            tries.write(".")
        raise (BadInput if file.read_text() == "bad" else FastVoiceError)(f"no room for {flag}")


def choke(_, text):
    if "Paris" in text:
        raise KeyError(text)


def note_cue(_, cue):
    with (HOME / "cues").open("a") as cues:
        cues.write(f"{cue.name}\n")


if PROCESS == "daemon":
    from fastvoice import models
    from fastvoice.runtime import retrying

    retrying.RETRY_S = (1,)
    before(models, "prepare", lambda *_: refuse("models"))
elif PROCESS:
    from stages.pipeline.actor import Actor

    before(Actor, "__init__", lambda *_: refuse(PROCESS))
if PROCESS == "llm":
    from stages.text.chunker import Chunker

    before(Chunker, "feed", choke)
if PROCESS == "audio_out":
    from stages.audio_out.player import Player

    before(Player, "_sound", note_cue)
