import json
import stat
import time
from datetime import datetime
from unittest.mock import Mock

import pytest

from fastvoice.storage import clocks
from fastvoice.tools import skills
from fastvoice.tools.skills import alarms, arithmetic, lists, notes, timers
from fastvoice.tools.skills.common import Unclear
from stages.messages.writing import ToolCall
from tests.support import built_in_skills


@pytest.fixture
def wall_clock(home, monkeypatch):
    """Sets New York's local time, as if that much time had passed."""
    monkeypatch.setenv("TZ", "America/New_York")
    time.tzset()

    def set_to(moment):
        now = datetime.fromisoformat(moment)
        monkeypatch.setattr(time, "time", now.timestamp)
        monkeypatch.setattr(clocks, "uptime_s", now.timestamp)
        monkeypatch.setattr(alarms, "datetime", Mock(wraps=datetime, now=lambda: now))

    yield set_to
    monkeypatch.undo()
    time.tzset()


def test_timers_say_what_really_happened(home):
    assert timers.cancel_timer() == "There are no timers."
    assert timers.set_timer(3930, "pizza") == "Pizza timer set for 1 hour, 5 minutes and 30 seconds."
    assert timers.cancel_timer("kitchen") == "There is no such timer."
    timers.set_timer(60)
    with pytest.raises(Unclear, match="the pizza timer, or the timer for 1 minute"):
        timers.cancel_timer()
    assert timers.change_timer(seconds=60, subtract=120).startswith("Nothing was changed")
    assert timers.cancel_timer(seconds=60) == "Cancelled the timer for 1 minute."
    assert timers.cancel_timer(all=True) == "Cancelled the pizza timer."


def test_a_paused_timer_stands_still(wall_clock):
    wall_clock("2030-01-01T12:00")
    timers.set_timer(600)
    timers.pause_timer()
    wall_clock("2030-01-01T13:00")
    timers.change_timer(add=60)
    assert not skills.due()
    timers.resume_timer()
    wall_clock("2030-01-01T13:10:59")
    assert not skills.due()
    wall_clock("2030-01-01T13:11")
    assert [alarm.words for alarm in skills.due()] == ["Your timer for 11 minutes is done."]


def test_version_1_of_the_timers_file(home):
    (home / "timers.json").write_text('{"version": 1, "timers": [{"seconds": 60, "ends_at": 5.5, "name": "tea"}]}')
    (alarm,) = skills.due()
    assert alarm.details == {"name": "tea", "seconds": 60} and "ago" in alarm.words
    skills.heard(alarm)
    assert not timers.running()


def test_setting_the_wall_clock_moves_no_duration_even_after_a_reboot(home, monkeypatch):
    timers.set_timer(600)
    alarms.set_reminder("stir", seconds=600)
    real_time = time.time
    monkeypatch.setattr(time, "time", lambda: real_time() + 3600)
    assert not skills.due()
    monkeypatch.setattr(clocks, "boot_id", lambda: "the next boot")
    monkeypatch.setattr(clocks, "uptime_s", lambda: 5)
    assert timers.running()[0].left_s == pytest.approx(600, abs=30)
    assert alarms.stored()[0].due_at - time.time() == pytest.approx(600, abs=30)


def test_a_repeating_alarm_keeps_its_hour_across_daylight_saving_and_says_when_it_was_missed(wall_clock):
    wall_clock("2030-03-08T12:00")  # a Friday; the clocks go forward on Sunday
    alarms.set_alarm("2030-03-11T07:00", days=range(5))
    wall_clock("2030-03-11T06:59")
    assert not skills.due()
    wall_clock("2030-03-11T07:00")
    (alarm,) = skills.due()
    assert alarm.words == "This is your alarm. It is 7:00 AM."
    skills.heard(alarm)
    wall_clock("2030-03-16T09:00")
    (alarm,) = skills.due()
    assert alarm.words.startswith("You missed your alarm at 7:00 AM")
    skills.heard(alarm)
    assert alarms.stored()[0].at == datetime(2030, 3, 18, 7)


@pytest.mark.parametrize("expression", ["__import__('os')", "9 ** 9 ** 9", "1 / 0", "(" * 500, "(-8) ** 0.5"])
def test_only_arithmetic_is_worked_out(expression):
    assert arithmetic.calculate(expression).startswith("Sorry")


def test_what_is_kept_is_private_and_versioned(home):
    lists.add_to_list(["milk"])
    notes.remember("the key is under the mat")
    alarms.set_alarm(seconds=60)
    for file in "lists.json", "notes.json", "alarms.json":
        assert stat.S_IMODE((home / file).stat().st_mode) == 0o600
        assert json.loads((home / file).read_text())["version"] == 1
    notes.forget("key")
    assert "mat" not in (home / "notes.json").read_text()


def test_a_call_made_for_half_a_sentence_is_undone(home):
    built_in, first = built_in_skills(), ToolCall("set_timer", {"seconds": 600})
    built_in.run(first, replaces=[])
    built_in.run(ToolCall("set_timer", {"seconds": 900}), replaces=[first])
    assert [timer.seconds for timer in timers.running()] == [900]
