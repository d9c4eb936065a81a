import json
import subprocess

import numpy as np

from benchmarks.endurance import daemon
from benchmarks.realtime import free_port, line_pcm
from tests.interop.programs import HERE, INSTALLED
from tests.support import TINY, silence


def test_a_conversation_with_an_interruption(home, speak):
    address = f"127.0.0.1:{free_port()}"
    (home / "user.raw").write_bytes(
        line_pcm(np.concatenate([silence(5), speak("What is the capital of France?"), silence(7)]))
    )
    command = [
        INSTALLED / "pipecat/bin/python",
        HERE / "run_pipecat.py",
        f"ws://{address}/v1/realtime",
        home / "user.raw",
    ]
    with daemon(TINY | {"llm.max_tokens": 64, "listen.mode": "push", "serve.http": address}) as client:
        events = client.events()
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    print(result.stdout)
    assert result.returncode == 0, result.stderr[-3000:]
    kinds, texts = zip(*map(json.loads, result.stdout.splitlines()), strict=True)
    assert "ErrorFrame" not in kinds
    assert kinds.index("TTSStartedFrame") < kinds.index("InterruptionFrame") < kinds.index("TranscriptionFrame")
    assert "Paris" in "".join(texts[kinds.index("TranscriptionFrame") :])
    assert [event["interrupted"] for event in events if event["event"] == "turn"] == [True, False]
