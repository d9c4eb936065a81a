import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile

import psutil
import pytest

from benchmarks.endurance import until
from fastvoice.models import hub, locate
from tests.support import ROOT, assert_one_line, fastvoice, fastvoice_json

TINY = ["--profile", "tiny", "--set", "llm.max_tokens=12", "--set", "llm.threads=1"]


@pytest.mark.parametrize(
    ("arguments", "status", "fragment"),
    [
        (["ask"], 2, "--help"),
        (["ask", "--text", " "], 2, "empty"),
        (["say", "x" * 5000], 2, "limit is 4000"),
        (["ask", __file__], 2, "not audio"),
        (["transcribe", "nowhere.wav"], 2, "no such file"),
        (["say", "Hi", "--out", "/nowhere/a.wav"], 2, "cannot write"),
        (["transcribe", "--config", "nowhere.toml", __file__], 2, "nowhere.toml"),
        (["models", "pull", "--stt", "/nowhere/model"], 2, "/nowhere/model"),
        (["talk", "--set", "audio.input=no such microphone"], 1, "no input device"),
        (["status"], 1, "fastvoice start"),
    ],
)
def test_errors_take_one_line(home, arguments, status, fragment):
    assert_one_line(fastvoice(*arguments), status, fragment)


@pytest.mark.skipif(sys.platform != "linux", reason="hides ALSA's devices")
def test_no_input_device(home):
    (home / "alsa.conf").write_text("pcm.absent { type hw card 30 }")
    assert_one_line(fastvoice("talk", env=os.environ | {"ALSA_CONFIG_PATH": f"{home}/alsa.conf"}), 1, "no input device")


@pytest.fixture
def steady_voice(home):
    """Flags for the default voice without its randomness, which now and then gets a word misheard."""
    file = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    source = hub.fetch("the voice", locate.VOICES, [file, f"{file}.json"]) / file
    config = json.loads(source.with_suffix(".onnx.json").read_text())
    config["inference"] |= {"noise_scale": 0, "noise_w": 0}
    (home / "steady.onnx").symlink_to(source)
    (home / "steady.onnx.json").write_text(json.dumps(config))
    return "--voice", home / "steady.onnx"


@pytest.mark.models
def test_say_ask_and_transcribe(home, tiny, steady_voice):
    whole = [*TINY, *steady_voice, "--set", "tts.flush_words=0"]
    said = fastvoice_json("say", "**What** is the capital of France?", "--out", home / "q.wav", *whole)
    assert said["chunks"] == ["What is the capital of France?"]
    turn = fastvoice_json("ask", home / "q.wav", "--out", home / "a.wav", *whole)
    assert "Paris" in turn["reply"] and turn["tool_calls"] == []
    # The process exits straight after the reply, yet its last word is there.
    assert "Paris" in fastvoice_json("transcribe", home / "a.wav", *TINY)["transcript"]


@pytest.mark.models
def test_a_damaged_model_is_named(home, tiny):
    pytest.importorskip("llama_cpp")
    (home / "bad.gguf").write_text("nonsense")
    assert_one_line(
        fastvoice("ask", "--text", "Hi", "--out", home / "a.wav", *TINY, "--llm", home / "bad.gguf"), 2, "bad.gguf"
    )


@pytest.mark.models
def test_ctrl_c_leaves_nothing_behind(home, tiny):
    command = [sys.executable, "-m", "fastvoice", "ask", "--text", "Hi", "--set", "audio.device=none", *TINY]
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.PIPE) as process:
        until(lambda: len(psutil.Process(process.pid).children()) == 5)
        children = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130 and not any(child.is_running() for child in children)


@pytest.mark.models
def test_doctor_runs_a_turn_and_names_a_remedy(home, tiny, steady_voice):
    result = fastvoice("doctor", "--json", *TINY, *steady_voice, "--set", "audio.device=no such device")
    findings = {finding["check"]: finding for finding in map(json.loads, result.stdout.splitlines())}
    assert result.returncode == 1 and "fastvoice devices" in findings["microphone"]["detail"]
    assert "Paris" in findings["turn"]["detail"] and "ttft" in findings["latency"]["detail"]


@pytest.mark.models
def test_tools_shows_a_route_without_acting(home, tiny):
    routed = fastvoice_json("tools", "Set a timer for five minutes")
    assert routed["tool_calls"] == [{"name": "set_timer", "arguments": {"seconds": 300}}]
    assert "no timers" in fastvoice("timers").stdout and "set_alarm" in fastvoice("tools").stdout


needs_uv = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")


@needs_uv
@pytest.mark.models
def test_the_wheel_answers_outside_the_checkout(home, tiny):
    subprocess.run(["uv", "build", "--quiet", "--wheel", "--out-dir", home, ROOT], check=True)
    zipfile.ZipFile(next(home.glob("*.whl"))).extractall(home / "site")
    outside = {"cwd": home, "env": os.environ | {"PYTHONPATH": str(home / "site")}}
    where = [sys.executable, "-c", "from fastvoice.storage.paths import DATA; print(DATA)"]
    assert subprocess.check_output(where, text=True, **outside).startswith(str(home / "site"))
    assert (
        "Paris"
        in fastvoice("ask", "--text", "What is the capital of France?", "--out", "a.wav", *TINY, **outside).stdout
    )


@needs_uv
@pytest.mark.models
def test_a_mac_install_resolves_without_llama_cpp():
    target = [
        "--python-platform",
        "aarch64-apple-darwin",
        "--python-version",
        "3.12",
        "--constraint",
        "constraints.txt",
    ]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    pins = subprocess.check_output(["uv", "pip", "compile", "-q", *target, "pyproject.toml"], cwd=ROOT, env=environment)
    assert b"mlx-lm==" in pins and b"parakeet-mlx==" in pins and b"llama-cpp" not in pins
