"""A few seeded inputs for each fuzzer. `python -m tests.fuzz SECONDS` runs many more."""

from random import Random

import pytest

from tests.fuzz import speaking, trials
from tests.fuzz.inputs import request_inputs, written_inputs
from tests.fuzz.requests import Requests

pytestmark = pytest.mark.usefixtures("home")


def check_each(check, make, count):
    results = []
    for given in (make() for _ in range(count)):
        try:
            results.append(check(given))
        except Exception as error:
            error.add_note(f"given {given!a}")
            raise
    return results


def test_reading():
    check_each(speaking.check_reading, written_inputs(Random(0)).text, 2000)


def test_markup():
    check_each(speaking.check_markup, written_inputs(Random(0)).marked_up, 500)


def test_chunking():
    check_each(speaking.check_chunking, written_inputs(Random(0)).marked_up, 150)


@pytest.mark.models
def test_requests():
    calls = check_each(Requests().check, request_inputs(Random(0)).conversation, 200)
    assert sum(calls) > 50  # or the inputs no longer reach the skills


def test_a_failure_is_shown_once_with_its_input_and_a_hang_is_stopped(monkeypatch, capsys):
    def spin(_):
        while True:
            pass

    monkeypatch.setattr(trials, "HUNG_S", 0.05)
    run = trials.Trials({"numbers": int, "loop": spin})
    for parser, given in ("numbers", "1"), ("numbers", "one"), ("numbers", "two"), ("loop", "round"):
        run.run(parser, given)
    assert sorted(run.failures.values()) == [1, 2]
    shown = capsys.readouterr().out
    assert "'one'" in shown and "'two'" not in shown and "Hung" in shown


@pytest.mark.models
def test_numbers_too_large_to_compute_with():
    requests = Requests()
    for form in "remind me in {} days to pay", "snooze for {} weeks", "set the volume to {}", "a {} minute timer":
        for digits in 12, 320:
            requests.check(["wake me at 7", form.format("9" * digits), "what alarms do I have"])
