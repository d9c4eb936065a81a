import sys

import pytest

from benchmarks.endurance import until
from tests.interop.programs import llama_server, ollama
from tests.support import ROOT, live_pipeline, prepared

SMART_HOME = {"command": [sys.executable, str(ROOT / "examples" / "smart_home.py")], "allow": ["turn_on"]}


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("program", [ollama, llama_server])
def test_a_spoken_conversation_with_an_interruption_and_a_tool_call(program, home, speak):
    model = prepared({"llm.model": "HuggingFaceTB/SmolLM2-1.7B-Instruct", "llm.engine": "llama.cpp"}).settings.llm.model
    changes = {
        "llm.max_tokens": 24,
        "llm.timeout_s": 200,
        "turn.draft_ahead": False,
        "tools.direct": False,
        "tools.servers.home": SMART_HOME,
    }
    with program(model, home) as url, live_pipeline(changes | {"llm.model": url}) as live:
        live.speak_over(speak("Tell me a long story about a dragon."))
        until(lambda: any(len(turn.reply.written.split()) > 4 for turn in live.open_turns), 200)
        live.speak_over(speak("What is the capital of France?"))
        until(lambda: len(live.turns) == 2, 120)
        live.hear(speak("Turn on the lights in the kitchen."), home / "a.wav")
        story, capital, lights = live.turns
        for turn in live.turns:
            print(turn["transcript"], "->", turn["reply"], turn["tool_calls"])
        assert story["interrupted"] and story["reply"]
        assert "Paris" in capital["reply"] and not capital["interrupted"]
        assert [(call["name"], call["arguments"]["area"]) for call in lights["tool_calls"]] == [("turn_on", "kitchen")]
        assert not live.assistant.warnings


@pytest.mark.parametrize("program", [ollama, llama_server])
def test_a_servers_probabilities_keep_a_guess_from_being_heard(program, home):
    model = prepared({"llm.engine": "llama.cpp"}).settings.llm.model
    with program(model, home) as url, live_pipeline({"llm.model": url, "llm.max_tokens": 24}) as live:
        assert "Paris" in live.ask("What is the capital of France?", home / "a.wav")["reply"]
        assert "not sure" in live.ask("Who was the first mayor of Vranholt?", home / "a.wav")["reply"]
