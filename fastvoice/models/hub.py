"""Fetch files from the Hugging Face hub, once. What is cached is used without touching the network."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from fastvoice.models import receipts
from fastvoice.models.revisions import PINNED
from stages.support.errors import BadInput, FastVoiceError

NEWEST = "main"
REFUSALS = (401, 403, 404, 410, 451)  # the hub says 401 of a repository that does not exist
ANSWER_WITHIN_S = 2

Wanted = list[str] | Callable[[list[str]], list[str]]

log = logging.getLogger(__name__)
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


class Unavailable(FastVoiceError):
    """A model could not be downloaded. Unless this is an `Outage`, the hub refused it."""


class Outage(Unavailable):
    """The hub, the network or the disk failed, which may pass."""


def cached(name: str) -> Path | None:
    """The folder, if a download of `name` finished and all its files are still whole."""
    receipt = receipts.read(name)
    return Path(receipt.folder) if receipt and receipt.is_whole else None


def is_up() -> bool:
    """One quick look. A download takes half a minute to give up."""
    import huggingface_hub as hub

    try:
        status = hub.get_session().head(hub.constants.ENDPOINT, timeout=ANSWER_WITHIN_S).status_code
    except Exception:  # the client's errors share no base class
        return False
    return status < 400 or status in REFUSALS


def fetch(name: str, repository: str, wanted: Wanted) -> Path:
    """Download the `wanted` files, or those it picks from the repository's. Returns their folder."""
    if folder := cached(name):
        return folder
    log.info("Fetching %s", name)
    damaged = receipts.read(name)
    revision = damaged.commit if damaged else PINNED.get(repository, NEWEST)
    try:
        return _download(name, repository, wanted, revision)
    except Unavailable as error:
        if isinstance(error, Outage) or revision == NEWEST:
            raise
    # A history can be rewritten, a mirror may keep none, and the file may be newer than the commit.
    folder = _download(name, repository, wanted, NEWEST)
    log.warning("the hub does not offer %s at commit %.7s, so its newest is used", name, revision)
    return folder


def _download(name: str, repository: str, wanted: Wanted, revision: str) -> Path:
    import huggingface_hub as hub

    hub.logging.set_verbosity(logging.CRITICAL)
    is_damaged = bool(receipts.read(name))
    try:
        files = wanted if isinstance(wanted, list) else wanted(hub.list_repo_files(repository, revision=revision))
        if not files:
            raise BadInput(f"{repository} holds no model that fastvoice can run; check the name")
        for file in files:
            path = hub.hf_hub_download(repository, file, revision=revision, force_download=is_damaged)
            folder = Path(path).parents[file.count("/")]
            revision = folder.name  # the same commit for every file
    except FastVoiceError:
        raise
    except hub.errors.HFValidationError as error:
        raise BadInput(f"{repository} cannot be the name of a model on the hub") from error
    except Exception as error:
        raise _explained(name, error) from error
    receipts.write(name, folder, files)
    return folder


def _status(error: BaseException | None) -> int | None:
    while error:
        if (response := getattr(error, "response", None)) is not None:
            return int(response.status_code)
        error = error.__cause__
    return None


def _explained(name: str, error: Exception) -> Unavailable:
    status = _status(error)
    if status in REFUSALS:
        return Unavailable(f"cannot download {name} (the hub answered {status}); check the name")
    if status:
        return Outage(f"cannot download {name} (the hub answered {status}); try again later")
    if cause := getattr(error, "strerror", None):
        return Outage(f"cannot download {name} ({cause}); check the disk that holds the hub's cache")
    return Outage(f"cannot download {name} (no answer from the hub); check your connection")
