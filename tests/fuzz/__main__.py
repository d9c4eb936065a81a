"""Fuzz the parsers for SECONDS, or run them once over all the prose in ../shared/text."""

import argparse
import os
import sys
import tempfile
import time
from random import Random

from tests.fuzz import corpus, speaking
from tests.fuzz.inputs import request_inputs, written_inputs
from tests.fuzz.requests import Requests
from tests.fuzz.trials import Trials

SHARE_OF_TIME = {"reading": 2, "markup": 1, "chunking": 2, "requests": 5}


def fuzz(trials, seconds, seed):
    """Each parser has its own generator, so a seed gives it the same inputs however fast the machine is."""
    prose = [sentence for text in corpus.public_prose() for sentence in corpus.sentences_of(text)]
    requests = [sentence for sentences in corpus.public_conversations() for sentence in sentences]
    makers = {
        "reading": written_inputs(Random(f"reading {seed}"), prose).text,
        "markup": written_inputs(Random(f"markup {seed}"), prose).marked_up,
        "chunking": written_inputs(Random(f"chunking {seed}"), prose).marked_up,
        "requests": request_inputs(Random(f"requests {seed}"), requests).conversation,
    }
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        parser = min(makers, key=lambda name: trials.seconds[name] / SHARE_OF_TIME[name])
        trials.run(parser, makers[parser]())


def read_prose(trials):
    conversations, prose = list(corpus.public_conversations()), list(corpus.public_prose())
    for text in dict.fromkeys([*prose, *map(" ".join, conversations)]):
        trials.run("markup", text)
        trials.run("chunking", text)
        for sentence in corpus.sentences_of(text):
            trials.run("reading", sentence)
    alone = ([sentence] for text in prose for sentence in corpus.sentences_of(text))
    for sentences in dict.fromkeys(map(tuple, [*conversations, *alone])):
        trials.run("requests", sentences)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("seconds", nargs="?", type=float, metavar="SECONDS")
    mode.add_argument("--prose", action="store_true")
    parser.add_argument("seed", nargs="?", type=int, default=0, metavar="SEED")
    options = parser.parse_args()
    if options.prose and not corpus.PROSE.is_dir():
        parser.error(f"{corpus.PROSE} is not there")
    checks = {"reading": speaking.check_reading, "markup": speaking.check_markup, "chunking": speaking.check_chunking}
    trials = Trials(checks | {"requests": Requests().check})
    try:
        if options.prose:
            read_prose(trials)
        else:
            fuzz(trials, options.seconds, options.seed)
    finally:
        print(*trials.summary(), sep="\n")
    return bool(trials.failures)


with tempfile.TemporaryDirectory() as home:
    os.environ["FASTVOICE_HOME"] = home  # away from the user's settings and timers
    sys.exit(main())
