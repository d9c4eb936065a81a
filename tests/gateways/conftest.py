"""The real daemon on loopback."""

import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openai
import pytest

from benchmarks.endurance import daemon
from benchmarks.realtime import free_port
from tests.support import TINY

TOKEN = "a-token/for+tests"


def as_au(pcm):
    header = b".snd" + b"".join(number.to_bytes(4) for number in (24, len(pcm), 3, 24_000, 1))
    return header + np.frombuffer(pcm, "<i2").byteswap().tobytes()


@pytest.fixture(scope="module")
def served():
    address, wyoming_port = f"127.0.0.1:{free_port()}", free_port()
    with tempfile.TemporaryDirectory() as folder:
        (token_file := Path(folder) / "token").write_text(TOKEN)
        serve = {"http": address, "token_file": str(token_file), "wyoming": f"127.0.0.1:{wyoming_port}"}
        serve["wyoming_clients"] = ["127.0.0.1"]
        with daemon(TINY | {"serve": serve, "listen.mode": "push"}) as client:
            sdk = openai.OpenAI(
                api_key=TOKEN, base_url=f"http://{address}/v1", websocket_base_url=f"ws://{address}/v1", max_retries=0
            )
            yield SimpleNamespace(
                client=client, address=address, wyoming_port=wyoming_port, sdk=sdk, folder=Path(folder)
            )
