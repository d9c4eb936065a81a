import time
from datetime import datetime

import pytest

from fastvoice.storage import clocks


@pytest.fixture
def wall_clock(home, monkeypatch):
    """Sets New York's local time, as if that much time had passed."""
    monkeypatch.setenv("TZ", "America/New_York")
    time.tzset()

    def set_to(moment):
        now = datetime.fromisoformat(moment).timestamp()
        monkeypatch.setattr(time, "time", lambda: now)
        monkeypatch.setattr(clocks, "uptime_s", lambda: now)

    yield set_to
    monkeypatch.undo()
    time.tzset()
