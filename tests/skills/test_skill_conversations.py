"""The conversations in each skill's data, with a pattern for the last reply. They are model-written."""

import re

import jsonschema
import pytest

from fastvoice.understanding.language import load_request_language
from tests.talk import SKILLS, Talk, example_tools, router_with

pytestmark = pytest.mark.models
CONVERSATIONS = load_request_language().grammar.data["tests"]
SCHEMAS = {spec.name: spec.schema for spec in (*SKILLS.specs, *example_tools())}


@pytest.fixture(scope="module")
def router():
    return router_with(example_tools())


@pytest.fixture
def set_clock(wall_clock):
    wall_clock("2030-01-07T14:30")
    return wall_clock


@pytest.mark.parametrize("conversation", CONVERSATIONS)
def test_what_is_said(router, set_clock, conversation):
    talk = Talk(router)
    calls = talk(*conversation.split(" | "))
    assert all(jsonschema.Draft202012Validator(SCHEMAS[name]).is_valid(arguments) for name, arguments in calls)
    assert re.search(CONVERSATIONS[conversation], talk.reply), talk.reply


def test_before_going_to_sleep_tomorrow_is_the_coming_morning(router, set_clock):
    set_clock("2030-01-08T00:30")
    talk = Talk(router)
    assert talk("Wake me tomorrow morning at 7") == [("set_alarm", {"at": "2030-01-08T07:00"})]
    talk("Cancel tomorrow's alarm")
    assert talk.reply.startswith("Cancelled")


@pytest.mark.parametrize("now, hour, meant", [("17:06", 5, "09T17"), ("14:00", 5, "08T17"), ("23:00", 1, "09T01")])
def test_a_bare_hour_that_has_passed_is_not_taken_for_dawn(router, set_clock, now, hour, meant):
    set_clock(f"2030-01-08T{now}")
    assert Talk(router)(f"Remind me at {hour} to call Ana")[0][1]["at"] == f"2030-01-{meant}:00"


def test_it_says_when_it_reads_only_some_notes(router, set_clock):
    talk = Talk(router)
    talk(*(f"Remember that locker {number} is empty" for number in range(12)), "Read my notes")
    assert talk.reply.startswith("You have 12 notes. These are the last 10.")
