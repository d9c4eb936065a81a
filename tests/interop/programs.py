"""Start the real programs that `scripts/interop.sh` installs."""

import contextlib
import os
import subprocess
from pathlib import Path

import httpx2

from benchmarks.endurance import until
from benchmarks.realtime import free_port
from tests.support import ROOT

HERE = Path(__file__).parent
INSTALLED = ROOT / ".interop"
LLAMA_SERVER = os.environ.get("LLAMA_SERVER", INSTALLED / "servers" / "bin" / "llama-server")
OLLAMA = INSTALLED / "ollama" / "bin" / "ollama"


@contextlib.contextmanager
def running(command, log, is_up, environment=None):
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | (environment or {})) as process,
    ):
        try:
            until(lambda: process.poll() is not None or is_up(), 120)
            assert process.poll() is None, log.read_text()[-2000:]
            yield
        finally:
            process.terminate()


def answers(url):
    with contextlib.suppress(httpx2.TransportError):
        return httpx2.get(url).is_success
    return False


@contextlib.contextmanager
def llama_server(model, folder):
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    command = [LLAMA_SERVER, "--model", model, "--port", str(port), "--ctx-size", "2048", "--parallel", "1"]
    command += ["--jinja", "--chat-template-file", HERE / "tools.jinja"]
    with running(command, folder / "llama.log", lambda: answers(f"{url}/health")):
        yield url


@contextlib.contextmanager
def ollama(model, folder):
    url = f"http://127.0.0.1:{free_port()}"
    environment = {"OLLAMA_HOST": url, "HOME": str(folder), "OLLAMA_CONTEXT_LENGTH": "2048"}
    (folder / "Modelfile").write_text(f'FROM {model}\nTEMPLATE """{(HERE / "tools.gotmpl").read_text()}"""\n')
    with running([OLLAMA, "serve"], folder / "ollama.log", lambda: answers(url), environment):
        create = [OLLAMA, "create", "smol", "--file", folder / "Modelfile"]
        subprocess.run(create, env=os.environ | environment, check=True, capture_output=True)
        yield url


@contextlib.contextmanager
def home_assistant(folder):
    port = free_port()
    command = [INSTALLED / "home-assistant" / "bin" / "python", HERE / "run_home_assistant.py", folder, str(port)]
    with running(command, folder / "home-assistant.log", (folder / "token").exists):
        yield f"http://127.0.0.1:{port}"
