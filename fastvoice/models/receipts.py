"""Which files of the hub's cache each finished download consists of."""

import hashlib
from pathlib import Path

import msgspec

from fastvoice.storage import paths


class Receipt(msgspec.Struct):
    folder: str  # a snapshot, which is named after its commit
    files: list[str]
    sizes: list[int] | None = None  # the earliest receipts have none
    version: int = 1

    @property
    def commit(self) -> str:
        return Path(self.folder).name

    @property
    def paths(self) -> list[Path]:
        return [Path(self.folder, file) for file in self.files]

    @property
    def is_whole(self) -> bool:
        try:
            sizes = [path.stat().st_size for path in self.paths]
        except OSError:
            return False
        return self.sizes in (None, sizes)


def read(name: str) -> Receipt | None:
    return _read(_file(name))


def others(name: str) -> list[Receipt]:
    files = set(_file(name).parent.glob("*.json")) - {_file(name)}
    return [receipt for file in files if (receipt := _read(file))]


def write(name: str, folder: Path, files: list[str]) -> None:
    sizes = [(folder / file).stat().st_size for file in files]
    paths.write_atomically(_file(name), msgspec.json.encode(Receipt(str(folder), files, sizes)))


def delete(name: str) -> None:
    _file(name).unlink()


def _file(name: str) -> Path:
    return paths.model_cache() / "receipts" / f"{hashlib.sha256(name.encode()).hexdigest()[:24]}.json"


def _read(file: Path) -> Receipt | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Receipt)
    except (OSError, ValueError):
        return None
