"""Requests and responses, one JSON object a line. `docs/socket.md` describes them."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from stages.support.errors import BadInput

VERSION = 1
LONGEST_LINE = 64 * 1024

Command = Literal[
    "ask", "events", "interrupt", "listen", "mute", "reset", "restart", "say",
    "start", "stats", "status", "stop", "tools", "undo", "unmute"
]  # fmt: skip


class Request(Struct, forbid_unknown_fields=True, omit_defaults=True):
    command: Command
    version: int = VERSION
    id: int | str | None = None
    text: str | None = None
    file: str | None = None
    out: str | None = None
    settings: dict[str, Any] | None = None  # refuse, unless the daemon runs with these


class OtherSettings(BadInput):
    """The daemon runs with other settings than the request asked for."""


def parse(line: bytes) -> Request:
    try:
        request = msgspec.json.decode(line, type=Request)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f'{str(error)[:200]}; send one JSON object a line, such as {{"command": "status"}}') from error
    if request.version != VERSION:
        raise BadInput(f"this daemon speaks version {VERSION} of the protocol, not {request.version}")
    if request.command == "ask" and (request.text is None) == (request.file is None):
        raise BadInput("ask takes either text or file")
    if request.command == "say" and request.text is None:
        raise BadInput("say takes text")
    if any(path is not None and (not path.startswith("/") or "\0" in path) for path in (request.file, request.out)):
        raise BadInput("file and out must be absolute paths")
    return request


def line(value: object) -> bytes:
    return msgspec.json.encode(value) + b"\n"


def success(request: Request, result: object) -> bytes:
    return line({"version": VERSION, "id": request.id, "ok": True, "result": result})


def failure(request: Request | None, code: str, message: str) -> bytes:
    return line({"version": VERSION, "id": request and request.id, "ok": False, "code": code, "error": message})
