"""Downloads and removals, with the real client and a stand-in for the hub."""

import errno
import hashlib
import json
import os
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import huggingface_hub
import pytest
from huggingface_hub.hf_api import api
from huggingface_hub.utils import _http, _shared_blobs

from fastvoice import BadInput, config, models
from fastvoice.cli.setup import models as models_command
from fastvoice.models import conversion, hub, locate
from fastvoice.storage import paths
from stages.support.errors import FastVoiceError
from tests.servers import HubServer

FIRST, SECOND = "a" * 40, "b" * 40
SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"
DEFAULT = "unsloth/Qwen3-0.6B-GGUF/Qwen3-0.6B-Q4_K_M.gguf"


@pytest.fixture
def server(home, monkeypatch):
    with HubServer().running() as server:
        constants = huggingface_hub.constants
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", server.url + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(home / "hub"))
        monkeypatch.setattr(api, "endpoint", server.url)
        monkeypatch.setattr(paths, "model_cache", lambda: home / "cache")
        monkeypatch.setattr(config, "APPLE_SILICON", False)
        monkeypatch.setattr(_http, "time", SimpleNamespace(**vars(time) | {"sleep": lambda _: None}))
        server.files[FIRST][DEFAULT.rpartition("/")[2]] = b"default"
        yield server


def prepare(retry=False):
    return models.prepare(config.load(None, {"tools": {"enabled": False}}), ["llm"], retry)


def failing(status, part="unsloth"):
    return lambda path: status if part in path else None


def remove(name):
    models_command(SimpleNamespace(action="remove", name=name, json=False))


@pytest.mark.parametrize("status", [429, 503])
def test_one_bad_answer_is_ridden_out(server, status):
    answers = iter([status])
    server.fault = lambda path: next(answers, None) if "/tree/" in path else None
    assert locate.language_model("some/one", "auto")[0].read_bytes() == b"default"


@pytest.mark.parametrize("status", [402, 429, 500, 503])
def test_a_passing_fault_does_not_settle_on_small(server, status):
    server.fault = failing(status)
    with pytest.raises(hub.Unavailable, match=str(status)):
        prepare()
    server.fault = failing(None)
    assert prepare().models["llm"] == DEFAULT and not hub.cached(SMALL)


def test_small_stands_in_only_while_the_hub_is_down(server):
    locate.language_model(SMALL, "auto")
    server.fault = failing(503, "/")
    assert "the next start" in prepare().warnings[0]
    server.asked.clear()
    assert prepare().models["llm"] == SMALL and server.asked == ["/"]
    server.fault = failing(None)
    assert prepare().models["llm"] == DEFAULT


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_stands_until_a_pull(server, status):
    server.fault = failing(status)
    assert prepare().models["llm"] == SMALL
    server.fault = failing(None)
    server.asked.clear()
    assert "models pull" in prepare().warnings[0] and not server.asked
    assert prepare(retry=True).models["llm"] == DEFAULT


def test_what_the_released_version_stored_works_offline_and_recovers_online(server):
    folder = locate.language_model(SMALL, "auto")[0].parent
    receipt = {"version": 1, "folder": str(folder), "files": [DEFAULT.rpartition("/")[2]]}
    (file,) = (paths.model_cache() / "receipts").iterdir()
    file.write_text(json.dumps(receipt))
    paths.write_atomically(paths.model_cache() / "refused" / DEFAULT.replace("/", "--"), b"")
    server.stop()
    assert prepare().models["llm"] == SMALL
    server.start()
    assert prepare().models["llm"] == DEFAULT


def test_a_pinned_commit_is_preferred_to_the_newest(server, caplog):
    pinned = hub.PINNED[SMALL]
    server.files = {pinned: {"m.gguf": b"tested"}, SECOND: {"new.gguf": b"new"}}
    assert locate.language_model(SMALL, "auto")[0].read_bytes() == b"tested" and "newest" not in caplog.text
    remove(SMALL)
    del server.files[pinned]
    assert locate.language_model(SMALL, "auto")[0].read_bytes() == b"new" and "newest" in caplog.text


def test_another_model_is_pinned_by_its_first_download(server):
    file, _ = locate.language_model("some/one/m.gguf", "auto")
    server.files[SECOND] = {"m.gguf": b"second"}
    file.write_bytes(b"cut")
    assert locate.language_model("some/one/m.gguf", "auto")[0].read_bytes() == b"first"


def share(file, cache):
    """As the client does with what it downloads over Xet."""
    blob, content = os.path.normpath(file.parent / file.readlink()), file.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    assert _shared_blobs.publish_blob_to_shared_store(
        blob_path=blob, xet_hash=digest, cache_dir=cache, expected_size=len(content)
    )


def test_content_shared_by_two_repositories_goes_with_the_last(server, home):
    ours, theirs = (locate.language_model(f"some/{name}/m.gguf", "auto")[0] for name in ("one", "other"))
    for file in ours, theirs:
        share(file, home / "hub")
    content = ours.resolve()
    assert content == theirs.resolve()
    remove("some/one/m.gguf")
    assert not ours.exists() and theirs.read_bytes() == b"first"
    remove("some/other/m.gguf")
    assert not content.exists()


def test_removal_spares_another_programs_commit_and_another_name(server):
    server.files = {FIRST: {"m.gguf": b"same"}, SECOND: {"m.gguf": b"same"}}
    theirs = huggingface_hub.hf_hub_download("some/one", "m.gguf", revision=FIRST)
    for name in "some/one", "some/one/m.gguf":
        ours, _ = locate.language_model(name, "auto")
    remove("some/one")
    assert hub.cached("some/one/m.gguf")
    remove("some/one/m.gguf")
    assert not ours.exists() and Path(theirs).exists()


def test_a_download_whose_content_is_gone_can_be_removed(server):
    file, _ = locate.language_model("some/one", "auto")
    file.resolve().unlink()
    remove("some/one")
    assert not file.is_symlink()


@pytest.mark.parametrize(
    ("fault", "is_for_good"),
    [
        (f"import os; os.kill(os.getpid(), {signal.SIGKILL:d})", False),
        (f"raise OSError({errno.ENOSPC}, 'No space left on device')", False),
        ("raise ValueError('not a model')", True),
    ],
)
def test_a_conversion_is_bad_input_only_if_it_cannot_pass(home, monkeypatch, fault, is_for_good):
    (home / "gguf.py").write_text(fault)  # in place of a library that the converter imports
    monkeypatch.setenv("PYTHONPATH", str(home), prepend=os.pathsep)
    monkeypatch.setattr(paths, "model_cache", lambda: home / "cache")
    with pytest.raises(FastVoiceError, match="cannot convert") as failed:
        conversion.converted("llama_gguf", home, "mine")
    assert isinstance(failed.value, BadInput) == is_for_good
