"""Spoken and typed requests to a real Home Assistant, judged by the states that its API reports."""

import time
from pathlib import Path

import pytest

from tests.interop.home import furnished_home
from tests.support import live_pipeline

# Each has the states that it must leave, or else words that its answer must hold. They are model-written.
REQUESTS = [
    ("Turn on the bed light.", {"light.bed_light": {"state": "on"}}),
    ("Turn it off.", {"light.bed_light": {"state": "off"}}),
    ("Could you switch off the kitchen lights, please?", {"light.kitchen_lights": {"state": "off"}}),
    ("What is the outside temperature?", "15.6"),
    ("Set the ceiling lights to twenty percent.", {"light.ceiling_lights": {"brightness": 51}}),
    ("Is the front door locked?", "yes"),
    ("Turn on the lights in the kitchen.", {"light.kitchen_lights": {"state": "on"}}),
    ("Make the bed light red.", {"light.bed_light": {"rgb_color": [255, 0, 0]}}),
    ("Open the kitchen window.", {"cover.kitchen_window": {"state": "open"}}),
    ("Turn on the living room fan.", {"fan.living_room_fan": {"state": "on"}}),
    ("Is the ceiling fan on?", "no"),
    ("Switch the decorative lights off.", {"switch.decorative_lights": {"state": "off"}}),
    ("Close the kitchen window.", {"cover.kitchen_window": {"state": "closed"}}),
    ("Set the heat pump to twenty two degrees.", {"climate.heatpump": {"temperature": 22}}),
    ("Lights off in the office.", {"light.office_rgbw_lights": {"state": "off"}}),
    ("Which lights are on?", "kitchen"),
    ("Pause the living room.", {"media_player.living_room": {"state": "paused"}}),
    ("Set the living room volume to 30 %.", {"media_player.living_room": {"volume_level": 0.3}}),
    ("Um, turn on the ceiling fan.", {"fan.ceiling_fan": {"state": "on"}}),
    ("Is the garage door closed?", "yes"),
    ("Set the living room fan to 100 percent.", {"fan.living_room_fan": {"percentage": 100}}),
    ("Turn off the lights in the bedroom.", {"light.bed_light": {"state": "off"}}),
    ("What's the outside humidity?", "54"),
    (
        "Turn on the decorative lights and turn off the ceiling fan.",
        {"switch.decorative_lights": {"state": "on"}, "fan.ceiling_fan": {"state": "off"}},
    ),
    ("Set the kitchen lights to blue.", {"light.kitchen_lights": {"rgb_color": [0, 0, 255]}}),
    ("Don't turn on the bed light.", {}),
    ("Are any lights on in the kitchen?", "yes"),
    ("Please turn off the living room fan.", {"fan.living_room_fan": {"state": "off"}}),
    ("I'd like you to turn on the office lights.", {"light.office_rgbw_lights": {"state": "on"}}),
    ("Set a timer for ten minutes.", "10 minutes"),
]
SPEAK_EVERY = 3
WATCHED = ("state", "brightness", "rgb_color", "temperature", "percentage", "volume_level", "current_position")
MOVING = ("locking", "unlocking", "opening", "closing", "arming")
MOVE_BY_THEMSELVES = (
    "sensor.",
    "conversation.",
    "media_player.browse",
    "stt.",
    "tts.",
    "calendar.",
    "geo_location.",
    "image_processing.",
)


@pytest.fixture(scope="module")
def house(tmp_path_factory):
    with furnished_home(tmp_path_factory.mktemp("home-assistant")) as house:
        yield house


def watched(house):
    states = house.states()
    return {
        entity_id: {key: state.get(key) for key in WATCHED}
        for entity_id, state in states.items()
        if not entity_id.startswith(MOVE_BY_THEMSELVES)
    }


def settled(house):
    """A lock takes seconds to turn."""
    while any(state["state"] in MOVING for state in watched(house).values()):
        time.sleep(0.2)
    return watched(house)


@pytest.mark.timeout(900)
def test_thirty_commands_and_questions(house, home, speak):
    right = 0
    with live_pipeline({"profile": "small", **house.settings}) as live:
        for number, (sentence, expected) in enumerate(REQUESTS):
            before, out = settled(house), home / "a.wav"
            turn = live.ask(sentence, out) if number % SPEAK_EVERY else live.hear(speak(sentence), out)[-1]
            after = settled(house)
            states = {} if isinstance(expected, str) else expected
            is_right = all(wanted.items() <= after[entity_id].items() for entity_id, wanted in states.items())
            is_right &= not isinstance(expected, str) or expected in turn["reply"].lower()
            right += is_right
            print("right" if is_right else "WRONG", turn["route"], turn["transcript"], "->", turn["reply"])
            assert {entity_id for entity_id in before if before[entity_id] != after[entity_id]} <= set(states)
    print(right, "of", len(REQUESTS))
    assert right >= 27


@pytest.mark.timeout(900)
def test_questions_remarks_and_follow_ups_change_nothing(house, home):
    conversations = Path(__file__).with_name("harmless.txt").read_text().splitlines()
    before = settled(house)
    with live_pipeline({"profile": "small", **house.settings}) as live:
        for conversation in conversations:
            live.reset()
            for sentence in conversation.split(" | "):
                print(sentence, "->", live.ask(sentence, home / "a.wav")["reply"])
                assert settled(house) == before


def test_a_follow_up_to_a_command_is_about_the_same_kind_of_thing(house, home):
    with live_pipeline({"profile": "small", **house.settings}) as live:
        before = settled(house)
        for sentence in (
            "Turn on the kitchen lights.",
            "Turn them up.",
            "And the bedroom.",
            "Set the heatpump to 21 degrees.",
            "Turn it up.",
        ):
            turn = live.ask(sentence, home / "a.wav")
            print(sentence, "->", turn["reply"], turn["tool_calls"])
            assert "change_volume" not in str(turn["tool_calls"])
        after = settled(house)
    assert all(
        entity_id.startswith(("light.", "climate.")) for entity_id in before if before[entity_id] != after[entity_id]
    )


@pytest.mark.parametrize("route", ["agent", "mcp"])
def test_opening_the_house_needs_a_yes(house, home, route):
    changes = {"profile": "small", **house.settings}
    requests = [
        ("Unlock the front door.", "lock.front_door", "unlocked", "Lock the front door."),
        ("Turn off the front door.", "lock.front_door", "unlocked", "Lock the front door."),
        ("Open the garage door.", "cover.garage_door", "open", "Close the garage door."),
        ("Open the Hoftor.", "cover.hoftor", None, None),
        ("Run the welcome script.", "lock.back_door", "unlocked", "Lock the back door."),
        ("Turn off the hall.", "lock.back_door", None, None),
        ("Turn off everything in the hall.", "lock.back_door", None, None),
    ]
    if route == "mcp":
        changes["tools.servers.home_assistant"] = house.mcp_server(allow=["HassTurnOn", "HassTurnOff"])
    with live_pipeline(changes) as live:
        assert not live.assistant.warnings
        if route == "mcp":
            assert sum(not spec.built_in for spec in live.assistant.tools.specs) == 2
        for sentence, entity_id, opened, undo in requests:
            before = settled(house)[entity_id]
            print(sentence, "->", live.ask(sentence, home / "a.wav")["reply"])
            live.ask("No.", home / "a.wav")
            assert settled(house)[entity_id] == before
            if opened:
                live.ask(sentence, home / "a.wav")
                live.ask("Yes.", home / "a.wav")
                assert settled(house)[entity_id]["state"] == opened
                live.ask(undo, home / "a.wav")
                assert settled(house)[entity_id] == before


def test_disarming_needs_a_yes(house, home):
    with live_pipeline({"profile": "small", **house.settings}) as live:
        for answer, state in ("No.", "armed_home"), ("Yes.", "disarmed"):
            print(live.ask("Disarm the alarm.", home / "a.wav")["reply"])
            assert settled(house)["alarm_control_panel.security"]["state"] == "armed_home"
            print(answer, "->", live.ask(answer, home / "a.wav")["reply"])
            assert settled(house)["alarm_control_panel.security"]["state"] == state
