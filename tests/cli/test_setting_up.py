"""config, logs and models, and paths as users write them."""

import json
import shutil
import subprocess

import pytest

from fastvoice.models import hub
from fastvoice.models.conversion import converted, remove_conversions
from fastvoice.storage import paths
from tests.support import ROOT, assert_one_line, fastvoice, fastvoice_json, prepared


def test_config_names_each_source_and_setting_keeps_comments(home):
    (home / "config.toml").write_text('# mine\nprofile = "tiny"\n[tts]\nspeed = 1.2  # brisk\n', "utf-16")
    assert fastvoice_json("config", "tts.volume", "0.5") == {"key": "tts.volume", "value": 0.5, "source": "file"}
    assert fastvoice_json("config", "serve.http=localhost:1")["value"] == "localhost:1"
    rows = map(json.loads, fastvoice("config", "--json", "--set", "turn.patience=2").stdout.splitlines())
    sources = {row["key"]: row["source"] for row in rows}
    assert [sources[key] for key in ("log.speech", "llm.model", "tts.speed", "turn.patience")] == [
        "default",
        "profile",
        "file",
        "flag",
    ]
    saved = (home / "config.toml").read_text()
    assert "# mine" in saved and "# brisk" in saved
    assert_one_line(fastvoice("config", "tts.speed", "9"), 2, "tts.speed")
    assert_one_line(fastvoice("config", "tts.sped"), 2, "tts.speed")
    assert (home / "config.toml").read_text() == saved


def test_config_mends_a_bad_value(home):
    (home / "config.toml").write_text("[tts]\nspeed = 9\n")
    assert fastvoice_json("config", "tts.speed", "1")["value"] == 1


def test_logs_are_printed_without_escapes(home):
    assert_one_line(fastvoice("logs"), 1, "no log yet")
    paths.log_file().write_text("ready \x1b[2J\n")
    assert fastvoice("logs").stdout == "ready  [2J\n"


def test_paths_as_users_write_them(home, monkeypatch):
    monkeypatch.setenv("HOME", str(home))
    (home / "mine.toml").write_text('profile = "small"')
    (home / "m.gguf").touch()
    assert fastvoice_json("config", "profile", "--config=~/mine.toml")["value"] == "small"
    unit = fastvoice(
        "service", "install", "--print", "systemd", "--set", "llm.model=m.gguf", "--set", "profile=tiny", cwd=home
    )
    assert f"llm.model={home.resolve()}/m.gguf" in unit.stdout
    assert_one_line(fastvoice("say", "hi", "--voice=~nobody-here/x", "--out", home / "a.wav"), 2, "neither a file")
    assert_one_line(fastvoice("ask", "what time is it"), 2, "--text")


@pytest.mark.models
def test_a_damaged_conversion_is_made_again_and_can_be_removed(home, monkeypatch):
    name = prepared().named.tts.voice
    originals = list(hub.cached(name).rglob(f"{name}.onnx*"))
    monkeypatch.setattr(paths, "model_cache", lambda: home)
    source, _ = sorted(home / shutil.copy(file, home) for file in originals)
    graph = converted("piper_cut", source, "mine.onnx") / "front.onnx"
    size = graph.stat().st_size
    graph.write_bytes(b"cut")
    assert (converted("piper_cut", source, "mine.onnx") / "front.onnx").stat().st_size == size
    assert remove_conversions("mine.onnx") and not graph.exists() and source.exists()
    assert_one_line(fastvoice("models", "remove", "nobody/nothing"), 2, "nobody/nothing")


def stand_in(folder, programs):
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o700)


@pytest.mark.parametrize(
    ("found", "is_for_gpu"),
    [
        ({"nvcc": ":", "nvidia-smi": ":"}, True),
        ({"nvcc": ":", "nvidia-smi": "exit 6"}, False),
        ({"nvidia-smi": ":"}, False),
    ],
)
def test_llama_cpp_is_built_for_a_gpu_only_with_one_and_its_toolkit(home, found, is_for_gpu):
    stand_in(home, {"uname": "echo Linux", "sleep": "exit 1", "uv": 'echo "$CMAKE_ARGS"', **found})
    environment = {"PATH": home, "CMAKE_ARGS": "-DOURS=ON"}
    run = subprocess.run([ROOT / "scripts/install.sh", "."], env=environment, capture_output=True, text=True)
    assert run.stdout.splitlines()[-1] == "-DOURS=ON" + " -DGGML_CUDA=ON" * is_for_gpu


@pytest.mark.parametrize(("version", "is_enough"), [("13.6.9", False), ("14.0", True), ("26.1", True)])
def test_an_old_macos_is_told_so_before_anything_is_installed(home, version, is_enough):
    stand_in(home, {"uname": "echo Darwin", "sw_vers": f"echo {version}", "brew": f": > {home}/brewed", "uv": ":"})
    run = subprocess.run([ROOT / "scripts/system-packages.sh"], env={"PATH": home}, capture_output=True, text=True)
    assert (run.returncode == 0) == (home / "brewed").exists() == is_enough
    assert ("needs macOS 14" in run.stderr) != is_enough
