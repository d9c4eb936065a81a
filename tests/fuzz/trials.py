"""Run checks, count them, and print each distinct failure with its input."""

import signal
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.support import ROOT

# In processor time, so a busy machine does not trip them.
SLOW_S, SLOW_PER_CHARACTER_S, HUNG_S = 0.5, 0.002, 30


class Hung(BaseException):
    """Not an Exception, which the code under test may catch."""


def _hung(*_):
    raise Hung


def _place(error):
    """The last line of the project's own that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(str(ROOT)) and "site-packages" not in frame.filename]
    frame = [frame for frame in own if frame.name != _hung.__name__][-1]
    return f"{Path(frame.filename).relative_to(ROOT)}:{frame.lineno}"


class Trials:
    def __init__(self, checks):
        self._checks = checks
        self.runs, self.seconds, self.failures = Counter(), Counter(), Counter()
        signal.signal(signal.SIGPROF, _hung)

    def run(self, parser, given):
        self.runs[parser] += 1
        allowed_s = SLOW_S + SLOW_PER_CHARACTER_S * len("".join(given))
        try:
            # A second try tells a slow input from a first import.
            if self._timed(parser, given) > allowed_s and (took_s := self._timed(parser, given)) > allowed_s:
                self._fail(parser, f"slow, over {int(took_s)} s", given, f"{took_s:.1f} s")
        except (Exception, Hung) as error:
            self._fail(parser, f"{type(error).__name__} at {_place(error)}", given, str(error))

    def summary(self):
        for parser in self._checks:
            failed = sum(count for (name, _), count in self.failures.items() if name == parser)
            yield f"{parser}: {self.runs[parser]:,} inputs in {self.seconds[parser]:.0f} s, {failed:,} failed"
        yield from (f"{count:,} × {parser}: {kind}" for (parser, kind), count in self.failures.most_common())

    def _timed(self, parser, given):
        started_s = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, HUNG_S)
        try:
            self._checks[parser](given)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            took_s = time.process_time() - started_s
            self.seconds[parser] += took_s
        return took_s

    def _fail(self, parser, kind, given, detail):
        self.failures[parser, kind] += 1
        if self.failures[parser, kind] == 1:
            print(f"{parser}: {kind}: {detail[:200]!a}\n    {given!a}", flush=True)
