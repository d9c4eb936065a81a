"""Who may use the HTTP address."""

import contextlib
import hmac
import ipaddress
import socket
from http import HTTPStatus
from urllib.parse import unquote

from aiohttp import web
from yarl import URL

from fastvoice.config.serving import host_and_port
from fastvoice.gateways.openai.errors import ApiError
from stages.support.network import is_this_machine, read_token
from stages.support.settings import ServeSettings

KEY_PROTOCOL = "openai-insecure-api-key."  # how a browser, which cannot set headers on a WebSocket, sends its key


class Access:
    def __init__(self, settings: ServeSettings) -> None:
        self._token = read_token(settings.token_file, "serve.token_file")
        host = host_and_port(settings.http, "serve.http")[0]
        self._is_local = is_this_machine(host)
        own_name = socket.gethostname()
        own_names = [] if self._is_local else [own_name, f"{own_name.partition('.')[0]}.local"]
        self._names = {name.lower() for name in (host, *settings.hosts, *own_names)}

    def check_site(self, request: web.Request) -> None:
        """A foreign `Host` is a web site that has pointed its name at us. A foreign `Origin` is one that calls us."""
        given = request.headers.get("Host", "").lower()
        if not self._is_ours(given):
            raise ApiError(
                "this machine is not known by that name; add it to serve.hosts", "invalid_host", HTTPStatus.FORBIDDEN
            )
        if request.headers.get("Origin", f"http://{given}").lower() not in (f"http://{given}", f"https://{given}"):
            raise ApiError("other web sites may not use this assistant", "invalid_origin", HTTPStatus.FORBIDDEN)

    def check_token(self, request: web.Request) -> None:
        protocols = (name.strip() for name in request.headers.get("Sec-WebSocket-Protocol", "").split(","))
        offered = [unquote(name.removeprefix(KEY_PROTOCOL)) for name in protocols if name.startswith(KEY_PROTOCOL)]
        offered.append(request.headers.get("Authorization", "").partition(" ")[2])
        if self._token and not any(
            hmac.compare_digest(key.encode(errors="replace"), self._token.encode()) for key in offered
        ):
            raise ApiError("the key is not the token in serve.token_file", "invalid_api_key", HTTPStatus.UNAUTHORIZED)

    def _is_ours(self, authority: str) -> bool:
        with contextlib.suppress(ValueError):
            host = URL(f"http://{authority}").host or ""
            if is_this_machine(host) or host in self._names:
                return True
            return bool(ipaddress.ip_address(host)) and not self._is_local
        return False
