"""Delete a download from the hub's cache, which other models and other programs share."""

from pathlib import Path

from fastvoice.models import receipts
from stages.support.errors import FastVoiceError


def remove_download(name: str) -> bool:
    """Delete what was downloaded for `name`, except what something else uses. False if nothing was downloaded."""
    if not (receipt := receipts.read(name)):
        return False
    still_used = {path for other in receipts.others(name) for path in other.paths}
    _delete(Path(receipt.folder), set(receipt.paths) - still_used)
    receipts.delete(name)
    return True


def _delete(snapshot: Path, links: set[Path]) -> None:
    """Only the client knows which other files, commits and repositories share a link's content."""
    import huggingface_hub as hub

    for link in links:
        if not link.exists():  # the client would skip a repository with a broken link
            link.unlink(missing_ok=True)
    if not snapshot.is_dir():
        return
    snapshot_as_scanned = snapshot.parents[2].resolve().joinpath(*snapshot.parts[-3:])
    names = {snapshot_as_scanned / link.relative_to(snapshot) for link in links}
    cache = hub.scan_cache_dir(snapshot.parents[2])
    revisions = [revision for repository in cache.repos for revision in repository.revisions]
    files = [file for revision in revisions for file in revision.files if file.file_path in names]
    cache.delete_files(*files).execute()
    if any(link.exists() for link in links):
        raise FastVoiceError(f"{snapshot.parents[1]} is damaged, so nothing in it was deleted; delete it yourself")
