"""The page in a real Chromium, over TLS, with a recording as its microphone."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

from benchmarks.endurance import daemon
from benchmarks.house import kill_gateway
from benchmarks.realtime import free_port
from tests.support import TINY, fastvoice_json, save_wav, silence

TOKEN = "page/token=(1)"
COUNT_SOUND = """{
    const start = AudioBufferSourceNode.prototype.start;
    window.playedSeconds = 0;
    AudioBufferSourceNode.prototype.start = function (at) {
        if (this.context.state === "running") window.playedSeconds += this.buffer.duration;
        start.call(this, at);
    };
}"""


def served_with_tls(folder):
    certificate, key, token = (folder / name for name in ("certificate.pem", "key.pem", "token"))
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost".split()
    subprocess.run([*request, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    token.write_text(TOKEN)
    return {
        "http": f"127.0.0.1:{free_port()}",
        "certificate": str(certificate),
        "key": str(key),
        "token_file": str(token),
    }


def unlocked(browser, address):
    page = browser.new_page(ignore_https_errors=True, viewport={"width": 1200, "height": 760})
    page.add_init_script(COUNT_SOUND)
    page.goto(address)
    for token, problem in ("wrong", "not accepted"), (TOKEN, ""):
        page.get_by_label("needs its token").fill(token)
        page.keyboard.press("Enter")
        expect(page.locator("#problem")).to_contain_text(problem)
    expect(page.get_by_role("status")).to_have_text("Ready")
    return page


def ask(page, text):
    bars = page.locator(".bar").count()
    page.get_by_label("Type a question").fill(text)
    page.keyboard.press("Enter")
    expect(page.locator(".bar")).to_have_count(bars + 1)


def take_screenshots(page, folder):
    for name, width, height, scheme in ("laptop", 1200, 760, "light"), ("phone", 390, 800, "dark"):
        page.set_viewport_size({"width": width, "height": height})
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=folder / f"{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_talking_typing_and_reconnecting(home, speak, monkeypatch):
    monkeypatch.setenv("BROWSER", "true")
    expect.set_options(timeout=25_000)
    spoken = [
        speak("Tell me a long story about a dragon."),
        silence(4),
        speak("What is the capital of France?"),
        silence(1),
    ]
    microphone = save_wav(home / "microphone.wav", np.concatenate([silence(1), *spoken]))
    fake = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    settings = TINY | {"llm.max_tokens": 40, "listen.mode": "push", "serve": served_with_tls(home)}
    with daemon(settings) as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=fake)
        page = unlocked(browser, fastvoice_json("open")["page"])
        faults = []
        page.on("pageerror", lambda error: faults.append(error))
        page.get_by_role("button", name="Talk").click()
        expect(page.get_by_role("alert")).to_contain_text("microphone was refused")
        page.context.grant_permissions(["microphone"])
        page.get_by_role("button", name="Talk").press("Enter")
        expect(page.locator(".reply", has_text="Paris").locator(".bar")).to_be_visible()
        expect(page.locator(".timing").first).to_contain_text("interrupted")
        assert page.evaluate("playedSeconds") > 2
        page.get_by_role("button", name="Mute").click()
        ask(page, "Set a pasta timer for nine minutes")
        expect(page.locator("#timers")).to_contain_text("pasta")
        expect(page.locator(".call")).to_contain_text("set_timer")
        ask(page, "What is 15 percent of 84?")
        take_screenshots(page, Path(os.environ.get("SCREENSHOTS", home)))
        ask(page, "Add <img src=x> to my shopping list")
        assert not page.locator("#turns img").count()
        kill_gateway(client)
        expect(page.locator(".note")).to_contain_text("Reconnected")
        page.get_by_role("button", name="Reset").click()
        expect(page.locator("#welcome")).to_be_visible()
        assert not faults
