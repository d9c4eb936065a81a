"""Fetch files from the Hugging Face hub, once. What is cached is used without touching the network."""

import hashlib
import json
import logging
import os
from collections.abc import Callable
from pathlib import Path

from fastvoice.storage import paths
from stages.errors import BadInput, FastVoiceError

log = logging.getLogger(__name__)


class Unavailable(FastVoiceError):
    """The hub refused a model, or could not be reached."""


def _receipt(name: str) -> Path:
    return paths.model_cache() / "receipts" / f"{hashlib.sha256(name.encode()).hexdigest()[:24]}.json"


def cached(name: str) -> Path | None:
    """The folder, if a download of `name` finished and all its files are still whole."""
    try:
        receipt = json.loads(_receipt(name).read_bytes())
        folder = Path(receipt["folder"])
        sizes = [(folder / file).stat().st_size for file in receipt["files"]]
        return folder if sizes == receipt.get("sizes", sizes) else None
    except (OSError, ValueError, KeyError):
        return None


def remove(name: str) -> bool:
    """Delete what was downloaded for `name`. False if nothing was."""
    try:
        receipt = json.loads(_receipt(name).read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    for link in (Path(receipt["folder"]) / file for file in receipt["files"]):
        link.resolve().unlink(missing_ok=True)
        link.unlink(missing_ok=True)
    _receipt(name).unlink()
    return True


def fetch(name: str, repository: str, wanted: list[str] | Callable[[list[str]], list[str]]) -> Path:
    """Download the `wanted` files, or those it picks from the repository's. Returns their folder."""
    if folder := cached(name):
        return folder
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    hub.logging.set_verbosity(logging.CRITICAL)
    try:
        files = wanted if isinstance(wanted, list) else wanted(hub.list_repo_files(repository))
        if not files:
            raise BadInput(f"{repository} holds no model that fastvoice can run; check the name")
        log.info("Fetching %s", name)
        revision, is_damaged = None, _receipt(name).exists()
        for file in files:
            path = hub.hf_hub_download(repository, file, revision=revision, force_download=is_damaged)
            folder = Path(path).parents[file.count("/")]
            revision = folder.name  # the same commit for every file
    except FastVoiceError:
        raise
    except Exception as error:  # the client's errors share no base class
        status = getattr(getattr(error.__cause__ or error, "response", None), "status_code", None)
        cause = f"the hub answered {status}" if status else getattr(error, "strerror", None) or "no answer from the hub"
        raise Unavailable(f"cannot download {name} ({cause}); check the name and your connection") from error
    assert folder
    sizes = [(folder / file).stat().st_size for file in files]
    receipt = {"version": 1, "folder": str(folder), "files": files, "sizes": sizes}
    paths.write_atomically(_receipt(name), json.dumps(receipt).encode())
    return folder
