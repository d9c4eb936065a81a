"""Tell of an exception without its message, which may quote what was said."""

import traceback
from pathlib import Path


class Broken(Exception):
    """Only a new process can mend this. The message holds nothing that was said."""


def cause_of(error: BaseException) -> str:
    return f"had an internal error ({type(error).__name__})"


def trace_of(error: BaseException) -> str:
    """One line, with the innermost call first."""
    calls = [
        f"{'/'.join(Path(frame.f_code.co_filename).parts[-2:])}:{line} {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    trace = f"{type(error).__name__} at {' < '.join(reversed(calls))}"
    return f"{trace}; caused by {trace_of(error.__cause__)}" if error.__cause__ else trace
