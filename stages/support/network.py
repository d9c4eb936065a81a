"""What every connection to or from another program needs."""

import contextlib
import ipaddress

from stages.support.errors import BadInput
from stages.support.files import user_path

LONGEST_TOKEN = 4096


def is_this_machine(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def read_token(file: str, setting: str) -> str:
    """Nothing, if no file is named."""
    if not file:
        return ""
    try:
        with user_path(file).open(encoding="utf-8-sig") as stream:
            token = stream.read(LONGEST_TOKEN + 1).strip()
    except OSError as error:
        raise BadInput(f"{setting}: cannot read {file}: {error.strerror}") from error
    except UnicodeError as error:
        raise BadInput(f"{setting}: cannot read {file} as UTF-8 text") from error
    if not 0 < len(token) <= LONGEST_TOKEN or not token.isascii() or not token.isprintable():
        raise BadInput(f"{setting}: {file} must hold the token on one line, and nothing else")
    return token


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"} if token else {}
