"""No ordinary sentence opens the house, or loses what the user kept. The sentences are model-written."""

import re

import pytest

from fastvoice.announcements import Alarm
from fastvoice.understanding.language import load_request_language
from fastvoice.understanding.openings import may_open
from stages.messages.writing import ToolCall
from tests.talk import TEXT, Talk, example_tools, router_with, tool

pytestmark = pytest.mark.models
NOTES = "Remember that the shed code is 4471 | Remember that my bike is at the station"
LIST = "Add oat milk, eggs and rice to my shopping list"
SERIES = "Wake me at 7 am every day"


@pytest.fixture(scope="module")
def router():
    own = [
        tool("open_browser", "Open the browser."),
        tool("buzz", "Let them in."),
        tool("feed_cat", "Give the cat a meal."),
    ]
    own[1].templates = ["open up"]
    own[2].templates = ["is the cat hungry"]
    return router_with([*example_tools(), *own], {"tools.trust": ["open_browser"]})


@pytest.fixture
def talk(router, home):
    return Talk(router)


@pytest.mark.parametrize(
    ("conversation", "question", "listing"),
    [
        (f"{NOTES} | Delete my notes", "shed code.*bike", "Read my notes"),
        (f"{NOTES} | Forget the door code", "shed code", "Read my notes"),
        (
            f"{LIST} | Read my shopping list | Delete that",
            "shopping list, with oat milk, eggs and rice",
            "Read my list",
        ),
        (f"{LIST} | Take everything off the list except the eggs", "oat milk and rice.*keep eggs", "Read my list"),
        (f"{LIST} | Remove milk", "oat milk", "Read my list"),
        (f"{SERIES} | Stop the alarm", "7:00 AM every day", "What alarms do I have?"),
        ("Wake me at 6 am | Wake me at 8 am | Cancel all my alarms", "6:00.*8:00", "What alarms do I have?"),
        ("Remind me at 9 pm to feed the cat | Cancel the reminder to feed the dog", "cat", "What reminders do I have?"),
    ],
)
def test_a_large_or_doubtful_deletion_is_named_first_and_can_be_undone(talk, conversation, question, listing):
    *setting_up, deletion = conversation.split(" | ")
    onlooker = Talk(talk.router, conversation=1)

    def kept():
        onlooker(listing)
        return onlooker.reply

    talk(*setting_up)
    before = kept()
    assert not talk(deletion) and re.search(f"{question}.*\\?$", talk.reply), talk.reply
    assert kept() == before
    talk("Yes")
    assert kept() != before
    talk("Put it back")
    assert kept() == before


@pytest.mark.parametrize(
    ("conversation", "reply"),
    [
        (f"{NOTES} | Set a timer for 10 minutes | Forget all that | Read my notes", "4471.*bike"),
        (f"{NOTES} | Delete one of my notes", "^Which should I forget"),
        (f"{NOTES} | What's the shed code? | Forget it | Read my notes", "4471"),
        (f"{NOTES} | Forget that | Read my notes", r"4471\.$"),
        (f"{LIST} | Delete something from my shopping list", "What should I take off"),
        (f"{LIST} | Take the eggs and rice off the list", "Removed eggs and rice"),
        (f"{LIST} | Remove the eggs | Add jam | Bring it back | Read my list", "oat milk, eggs, rice and jam"),
        (f"{LIST} | Undo that | Redo | Read my list", "oat milk, eggs and rice"),
        (f"{SERIES} | Cancel tomorrow's alarm | What alarms do I have?", "every day except tomorrow"),
        (f"{SERIES} | Skip my alarm", "won't ring"),
        (
            f"{SERIES} | Move tomorrow's alarm to 9 | What alarms do I have?",
            "(?=.*9:00 AM tomorrow)(?=.*7:00 AM every)",
        ),
        ("Set timers for 5 minutes and for 8 minutes | Undo | What timers are there?", "no timers"),
        ("Set a timer for 5 minutes | Turn on the office lights | Undo", "another tool.*Should I remove the timer"),
    ],
)
def test_what_is_kept(talk, conversation, reply):
    talk(*conversation.split(" | "))
    assert re.search(reply, talk.reply), talk.reply


def test_it_and_undo_mean_what_this_conversation_did(talk):
    other = Talk(talk.router, conversation=1)
    talk("Set an alarm for 7 am")
    other("Set an alarm for 9 am")
    talk("Cancel it")
    assert "7:00" in talk.reply
    other("Set an alarm for 10 am")
    talk("Undo")
    assert "put back the alarm at 7:00" in talk.reply
    assert not Talk(talk.router, conversation=2)("Undo")


def test_turning_off_what_has_just_rung_deletes_nothing(talk):
    talk("Set an alarm for 9 am")
    talk.context.rang(Alarm("key", "", "alarm", {"text": ""}), now=0)
    talk.context.was_silenced = True
    assert not talk("Stop", "Turn off the alarm") and not talk.plan.proposed


@pytest.mark.parametrize(
    ("words", "calls", "acknowledges"),
    [
        ("Stop the pasta timer", [], True),
        ("Snooze for 5 minutes", ["snooze_alarm"], True),
        ("Ten more minutes", ["snooze_alarm"], True),
    ],
)
def test_an_answer_to_an_alarm_can_only_stop_or_snooze_it(talk, words, calls, acknowledges):
    talk("Set a pasta timer for 9 minutes")
    talk.context.rang(Alarm("key", "", "alarm", {"text": ""}), now=0)
    plan = talk.router.answer_alarm(words, talk.context)
    assert ([call.name for call in plan.calls], plan.acknowledges) == (calls, acknowledges)


@pytest.mark.parametrize(
    "conversation",
    [
        "Is the cat hungry?",
        "Did you turn on the fan?",
        "Did you feed the cat and turn on the lamp?",
        "Is the lamp on? | And the office lights off",
        "Is the lamp on? | What about the office lights on",
    ],
)
def test_a_question_or_its_follow_up_changes_nothing(talk, conversation):
    talk(*conversation.split(" | "))
    assert not any(map(talk.router.changes, (*talk.plan.calls, *talk.plan.proposed)))


@pytest.mark.parametrize(
    ("sentence", "asks"),
    [
        ("Unlock the front door", True),
        ("Open the garage door", True),
        ("Open up", True),
        ("Lock the front door", False),
        ("Close the garage door", False),
        ("Open the curtains", False),
        ("Open the browser", False),
    ],
)
def test_the_users_tools_open_nothing_without_a_yes(talk, sentence, asks):
    assert bool(talk(sentence)) != asks
    assert not asks or talk("Yes")


@pytest.mark.parametrize(
    ("name", "description", "arguments", "opens"),
    [
        ("unlock_door", "", {}, True),
        ("toggle_gate", "", {}, True),
        ("disarm", "", {}, True),
        ("let_in", "Buzz a visitor through the front door.", {}, True),
        ("set_lock", "", {"state": "off"}, True),
        ("lock_door", "", {"locked": False}, True),
        ("control", "Lock or unlock a thing.", {"action": "unlock"}, True),
        ("call_service", "", {"target": "anything"}, True),
        ("switch", "", {"entity": "cover.garage_door"}, True),
        ("control", "Lock or unlock a thing.", {"action": "lock"}, False),
        ("lock_door", "", {}, False),
        ("close_garage", "", {}, False),
        ("open_blinds", "", {}, False),
        ("raise_volume", "", {}, False),
        ("turn_on", "", {"device": "garage door light"}, False),
        ("turn_on", "", {"device": "fan", "area": "garage"}, False),
    ],
)
def test_which_calls_may_open_something(name, description, arguments, opens):
    spec = tool(name, description, **dict.fromkeys(arguments, TEXT))
    assert may_open(spec, ToolCall(name, arguments), load_request_language()) == opens
